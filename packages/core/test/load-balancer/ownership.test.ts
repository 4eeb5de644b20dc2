import { judgeOwnership } from "@mooring/core/driver";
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
