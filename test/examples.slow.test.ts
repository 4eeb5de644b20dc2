import { expect, it } from "vitest";
import { run, runTypeScript } from "./support/processes.ts";

it("runs the demo on both fakes", async () => {
  // Credentials in the environment must not draw the demo to a real cloud.
  const env = { OS_AUTH_URL: "http://127.0.0.1:1", HCLOUD_TOKEN: "unused", KUBECONFIG: "/nonexistent" };
  const { code, stdout, stderr } = await runTypeScript("examples/demo/main.ts", [], env);
  expect([code, stderr]).toEqual([0, ""]);
  for (const shown of [
    /After 60 min: 3 servers, .* cloud writes: 0/g,
    /default-web-0: .* was rebooted/g,
    /3 servers, Nodes .* default-web-2 \(cordoned\)/g,
    /2 servers, Nodes \[default-web-0, default-web-1\]/g,
    /deleted.\n.* 0 servers, Nodes \[\]/g,
  ])
    expect(stdout.match(shown), `${shown} in ${stdout}`).toHaveLength(2);
});

it("runs the providerID example", async () => {
  const { code, stdout } = await runTypeScript("examples/provider-ids/main.ts");
  expect(code).toBe(0);
  for (const shown of [
    '"region":"RegionOne"',
    '{"kind":"robot","id":321}',
    "Write hcloud://4711.",
    "of neither cloud",
  ])
    expect(stdout).toContain(shown);
});

it("the config-drive example prints a kubelet's flags", async () => {
  const { code, stdout, stderr } = await runTypeScript("examples/config-drive/main.ts", [
    "examples/config-drive/sample",
  ]);
  expect(code, stderr).toBe(0);
  expect(stdout.trim().split("\n")).toEqual([
    "--provider-id=openstack:///6f1c1f0e-3c55-4b5e-9d0a-52a7c4e0b9d1",
    "--node-ip=10.0.0.11",
    "--node-labels=topology.kubernetes.io/zone=az-a",
  ]);
  expect(stderr).not.toContain("Config drive");
});

it.each([
  ["third-cloud/conformance.ts", 39],
  ["integration-test/suite.ts", 2],
  ["node-pool/suite.ts", 7],
  ["remediation/suite.ts", 3],
  ["floating-ip/suite.ts", 2],
  ["drain/suite.ts", 1],
  ["gateway/suite.ts", 1],
])("passes examples/%s under node:test", async (file, tests) => {
  const command = ["--import", "tsx", "--test-reporter=tap", `examples/${file}`];
  const { code, stdout } = await run(process.execPath, command);
  expect(code, stdout).toBe(0);
  expect(stdout).toContain(`# pass ${tests}\n# fail 0\n`);
});

it.for(["hcloud", "openstack"])("stages a fault on the fake %s from Python", async (cloud) => {
  const mooring = [process.execPath, "--import", "tsx", "packages/cli/src/bin.ts"];
  const { code, stdout, stderr } = await run("python3", [
    "examples/python/stage_fault.py",
    cloud,
    ...mooring,
  ]);
  expect(code, stderr).toBe(0);
  expect(stdout.trim().split("\n")).toEqual([
    "In the outage: 503",
    "After it: ['node-1', 'worker-1']",
    "The fake answered: [503, 200]",
    "After a reset: ['node-1']",
  ]);
});
