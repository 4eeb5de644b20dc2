import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";

it("the config-drive example prints a kubelet's flags", async () => {
  const cwd = fileURLToPath(new URL("../../../..", import.meta.url));
  const args = ["--import", "tsx", "examples/config-drive/main.ts", "examples/config-drive/sample"];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd });
  expect(stdout.trim().split("\n")).toEqual([
    "--provider-id=openstack:///6f1c1f0e-3c55-4b5e-9d0a-52a7c4e0b9d1",
    "--node-ip=10.0.0.11",
    "--node-labels=topology.kubernetes.io/zone=az-a",
  ]);
  expect(stderr).not.toContain("Config drive");
});
