import { examine } from "@mooring/doctor";
import { expect, it } from "vitest";
import { clouds, example, outline } from "./support.ts";

const run = (name, options = {}) => examine({ inputs: [example(name)], clouds, ...options });

it("founding failure 1: names the Node without an ID, and the stale Lease", async () => {
  const report = await run("1-reboot-deletes-node");
  expect(outline(report)).toEqual(["error node-no-provider-id", "error lease-stale"]);
  expect(report.findings[0].object).toBe("Node/worker-1");
  expect(report.findings[1].message).toMatch(/cp-1_5c1e.*2 hours before/);
});

it("founding failure 2: gives one root finding on the first Machine, with the workers under it", async () => {
  const report = await run("2-cluster-api-waits");
  expect(outline(report)).toEqual(["error machine-node-without-id > node-no-provider-id > machine-waiting"]);
  const [{ object, commands, consequences }] = report.findings;
  expect(object).toBe("Machine/clusters/prod-control-plane-7xk2p");
  expect(commands).toEqual([
    `kubectl patch node/prod-control-plane-7xk2p --patch '{"spec":{"providerID":"openstack:///7b9c4f1e-52d3-4a86-9e07-000000000001"}}'`,
  ]);
  expect(consequences[1].others).toHaveLength(2);
});

it("founding failure 2, from the management cluster alone, does not claim that no Node has joined", async () => {
  const report = await run("2-cluster-api-waits/management.yaml");
  expect(outline(report)).toEqual(["error machine-no-node-ref > machine-waiting"]);
});

it("founding failure 3: names the misfiled address", async () => {
  const report = await run("3-floating-ip-as-internal");
  expect(outline(report)).toEqual(["error machine-address-misfiled"]);
  expect(report.findings[0].message).toContain("172.16.5.46 as InternalIP");
});

it("founding failure 4: one error for 1.26, and warnings with the version that drops each", async () => {
  const { findings } = await run("4-kubelet-upgrade", { kubernetesVersion: "1.26" });
  expect(findings.map(({ severity, message }) => `${severity} ${message.split(",")[0]}`)).toEqual([
    "error The feature gate CSIMigrationOpenStack is removed in 1.26",
    "warning The feature gate CSIMigration is removed in 1.27",
    "warning The feature gate ExpandCSIVolumes is removed in 1.27",
    "warning The flag --container-runtime is gone in 1.27 and later",
  ]);
  expect(findings[0].object).toMatch(/k8s-cluster\.yml:6$/);
  expect(JSON.stringify(findings)).not.toContain("cloud-provider");
});

it("founding failure 4, at the inventory's own version, puts the next release's trouble first", async () => {
  const { findings } = await run("4-kubelet-upgrade");
  expect(findings.map(({ severity }) => severity)).toEqual(Array(4).fill("warning"));
  expect(findings[0].message).toContain("CSIMigrationOpenStack");
});

it("founding failure 5: names the kubelet's flag, and the ID that the bare number should be", async () => {
  const report = await run("5-one-node-breaks-balancers");
  expect(outline(report)).toEqual([
    "error node-not-external > service-pending",
    "error node-invalid-provider-id",
  ]);
  expect(report.findings[0].fix).toContain("--cloud-provider=external");
  expect(report.findings[1].fix).toContain("hcloud://4711");
});

it.each(["healthy-openstack", "healthy-hetzner"])("finds nothing in %s", async (name) => {
  expect(await run(name)).toMatchObject({
    findings: [],
    checked: { nodes: 2, machines: 2, services: 1, kubeletSettings: 2 },
  });
});
