import { expect, it } from "vitest";
import { setUp } from "./setup.ts";

const IN = { direction: "ingress", ethertype: "IPv4" };
const from = (remote_ip_prefix: string, more = {}) => ({ ...IN, remote_ip_prefix, ...more });
const WITH_AGENTS = { neutronExtensions: ["extraroute", "allowed-address-pairs", "port-security", "dvr"] };

/** Three Nodes in the `default` group, with the pod ranges 10.244.0.0/24 to 10.244.2.0/24. */
async function cluster(rules = [], options = {}) {
  const world = await setUp({ servers: 3, ...options });
  const group = world.all("securityGroups").find(({ name }) => name === "default");
  group.security_group_rules.push(...rules.map((rule, i) => ({ id: `rule-${i}`, ...rule })));
  const ports = world.servers.map(({ id }) => world.all("ports").find(({ device_id }) => device_id === id));
  const warnings = async (nodes = world.nodes) =>
    (await world.cloud.routes.plan(nodes, { checkTraffic: true })).warnings.filter(
      ({ code }) => code === "pod-traffic-blocked",
    );
  return { ...world, group, ports, warnings };
}

it("warns that the default group drops pod traffic, and reads no group unless asked to", async () => {
  const { fake, cloud, nodes, group, warnings } = await cluster();
  await cloud.routes.sync(nodes);
  await cloud.routes.plan(nodes);
  expect(fake.requests.filter(({ path }) => path.includes("security-group"))).toEqual([]);
  expect(await warnings()).toMatchObject([
    {
      message: expect.stringMatching(
        /node-0.*node-2 .* in from the pods of other Nodes, in 10\.244\.0\.0\/14\./,
      ),
      hint: expect.stringContaining(
        `--ingress --ethertype IPv4 --protocol any --remote-ip 10.244.0.0/14 ${group.id}`,
      ),
    },
  ]);
  expect(await warnings(nodes.slice(0, 1))).toEqual([]);
});

it.for([
  ["a wider prefix", 0, [from("10.0.0.0/8")]],
  ["everything", 0, [from("0.0.0.0/0")]],
  ["no remote", 0, [IN]],
  ["each Node's range", 0, [0, 1, 2].map((i) => from(`10.244.${i}.0/24`))],
  [
    "all of TCP and UDP",
    0,
    [
      from("10.244.0.0/16", { protocol: "6" }),
      { ...IN, protocol: "udp", port_range_min: 1, port_range_max: 65_535 },
    ],
  ],
  ["TCP alone", 1, [from("10.244.0.0/16", { protocol: "tcp" })]],
  [
    "a few ports",
    1,
    ["tcp", "udp"].map((protocol) => ({ ...IN, protocol, port_range_min: 1, port_range_max: 99 })),
  ],
  ["two of the three ranges", 1, [from("10.244.0.0/23")]],
  ["the other family", 1, [{ ...IN, ethertype: "IPv6" }]],
])("with rules for %s, gives %i warnings", async ([, count, rules]) => {
  expect(await (await cluster(rules)).warnings()).toHaveLength(count);
});

it("warns of a group that lets nothing out", async () => {
  const { group, warnings } = await cluster([IN]);
  group.security_group_rules = group.security_group_rules.filter(({ direction }) => direction === "ingress");
  expect(await warnings()).toMatchObject([{ hint: expect.stringContaining("--egress") }]);
});

it("counts the Nodes' own group where Neutron has agents, but only for its members", async () => {
  const { ports, warnings } = await cluster([], { fake: WITH_AGENTS, clusterCIDRs: [] });
  expect(await warnings()).toEqual([]);
  Object.assign(ports[2], { security_groups: [], port_security_enabled: false });
  expect(await warnings()).toMatchObject([
    { message: expect.stringMatching(/node-1 have .* in 10\.244\.2\.0\/24\.$/) },
  ]);
});

it("says nothing of ports without port security, or of groups that it may not read", async () => {
  const { fake, ports, warnings } = await cluster();
  fake.failNext({ path: /security-groups/, status: 403 });
  expect(await warnings()).toEqual([]);
  for (const port of ports) Object.assign(port, { security_groups: [], port_security_enabled: false });
  expect(await warnings()).toEqual([]);
});

it("never advises a rule in the group of a balancer", async () => {
  const { group, warnings } = await cluster();
  group.name = "lb-sg-1-default-web";
  expect(await warnings()).toMatchObject([
    { hint: expect.stringMatching(/^Give their ports a security group.* GROUP$/) },
  ]);
});
