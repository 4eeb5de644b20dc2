import { expect, it } from "vitest";
import { check, node, outline, subjectsOf, waitingNode } from "./support.ts";

const machine = (name, { cluster = "prod", providerID = undefined, metadata = {}, ...status } = {}) => ({
  apiVersion: "cluster.x-k8s.io/v1beta2",
  kind: "Machine",
  metadata: { name, namespace: "clusters", ...metadata },
  spec: { clusterName: cluster, providerID },
  status,
});

const controlPlane = { labels: { "cluster.x-k8s.io/control-plane": "" } };
const first = machine("cp", { providerID: "hcloud://bm-321", metadata: controlPlane });
const worker = machine("worker", {
  conditions: [
    {
      type: "BootstrapConfigReady",
      status: "False",
      reason: "NotReady",
      message: "Waiting for Cluster control plane to be initialized",
    },
  ],
});

it.each([
  ["no Node", [], "error machine-no-node > machine-waiting"],
  [
    "a Node without an ID",
    [waitingNode("cp")],
    "error machine-node-without-id > node-no-provider-id > machine-waiting",
  ],
  [
    "a kubelet without the flag",
    [node("cp")],
    "error machine-node-without-id > node-not-external > machine-waiting",
  ],
  ["another spelling", [node("cp", "hrobot://321")], "error machine-id-spelling > machine-waiting"],
  [
    "k3s's ID",
    [node("cp", "k3s://cp")],
    "error machine-distribution-id > node-distribution-id > machine-waiting",
  ],
  ["the right Node", [node("cp", "hcloud://bm-321")], "warning machine-not-linked > machine-waiting"],
])("gives one root finding for a first Machine with %s", (_, items, expected) => {
  expect(outline(check([worker, first, { kind: "NodeList", items }]))).toEqual([expected]);
});

it("does not blame a stuck Machine for waiting workers once the control plane is up", () => {
  const running = machine("cp-0", {
    providerID: "hcloud://1",
    nodeRef: { name: "cp-0" },
    metadata: controlPlane,
  });
  expect(outline(check([running, first, worker, node("cp-0", "hcloud://1")]))).toEqual([
    "error machine-no-node",
    "warning machine-waiting",
  ]);
});

it("quotes a failure and a complaint, and leaves a Machine that is being deleted", () => {
  const { findings } = check([
    machine("a", { deprecated: { v1beta1: { failureMessage: "Quota exceeded" } } }),
    machine("b", { conditions: [{ type: "Ready", status: "False", reason: "ImageNotFound" }] }),
    machine("c", { providerID: "hcloud://3", metadata: { deletionTimestamp: new Date(0) } }),
  ]);
  expect(findings).toMatchObject([
    { code: "machine-failed", message: expect.stringContaining("Quota exceeded") },
    { code: "machine-not-provisioned", message: expect.stringContaining("ImageNotFound") },
  ]);
});

it("judges only the Machines of the cluster whose Nodes it has", () => {
  const of = (cluster, id) =>
    machine(`m${id}`, { cluster, providerID: `hcloud://${id}`, nodeRef: { name: `m${id}` } });
  const objects = [of("prod", 1), of("prod", 2), of("test", 3), node("m1", "hcloud://1")];
  const report = check(objects);
  expect(report.findings).toMatchObject([
    { code: "machine-node-gone", object: "Machine/clusters/m2", others: [] },
  ]);
  expect(subjectsOf(report)).toContain("Machines of clusters/test");
  expect(check(objects, { machineCluster: "test" }).findings).toMatchObject([
    { object: "Machine/clusters/m3" },
  ]);
  expect(check(objects, { machineCluster: "tset" }).notChecked).toContainEqual({
    subject: "Machines",
    reason: expect.stringContaining("clusters/prod, clusters/test"),
  });
});
