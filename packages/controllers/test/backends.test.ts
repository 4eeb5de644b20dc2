import { buildNode, createManualClock } from "@mooring/core/testing";
import { expect, it } from "vitest";
import { BackendNodes, NodeChanges, pickedFrom } from "../src/service/backends.ts";

const edge = (labels) => "edge" in labels;
function edgeNode(name, options = {}) {
  const node = buildNode({ name, labels: { edge: "yes" }, ...options });
  return { ...node, metadata: { ...node.metadata, uid: name } };
}

const backendsOf = (nodes) =>
  new BackendNodes({ clock: createManualClock(), batchMs: 1_000, observer: { managedNodes: () => nodes } });

it.each([
  ["nothing has changed", [edgeNode("a"), edgeNode("b"), edgeNode("c")], false],
  ["the others have moved up in the list", ["gone", "a", "b", "c"].map((name) => edgeNode(name)), false],
  ["others have taken their places", ["x", "y", "z"].map((name) => edgeNode(name)), true],
  ["one of three is new", [edgeNode("a"), edgeNode("b")], false],
  ["two of three are new", [edgeNode("a")], true],
  [
    "two have joined the selection",
    ["a", "b"].map((name) => edgeNode(name, { labels: {} })).concat(edgeNode("c")),
    true,
  ],
  ["all have moved", ["a", "b", "c"].map((name) => edgeNode(name, { address: "10.9.9.9" })), true],
])("knows whether a balancer is short of backends when %s", (_, earlier, isShort) => {
  const present = [edgeNode("a"), edgeNode("b"), edgeNode("c"), edgeNode("d", { ready: false })];
  expect(backendsOf(present).leaveShort(earlier, edge)).toBe(isShort);
  expect(backendsOf(present).leaveShort(pickedFrom(earlier, edge), edge)).toBe(isShort);
});

it("remembers for a Service only the Nodes that it picks", () => {
  const nodes = [edgeNode("a"), edgeNode("b", { labels: {} })];
  expect(pickedFrom(nodes, edge)).toEqual([nodes[0]]);
  expect(pickedFrom(nodes, "unknown")).toBe(nodes);
});

it("compares only the Nodes that a lagging Service picks, however many others have changed", () => {
  const compared = new Set();
  const listOf = () =>
    [edgeNode("picked"), buildNode({ name: "other" })].map(({ spec, ...node }) => ({
      ...node,
      get spec() {
        compared.add(node.metadata.name);
        return spec;
      },
    }));
  backendsOf(listOf()).leaveShort(listOf(), edge);
  expect([...compared]).toEqual(["picked"]);
});

it.each([
  ["keep their places", "abc", false],
  ["change places", "acb", false],
  ["move up for one that the Service does not pick", "xabc", false],
  ["are joined by one", "ab", true],
  ["lose their first", "dabc", true],
  ["lose their last", "abcd", true],
  ["have one replaced", "adc", true],
])("knows whether a balancer is affected when its Nodes %s", (_, earlier, isAffected) => {
  const nodes = Object.fromEntries([..."abcd"].map((name) => [name, edgeNode(name)]));
  nodes.x = edgeNode("x", { labels: {} });
  const listOf = (names) => [...names].map((name) => nodes[name]);
  expect(new NodeChanges(listOf(earlier), listOf("abc")).affect(edge, false)).toBe(isAffected);
});
