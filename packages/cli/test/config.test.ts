import { expect, it } from "vitest";
import { scratchFile, serveFiles } from "../../../test/support/scratch.ts";
import { runCli } from "./run-cli.ts";

const SECRETS = ["password", "token", "application-credential-secret", "trustee-password"]
  .map((key) => `${key}=s3cret\n`)
  .join("");

const show = (text: string, ...args: string[]) =>
  runCli([
    "config",
    "--cloud-provider",
    "openstack",
    "--cloud-config",
    scratchFile("cloud.conf", text),
    ...args,
  ]);

it("prints OpenStack's settings and warnings, with no secret and no request", async () => {
  const { url, paths } = await serveFiles({});
  const text = `[Global]\nauth-url=${url}\n${SECRETS}region="a "\n[Router]`;
  const [plain, json] = [await show(text), await show(text, "-o", "json")];
  expect(plain.code).toBe(0);
  expect(plain.stdout).toMatch(/^auth.password +\[redacted\]$/m);
  expect(plain.stdout).toMatch(/^region +"a "$/m);
  expect(plain.stdout).toMatch(/^metadata.searchOrder +configDrive, metadataService$/m);
  expect(plain.stdout).toMatch(/^warning: .*:8: there is no section \[Router\]/m);
  expect(JSON.parse(json.stdout)).toMatchObject({
    config: { auth: { url, token: "[redacted]" } },
    warnings: [{ code: "unknown-setting" }],
  });
  expect(JSON.stringify([plain, json])).not.toContain("s3cret");
  expect(paths).toEqual([]);
});

it("prints Hetzner's settings, with no secret", async () => {
  const env = {
    HCLOUD_TOKEN: "s3cret",
    ROBOT_USER: "me",
    ROBOT_PASSWORD_FILE: scratchFile("password", "s3cret"),
  };
  const { stdout } = await runCli(["config", "--cloud-provider", "hcloud", "-o", "json"], { env });
  expect(JSON.parse(stdout).config).toMatchObject({
    token: "[redacted]",
    robot: { user: "me", password: "[redacted]" },
  });
  expect(stdout).not.toContain("s3cret");
});

it("warns that Hetzner has no use for a file", async () => {
  const args = ["config", "--cloud-provider", "hcloud", "--cloud-config", scratchFile("cloud.conf", "")];
  expect((await runCli(args, { env: { HCLOUD_TOKEN: "x".repeat(64) } })).stdout).toMatch(
    /^warning: .*is not read/m,
  );
});

it("exits with 2 and every problem when the settings are unusable", async () => {
  expect(await show("[Global]\nauth-url=https://k.example\n[LoadBalancer]\nenabled=maybe")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/^error: The settings have 3 problems:\n(- .*\n){3}hint: /),
  });
});
