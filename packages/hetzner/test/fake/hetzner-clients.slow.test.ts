import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { FINGERPRINT, PUBLIC_KEY, startApi } from "../support/fake-api.ts";

// Both clients call the real cloud by default. Each gets the fake's endpoint, and nothing of our environment.

const run = promisify(execFile);
/** Debian's own, which sees Debian's packages. */
const PYTHON = "/usr/bin/python3";

const leftOver = ({ state }) =>
  [
    "servers",
    "volumes",
    "firewalls",
    "floatingIPs",
    "primaryIPs",
    "loadBalancers",
    "placementGroups",
    "sshKeys",
  ].filter((kind) => state[kind].size > 0);

it("Hetzner's hcloud command builds a small site, and takes it down again", async ({ skip }) => {
  skip(spawnSync("hcloud", ["version"]).status !== 0, "Needs the hcloud command, from Debian's hcloud-cli.");
  const { fake } = await startApi();
  const { HCLOUD_ENDPOINT, HCLOUD_TOKEN } = fake.env;
  const env = {
    PATH: process.env.PATH,
    HCLOUD_CONFIG: "/nonexistent/cli.toml",
    HCLOUD_ENDPOINT,
    HCLOUD_TOKEN,
  };
  const hcloud = async (line: string, ...more: string[]) =>
    (await run("hcloud", ["--poll-interval=5ms", ...line.split(" "), ...more], { env })).stdout;
  async function script(lines: string) {
    for (const line of lines.trim().split("\n")) await hcloud(line.trim());
  }

  await hcloud("ssh-key create --name admin --public-key", PUBLIC_KEY);
  await script(`
    network create --name private --ip-range 172.16.0.0/16
    network add-subnet private --type cloud --network-zone eu-central --ip-range 172.16.1.0/24
    network add-route private --destination 172.20.0.0/24 --gateway 172.16.1.1
    firewall create --name ssh
    firewall add-rule ssh --direction in --protocol tcp --port 22 --source-ips 0.0.0.0/0
    firewall add-rule ssh --direction out --protocol icmp --destination-ips ::/0
    firewall apply-to-resource ssh --type label_selector --label-selector role=web
    placement-group create --name spread --type spread
    primary-ip create --name kept --type ipv4 --datacenter fsn1-dc14
    server create --name web --type cx23 --image debian-13 --ssh-key admin --network private --placement-group spread --label role=web
    volume create --name data --size 10 --server web --format ext4 --automount
    volume resize data --size 20
    floating-ip create --name front --type ipv4 --home-location fsn1
    floating-ip assign front web
    floating-ip set-rdns front --hostname www.example.com
    server create-image web --type snapshot --description base
    server enable-rescue web --ssh-key admin
    server enable-backup web
    server poweroff web
    primary-ip unassign primary_ip-6000000002
    primary-ip delete primary_ip-6000000002
    primary-ip assign kept --server web
    primary-ip enable-protection kept
    primary-ip disable-protection kept
    server change-type web cx33 --keep-disk
    server rebuild web --image ubuntu-24.04
    server enable-protection web delete rebuild
    load-balancer create --name front --type lb11 --location fsn1
    load-balancer attach-to-network front --network private
    load-balancer add-service front --protocol http
    load-balancer add-service front --protocol tcp --listen-port 22 --destination-port 22
    load-balancer update-service front --listen-port 22 --destination-port 2222
    load-balancer add-target front --server web --use-private-ip
  `);

  expect(JSON.parse(await hcloud("server describe web -o json"))).toMatchObject({
    status: "running",
    server_type: { name: "cx33" },
    image: { name: "ubuntu-24.04" },
    primary_disk_size: 40,
    private_net: [{ ip: "172.16.1.1" }],
    public_net: { ipv4: { ip: "198.18.0.1" }, firewalls: [{ status: "applied" }] },
  });
  for (const [line, shown] of [
    ["server describe web", /Name:\s+data/],
    ["server list", /web\s+running/],
    ["volume list", /data\s+20 GB\s+web/],
    ["floating-ip list", /www\.example\.com/],
    ["firewall describe ssh", /role=web/],
    ["load-balancer describe front", /Destination Port:\s+2222/],
    ["image list --type snapshot", /base/],
    ["ssh-key list", FINGERPRINT],
    ["server-type describe cx23", /Hourly/],
    ["iso list", /virtio/],
  ]) {
    expect(await hcloud(line)).toMatch(shown);
  }
  await expect(hcloud("server delete web")).rejects.toThrow("(protected)");
  await expect(hcloud("volume delete data")).rejects.toThrow("still attached");
  await expect(hcloud("server request-console web")).rejects.toThrow("This fake does not implement");

  await script(`
    server disable-protection web delete rebuild
    server delete web
    load-balancer delete front
    volume delete data
    floating-ip delete front
    primary-ip delete kept
    firewall remove-from-resource ssh --type label_selector --label-selector role=web
    firewall delete ssh
    placement-group delete spread
    network delete private
    ssh-key delete admin
  `);
  expect(leftOver(fake)).toEqual([]);
});

it("Hetzner's Python client does the same", async ({ skip }) => {
  skip(spawnSync(PYTHON, ["-c", "import hcloud"]).status !== 0, "Needs Debian's python3-hcloud.");
  const { fake } = await startApi();
  const program = fileURLToPath(new URL("hcloud-python.py", import.meta.url));
  const { stdout } = await run(
    PYTHON,
    [program, fake.env.HCLOUD_ENDPOINT, fake.env.HCLOUD_TOKEN, PUBLIC_KEY],
    { env: {} },
  );
  expect(JSON.parse(stdout)).toEqual({
    server: ["running", "cx33", "172.16.1.1", "spread"],
    address: "kept",
    firewalls: ["ssh"],
    volumes: [20],
    snapshots: ["web"],
    targets: ["web"],
    firstAction: "create_server",
    attached: expect.stringContaining("still attached"),
    missing: expect.stringContaining("not_implemented: This fake does not implement"),
  });
  expect(leftOver(fake)).toEqual([]);
});
