import { execFileSync } from "node:child_process";
import { expect, it, onTestFinished, vi } from "vitest";
import { clouds } from "../src/command.ts";
import { runCli, startCli } from "./run-cli.ts";

async function startFake(...args: string[]) {
  const cli = startCli(["fake", ...args]);
  onTestFinished(cli.interrupt);
  await vi.waitFor(() => expect(cli.output.stdout).not.toBe(""), { timeout: 50_000 });
  return cli;
}

it.for(["openstack", "hcloud"])(
  "serves %s until interrupted, and a shell can use what it prints",
  async (name) => {
    const { output, interrupt, finished } = await startFake(name, "--servers", "2");
    const lines = execFileSync("/bin/sh", ["-c", `${output.stdout}env`], { env: {}, encoding: "utf8" });
    const env = Object.fromEntries(lines.split("\n").map((line) => line.split(/=(.*)/)));
    const cloud = await clouds.connect(name, { env });
    expect((await cloud.instances.list()).map((server) => server.name).sort()).toEqual(["node-1", "node-2"]);
    await cloud.close();
    interrupt();
    expect((await finished).code).toBe(0);
  },
);

it.for(["openstack", "hcloud"])("describes %s as JSON, with a metadata service", async (name) => {
  const { servers, metadataURL } = JSON.parse((await startFake(name, "-o", "json")).output.stdout);
  expect(servers).toHaveLength(3);
  const args = [
    "metadata",
    "--cloud-provider",
    name,
    "--endpoint",
    metadataURL,
    "--timeout",
    "50",
    "-o",
    "provider-id",
  ];
  expect((await runCli(args)).stdout).toBe(`${servers[0].providerID}\n`);
});

it("ends when it is interrupted while it starts", async () => {
  const { interrupt, finished } = startCli(["fake", "hcloud", "--servers", "0"]);
  interrupt();
  expect((await finished).code).toBe(0);
});

it.for([[[]], [["aws"]], [["hcloud", "--servers", "-1"]], [["hcloud", "--servers", "1e3"]]])(
  "refuses %j",
  async ([args]) => {
    expect(await runCli(["fake", ...args])).toMatchObject({ code: 2, stdout: "" });
  },
);

it.for(["openstack", "hcloud"])("serves %s on the port asked for, unless it is taken", async (name) => {
  const first = await startFake(name, "-o", "json");
  const { url } = JSON.parse(first.output.stdout);
  const { port } = new URL(url);
  const refused = await runCli(["fake", name, "--port", port]);
  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toContain(`cannot listen on port ${port} of 127.0.0.1: it is in use`);
  first.interrupt();
  await first.finished;
  expect((await startFake(name, "--port", port)).output.stdout).toContain(`=http://127.0.0.1:${port}/`);
});

it("prints Robot's variables, with which routes work until Robot is switched on", async () => {
  const { url, env, robotEnv } = JSON.parse((await startFake("hcloud", "-o", "json")).output.stdout);
  await fetch(`${url}/_fake/robot/servers`, { method: "POST", body: '{"name":"metal"}' });
  const logger = { debug() {}, info() {}, warn: vi.fn() };
  const plain = await clouds.connect("hcloud", { env, logger });
  const withRobot = await clouds.connect("hcloud", { env: { ...env, ...robotEnv } });
  expect(plain.routes).toBeDefined();
  expect(logger.warn).not.toHaveBeenCalled();
  expect((await withRobot.instances.list()).map((server) => server.name)).toContain("metal");
  await Promise.all([plain.close(), withRobot.close()]);
});
