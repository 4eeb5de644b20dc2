import { expect, it } from "vitest";
import { readNodes } from "../src/kubernetes/node.ts";

const { freeze } = Object;

it("reads a deeply frozen list of Nodes once", () => {
  const nodes = freeze([freeze({ metadata: freeze({ name: "a" }) })]);
  expect(readNodes(nodes)).toBe(readNodes(nodes));
});

it("sees a change inside a list that is frozen only on the outside", () => {
  const labels = { tier: "old" };
  const nodes = freeze([freeze({ metadata: freeze({ name: "a", labels }) })]);
  readNodes(nodes);
  labels.tier = "new";
  expect(readNodes(nodes)[0].labels).toEqual({ tier: "new" });
});

it("reads a deeply frozen Node once, whichever list brings it", () => {
  const node = freeze({ metadata: freeze({ name: "a" }) });
  expect(readNodes([node, null])[0]).toBe(readNodes([{}, node])[1]);
});
