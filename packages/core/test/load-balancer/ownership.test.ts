import { judgeHolds, judgeOwnership, likeObserved, notOwned } from "@mooring/core/driver";
import { buildNode, buildService, createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { readServiceIdentity } from "../../src/kubernetes/service.ts";

const service = readServiceIdentity({
  metadata: { name: "web", uid: "uid-1" },
  status: { loadBalancer: { ingress: [{ ip: "2001:db8:0::1" }] } },
});
const mark = (changes) => ({
  clusterID: "ours",
  namespace: "default",
  name: "web",
  uid: "uid-1",
  ...changes,
});
const NONE = { marks: [], hasGoMark: false, hasServiceUID: false, addresses: [] };

it.each([
  ["our mark", { marks: [mark()] }, "ours", "ours"],
  ["our mark beside another cluster's", { marks: [mark({ clusterID: "x" }), mark()] }, "ours", "ours"],
  ["this UID under another clusterID", { marks: [mark({ clusterID: "x" })] }, "disputed", "disputed"],
  ["another cluster's namesake", { marks: [mark({ clusterID: "x", uid: "2" })] }, "other", "other"],
  [
    "another cluster's mark and our address",
    { marks: [mark({ clusterID: "x", uid: "2" })], hasGoMark: true, addresses: ["2001:db8::1"] },
    "other",
    "other",
  ],
  ["another Service's mark", { marks: [mark({ name: "api", uid: "2" })] }, "other", "other"],
  ["the mark of an earlier Service of this name", { marks: [mark({ uid: "2" })] }, "partial", "allowed"],
  ["Go's mark with the UID", { hasGoMark: true, hasServiceUID: true }, "inherited", "inherited"],
  [
    "Go's mark and the published address",
    { hasGoMark: true, addresses: ["2001:DB8::1"] },
    "inherited",
    "inherited",
  ],
  ["Go's mark alone", { hasGoMark: true, addresses: ["192.0.2.1"] }, "partial", "allowed"],
  ["the published address alone", { addresses: ["2001:db8::1"] }, "partial", "allowed"],
])("judges a balancer with %s", (_, evidence, plain, adopting) => {
  const judge = (mayAdopt) =>
    judgeOwnership({ ...NONE, ...evidence }, { service, clusterID: "ours", mayAdopt });
  expect([judge(false), judge(true)]).toEqual([plain, adopting]);
});

describe("backends", () => {
  /** The names of the backends once Node `b`, which was one, has become `change(b)`. */
  async function backendsAfter(change) {
    const cloud = createFakeProvider();
    const servers = ["a", "b"].map((name) => cloud.addServer({ name, id: name }));
    const [a, b, web] = [buildNode(servers[0]), buildNode({ name: "b" }), buildService()];
    await cloud.loadBalancer.ensure(web, [a, b]);
    await cloud.loadBalancer.update(web, [a, change(b, cloud) ?? b]);
    return cloud.state.balancers[0].backends.join("");
  }
  const EXCLUDE = "node.kubernetes.io/exclude-from-external-load-balancers";

  it.each([
    ["is excluded by label", "a", () => buildNode({ name: "b", labels: { [EXCLUDE]: "" } })],
    ["has that label set to false", "ab", () => buildNode({ name: "b", labels: { [EXCLUDE]: "false" } })],
    [
      "is being scaled down",
      "a",
      () => buildNode({ name: "b", taints: [{ key: "ToBeDeletedByClusterAutoscaler" }] }),
    ],
    ["is being deleted", "a", () => ({ metadata: { name: "b", deletionTimestamp: new Date() } })],
    ["is not Ready", "ab", () => buildNode({ name: "b", ready: false })],
    [
      "no longer matches its renamed server",
      "ab",
      (_, cloud) => cloud.updateServer("b", { name: "renamed" }),
    ],
    ["matches a second server too", "ab", (_, cloud) => void cloud.addServer({ name: "b" })],
    ["cannot be read", "ab", () => ({ metadata: 5 })],
  ])("when a Node %s are %s", async (_, expected, change) => {
    expect(await backendsAfter(change)).toBe(expected);
  });
});

describe("after a restore", () => {
  const claimant = { service, clusterName: "kubernetes", clusterID: "ours", mayAdopt: false };
  const judge = (changes, restoredFrom) =>
    judgeOwnership({ ...NONE, marks: [mark(changes)] }, { ...claimant, restoredFrom });

  it.each([
    ["its namesake's in the earlier cluster", { clusterID: "old", uid: "2" }, "old", "allowed"],
    ["its own in the earlier cluster", { clusterID: "old" }, "old", "allowed"],
    ["its namesake's, if the cluster kept its ID", { uid: "2" }, "ours", "allowed"],
    ["another Service's", { clusterID: "old", uid: "2", name: "api" }, "old", "other"],
    ["a third cluster's", { clusterID: "third", uid: "2" }, "old", "other"],
  ])("a Service finds that a balancer is %s", (_, changes, restoredFrom, verdict) => {
    expect(judge(changes, restoredFrom)).toBe(verdict);
  });

  it.each([{ clusterID: "old", uid: "2" }, { clusterID: "old" }, { uid: "2" }])(
    "the refusal of %j names the option that ends it",
    (changes) => {
      const { message, hint } = notOwned("The balancer", judge(changes), claimant, [mark(changes)]);
      const [, earlier] = /restoredFrom: "(\w+)"/.exec(hint);
      expect([message.includes(earlier), judge(changes, earlier)]).toEqual([true, "allowed"]);
    },
  );
});

describe("a difference that a takeover finds", () => {
  const claimant = { service, clusterName: "kubernetes", clusterID: "ours", mayAdopt: false };
  const internal = (asked) => ({
    setting: "internal",
    asked,
    effect: "release its address",
    source: "internal",
  });
  const { entries } = judgeHolds([internal("True")], { isTakeover: true, recorded: [] }, claimant);
  const heldLater = (differences, more = {}) => [
    ...judgeHolds(differences, { isTakeover: false, recorded: entries }, { ...claimant, ...more }).settings,
  ];

  it("is recorded in a form that later releases must keep", () => expect(entries).toEqual(["6d85a72c"]));
  it("stays held, and holds no other", () =>
    expect(heldLater([internal("True"), { ...internal("True"), setting: "proxy" }])).toEqual(["internal"]));
  it("is applied once the author respells it", () => expect(heldLater([internal("true")])).toEqual([]));
  it("is applied once the operator allows it", () =>
    expect(heldLater([internal("True")], { appliesHeld: true })).toEqual([]));
});

describe("in place of a selector that cannot be read", () => {
  const found = Object.entries({ a: "edge", b: "edge", c: "database" }).map(([name, pool]) => ({
    node: { name, labels: { "kubernetes.io/hostname": name, pool } },
  }));
  const chosen = (present) =>
    likeObserved({ found }, ({ node }) => node.name === present).found.map(({ node }) => node.name);

  it("Nodes with a present backend's labels are chosen", () => expect(chosen("a")).toEqual(["a", "b"]));
  it("every Node is chosen once no backend is left", () => expect(chosen("gone")).toEqual(["a", "b", "c"]));
});
