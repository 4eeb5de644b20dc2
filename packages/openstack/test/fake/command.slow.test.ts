import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { beforeEach, expect, test } from "vitest";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { setUp } from "./setup.ts";

const isInstalled =
  spawnSync("/usr/bin/python3", ["-c", "import openstackclient, octaviaclient"]).status === 0;

beforeEach(({ skip }) =>
  skip(!isInstalled, "Install Debian's python3-openstackclient and python3-octaviaclient."),
);

/** One process reads them all, since it takes seconds to start. It knows of no cloud but the fake. */
function openstack(fake, commands: string[]) {
  const home = scratchFolder({ "clouds.yaml": "clouds: {}" });
  const env = { PATH: process.env.PATH, HOME: home, PYTHONWARNINGS: "ignore", ...fake.env };
  const running = promisify(execFile)("openstack", ["--os-auth-url", fake.env.OS_AUTH_URL], {
    cwd: home,
    env,
  });
  running.child.stdin.end(`${commands.join("\n")}\nquit\n`);
  return running;
}

test("the openstack command lists servers and subnets, and builds a balancer", async () => {
  const { fake } = await setUp({ realTime: true });
  const { address } = fake.addServer({ name: "worker-1" });

  const { stdout, stderr } = await openstack(fake, [
    "server list -f value -c Name -c Flavor",
    "subnet list -f value -c Subnet",
    "loadbalancer create --name web --vip-subnet-id private-subnet",
    "loadbalancer listener create web --name http --protocol TCP --protocol-port 80",
    "loadbalancer pool create --listener http --name nodes --protocol TCP --lb-algorithm ROUND_ROBIN",
    `loadbalancer member create nodes --address ${address} --protocol-port 30080`,
    "loadbalancer healthmonitor create nodes --type TCP --delay 5 --timeout 3 --max-retries 1",
  ]);

  expect(stdout, stderr).toMatch(/worker-1 m1\.small[\s\S]*10\.0\.0\.0\/16/);
  expect([...fake.state.members.values()], stderr).toMatchObject([
    { address, provisioning_status: "ACTIVE" },
  ]);
  expect(fake.state.healthMonitors.size, stderr).toBe(1);
});

test("the openstack command puts a server on a network of its own, and clears it all away", async () => {
  const { fake } = await setUp({ realTime: true });
  const counts = () => Object.values(fake.state).map((records) => records.size);
  const before = counts();

  const made = await openstack(fake, [
    "network create --mtu 1400 --tag blue shop",
    "subnet pool create --pool-prefix 10.8.0.0/16 --default-prefix-length 24 ranges",
    "subnet create --network shop --subnet-pool ranges --host-route destination=10.9.0.0/24,gateway=10.8.0.9 shop",
    "router create edge",
    "router set --external-gateway public edge",
    "router add subnet edge shop",
    "security group create web",
    "security group rule create --protocol tcp --dst-port 443 web",
    "keypair create --private-key key admin",
    "port create --network shop --fixed-ip subnet=shop,ip-address=10.8.0.50 front",
    "flavor show m1.small",
    "server create --flavor m1.small --image dummy --key-name admin --port front --wait web-1",
    "server add security group web-1 web",
    "floating ip create --port front public",
    "server set --name web-2 --property role=shop web-1",
    "server stop web-2",
    "server show web-2 -f value -c addresses",
  ]);

  expect(made.stderr).toBe("");
  const [floatingIP] = fake.state.floatingIPs.values();
  expect(made.stdout).toMatch(new RegExp(`shop.*10.8.0.50.*${floatingIP.floating_ip_address}`));
  expect([...fake.state.servers.values()]).toMatchObject([
    { name: "web-2", status: "SHUTOFF", key_name: "admin", metadata: { role: "shop" } },
  ]);
  expect(fake.state.ports.get(floatingIP.port_id).security_groups).toHaveLength(2);

  const removed = await openstack(fake, [
    `floating ip delete ${floatingIP.id}`,
    "server delete --wait web-2",
    "port delete front",
    "keypair delete admin",
    "security group delete web",
    "router remove subnet edge shop",
    "router delete edge",
    "network delete shop",
    "subnet pool delete ranges",
  ]);

  expect(removed.stderr).toBe("");
  expect(counts()).toEqual(before);
});

test("the openstack command shows why the fake answers 501", async () => {
  const { fake } = await setUp({ realTime: true });
  const { stderr } = await openstack(fake, [
    "hypervisor list",
    "network qos policy list",
    "loadbalancer l7policy list",
  ]);
  expect(stderr.match(/This fake does not implement GET/g), stderr).toHaveLength(3);
});
