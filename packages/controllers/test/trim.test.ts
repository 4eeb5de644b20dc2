import { buildNode } from "@mooring/core/testing";
import { expect, it } from "vitest";
import { trimNode } from "../src/cluster/objects.ts";

it("shares with a Node's earlier version what has not changed, and leaves that version as it was", () => {
  const node = buildNode({ name: "a", podCIDRs: ["10.244.0.0/24"], labels: { pool: "edge" } });
  const earlier = trimNode(node);
  const next = structuredClone(node);
  next.metadata.resourceVersion = "2";
  next.status.conditions = [{ type: "Ready", status: "False" }];
  const trimmed = trimNode(next, earlier);
  expect([trimmed, earlier]).toEqual([trimNode(next), trimNode(node)]);
  expect(trimmed.spec).toBe(earlier.spec);
  expect(trimmed.metadata.labels).toBe(earlier.metadata.labels);
});
