import { expect, it } from "vitest";
import { runTypeScript } from "./support/processes.ts";

it("runs the custom controller on both fakes when given nothing", async () => {
  // Credentials in the environment must not draw the demo to a real cloud.
  const env = { OS_AUTH_URL: "http://127.0.0.1:1", HCLOUD_TOKEN: "unused", KUBECONFIG: "/nonexistent" };
  const { code, stdout, stderr } = await runTypeScript("examples/custom-controller/main.ts", [], env);
  expect([code, stderr]).toEqual([0, ""]);
  for (const shown of ["systemUUID", "create floating-ip", "create route 10.244.1.0/24", "hcloud://4711"])
    expect(stdout).toContain(shown);
  expect(stdout.match(/with 0 writes/g)).toHaveLength(2);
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
