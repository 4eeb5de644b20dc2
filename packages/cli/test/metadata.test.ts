import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFile, scratchFolder, serve, serveFiles } from "../../../test/support/scratch.ts";
import { runCli } from "./run-cli.ts";

const FILES = {
  "openstack/latest/meta_data.json": JSON.stringify({
    uuid: "u-1",
    name: "a\u001b[2J",
    hostname: "a",
    availability_zone: "z",
    admin_pass: "s3cret",
  }),
  "openstack/latest/user_data": "s3cret",
  "hetzner/v1/metadata": "instance-id: 42\nhostname: a\navailability-zone: hel1-dc2\nvendor_data: s3cret",
};
const fromDrive = (args: string[] = [], env = {}) =>
  runCli(["metadata", "--config-drive", scratchFolder(FILES), ...args], { env });

it("prints the identity, with nothing that could steer the terminal", async () => {
  expect(await fromDrive()).toEqual({
    code: 0,
    stdout:
      "providerID  openstack:///u-1\nid          u-1\nname        a\ufffd[2J\nhostname    a\nzone        z\nsource      configDrive\n",
    stderr: "",
  });
});

it.for([
  ["openstack", "openstack:///u-1"],
  ["hcloud", "hcloud://42"],
])("asks the service of %s, and prints no secret", async ([cloud, providerID]) => {
  const args = [
    "metadata",
    "--cloud-provider",
    cloud,
    "--endpoint",
    (await serveFiles(FILES)).url,
    "--timeout=50",
    "-o",
  ];
  expect((await runCli([...args, "provider-id"])).stdout).toBe(`${providerID}\n`);
  const { stdout } = await runCli([...args, "json"]);
  expect(JSON.parse(stdout)).toMatchObject({ providerID, hostname: "a", source: "metadataService" });
  expect(stdout).not.toContain("s3cret");
});

it("writes the regional providerID where the controller would", async () => {
  const [args, env] = [["-o", "provider-id"], { OS_CCM_REGIONAL: "true" }];
  const file = scratchFile("cloud.conf", "[Global]\nauth-url=https://k.example\ntoken=t\nregion=R1");
  expect((await fromDrive([...args, "--cloud-config", file], env)).stdout).toBe("openstack://R1/u-1\n");
  expect((await fromDrive(args, { ...env, OS_REGION_NAME: "R2" })).stdout).toBe("openstack://R2/u-1\n");
  expect(await fromDrive(args, env)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no region is set/),
  });
});

it("exits with 1 when the service is silent", async () => {
  const args = [
    "metadata",
    "--cloud-provider",
    "hcloud",
    "--endpoint",
    await serve(() => {}),
    "--timeout",
    "50ms",
  ];
  expect(await runCli(args)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/within 0.05 s/),
  });
});

it("exits with 2 on wrong usage or an unreadable drive", async () => {
  const { url } = await serveFiles(FILES);
  for (const [args, message] of [
    [["--endpoint", url], /name the cloud with --cloud-provider/],
    [
      ["--cloud-provider", "hcloud", "--endpoint", url, "--config-drive", scratchFolder()],
      /have no config drive/,
    ],
    [["--config-drive", scratchFolder(FILES), "--timeout", "soon"], /Expected a duration/],
    [["--config-drive", join(scratchFolder(), "sr0")], /sr0 does not exist/],
  ])
    expect(await runCli(["metadata", ...args])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
});
