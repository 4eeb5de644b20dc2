import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

test("the openstack command lists servers and subnets, and builds a balancer", { timeout: 120_000 }, async ({
  skip,
}) => {
  const isInstalled =
    spawnSync("/usr/bin/python3", ["-c", "import openstackclient, octaviaclient"]).status === 0;
  skip(!isInstalled, "Install Debian's python3-openstackclient and python3-octaviaclient.");
  const { fake } = await setUp({ realTime: true });
  const { address } = fake.addServer({ name: "worker-1" });
  const commands = [
    "server list -f value -c Name -c Flavor",
    "subnet list -f value -c Subnet",
    "loadbalancer create --name web --vip-subnet-id private-subnet -f value -c name",
    "loadbalancer listener create web --name http --protocol TCP --protocol-port 80 -f value -c name",
    "loadbalancer pool create --listener http --name nodes --protocol TCP --lb-algorithm ROUND_ROBIN -f value -c name",
    `loadbalancer member create nodes --address ${address} --protocol-port 30080 -f value -c protocol_port`,
    "loadbalancer healthmonitor create nodes --type TCP --delay 5 --timeout 3 --max-retries 1 -f value -c type",
  ];

  // One process reads them all, since it takes seconds to start.
  const running = promisify(execFile)("openstack", [], { env: { PATH: process.env.PATH, ...fake.env } });
  running.child.stdin.end(`${commands.join("\n")}\nquit\n`);
  const { stdout, stderr } = await running;

  expect(stdout, stderr).toMatch(/worker-1 m1\.small[\s\S]*10\.0\.0\.0\/16/);
  expect([...fake.state.members.values()], stderr).toMatchObject([
    { address, provisioning_status: "ACTIVE" },
  ]);
  expect(fake.state.healthMonitors.size, stderr).toBe(1);
});
