import fc from "fast-check";
import { expect, it } from "vitest";
import { nodeOf } from "../../../test/support/objects.ts";
import { nodeAddresses } from "../src/instances/addresses.ts";
import { setUp } from "./setup.ts";

const DEFAULTS = {
  ipv6Disabled: false,
  publicNetworkNames: [],
  internalNetworkNames: [],
  addressSortOrder: [],
};
const fixed = (addr) => ({ addr, "OS-EXT-IPS:type": "fixed" });
const floating = (addr) => ({ addr, "OS-EXT-IPS:type": "floating" });
const port = (status, ...ips) => ({ status, fixed_ips: ips.map((ip_address) => ({ ip_address })) });
const show = (addresses) => addresses.map(({ type, address }) => `${type} ${address}`);

const NETWORKS = {
  private: [fixed("10.0.3.2"), fixed("fd00::2"), floating("172.16.5.46")],
  edge: [fixed("192.0.2.9")],
};
const PORTS = [port("ACTIVE", "10.0.3.2", "fd00::2"), port("ACTIVE", "192.0.2.9")];
const of = (config = {}, server = {}, ports = PORTS) =>
  show(nodeAddresses({ addresses: NETWORKS, ...server }, ports, [], { ...DEFAULTS, ...config }));

it("has a floating IP from a private range as ExternalIP, in whatever order Nova lists things", () => {
  const entries = fc.shuffledSubarray(NETWORKS.private, { minLength: 3 });
  const stable = fc.property(
    entries,
    fc.boolean(),
    fc.constantFrom("ACTIVE", "DOWN"),
    (list, edgeFirst, status) => {
      const addresses = edgeFirst
        ? { edge: NETWORKS.edge, private: list }
        : { private: list, edge: NETWORKS.edge };
      const ports = PORTS.map((item) => ({
        status,
        fixed_ips: edgeFirst ? item.fixed_ips.toReversed() : item.fixed_ips,
      }));
      expect(of({}, { addresses }, ports)).toEqual([
        "InternalIP 10.0.3.2",
        "InternalIP fd00::2",
        "InternalIP 192.0.2.9",
        "ExternalIP 172.16.5.46",
      ]);
    },
  );
  fc.assert(stable, { seed: 3 });
});

it.each([
  [{ ipv6Disabled: true }, ["InternalIP 10.0.3.2", "InternalIP 192.0.2.9", "ExternalIP 172.16.5.46"]],
  [
    { publicNetworkNames: ["edge"] },
    ["InternalIP 10.0.3.2", "InternalIP fd00::2", "ExternalIP 192.0.2.9", "ExternalIP 172.16.5.46"],
  ],
  [{ internalNetworkNames: ["edge"] }, ["InternalIP 192.0.2.9", "ExternalIP 172.16.5.46"]],
  [
    { addressSortOrder: ["fd00::/8", "128.0.0.0/1"] },
    ["InternalIP fd00::2", "ExternalIP 172.16.5.46", "InternalIP 192.0.2.9", "InternalIP 10.0.3.2"],
  ],
])("applies %j", (config, expected) => {
  expect(of(config)).toEqual(expected);
});

it("adds the access addresses and the host name", () => {
  const server = {
    addresses: {},
    accessIPv4: "203.0.113.1",
    accessIPv6: "2001:DB8:0::1",
    metadata: { hostname: "web-1" },
  };
  expect(of({}, server, [port("DOWN", "10.9.9.9")])).toEqual([
    "ExternalIP 203.0.113.1",
    "ExternalIP 2001:db8::1",
    "Hostname web-1",
  ]);
});

it("files a trunk's subports under their own networks, from a list and from a read by ID", async () => {
  const { fake, cloud } = await setUp({ config: { networking: { publicNetworkNames: ["vlan"] } } });
  const vlan = fake.addNetwork({ name: "vlan", subnets: ["192.0.2.0/24"] });
  await cloud.instances.list();
  const server = fake.addServer({
    name: "trunked",
    ports: [{ subports: [{ network: vlan.id, addresses: ["192.0.2.9"] }] }],
  });
  for (const options of [{}, { maxAgeMs: 0 }]) {
    const { instance } = await cloud.instances.lookup(nodeOf(server), options);
    expect(show(instance.addresses)).toEqual([`InternalIP ${server.address}`, "ExternalIP 192.0.2.9"]);
  }
});

it("leads with the first card's address, whatever the ports' IDs and the networks' names", async () => {
  const { fake, cloud } = await setUp({ servers: 0 });
  fake.addNetwork({ name: "backup", subnets: ["172.20.0.0/24"] });
  const nodes = Array.from({ length: 24 }, (_, i) =>
    nodeOf(
      fake.addServer({
        name: `w${i}`,
        ports: i < 12 ? [{}, { network: "backup" }] : [{ network: "backup" }, {}],
      }),
    ),
  );
  const lookups = await cloud.instances.lookupAll(nodes);
  expect(lookups.map(({ instance }) => instance.addresses[0].address.startsWith("172.20."))).toEqual(
    nodes.map((_, i) => i >= 12),
  );
});

it("reads a trunk of 250 subports with URLs that a web server takes", async () => {
  const { fake, cloud } = await setUp({ servers: 0 });
  const { id: network } = fake.addNetwork({ name: "pods", subnets: ["10.8.0.0/22"] });
  await cloud.instances.list();
  const server = fake.addServer({ name: "w", ports: [{ subports: Array(250).fill({ network }) }] });
  const { instance } = await cloud.instances.lookup(nodeOf(server));
  expect(instance.addresses).toHaveLength(251);
  expect(fake.requests.filter(({ query }) => query.includes("id=")).length).toBeGreaterThan(2);
  expect(Math.max(...fake.requests.map(({ query }) => query.length))).toBeLessThan(4_096);
});
