import { expect, it } from "vitest";
import { formatPlan } from "../src/commands/plan.ts";

const change = (name, impact?) => ({ action: "update", resource: "part", name, summary: "why", impact });
const planOf = (object, ...changes) => ({ object, changes, edits: [], skipped: [], warnings: [] });

it("sums a plan up with what clients notice first, and counts marks apart", () => {
  const text = formatPlan([
    planOf("Service/a/one", change("m", "mark"), change("i", "interrupts"), change("o")),
    planOf("Service/a/two", change("m", "mark"), change("j", "interrupts"), change("r", "releases-address")),
  ]);
  expect(text.split("\n\n").slice(2)).toEqual([
    "1 change releases an address:\n  Service/a/two: ~ cloud part r: why",
    "2 changes interrupt traffic:\n  Service/a/one: ~ cloud part i: why\n  Service/a/two: ~ cloud part j: why",
    "0 changes in Kubernetes and 6 in the cloud.\nIn the cloud: 3 to interrupt traffic or release an address, 2 marks, 1 other change.\n",
  ]);
});
