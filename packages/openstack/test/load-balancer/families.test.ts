import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";

const DUAL = { ipFamilies: ["IPv4", "IPv6"] };

/** `four` has only an IPv4 address, and `both` one of each family. */
async function setUpDual(
  provider: string,
  placeOn = (network): object => ({ subnetID: network.subnetIDs[0] }),
) {
  const { fake, connect, all } = await setUp({ servers: 0, fake: { octaviaVersion: "2.28" } });
  const network = fake.addNetwork({ name: "dual", subnets: ["10.9.0.0/24", "fd00:9::/64"], routed: true });
  const add = (name, ...addresses) =>
    nodeOf(fake.addServer({ name, ports: [{ network: network.id, addresses }] }));
  const [four, both] = [add("four", "10.9.0.4"), add("both", "10.9.0.6", "fd00:9::6")];
  const loadBalancer = { provider, subnetID: undefined, ...placeOn(network), manageSecurityGroups: true };
  const balancers = (await connect({ config: { loadBalancer } })).loadBalancer;
  const membersOn = (nodePort) =>
    all("members")
      .filter(({ protocol_port }) => protocol_port === nodePort)
      .map(({ address, subnet_id }) => `${address} in ${network.subnetIDs.indexOf(subnet_id)}`)
      .sort();
  const sourcesOf = (nodePort) =>
    all("securityGroups")
      .flatMap(({ security_group_rules }) => security_group_rules)
      .filter(({ port_range_min }) => port_range_min === nodePort)
      .map(({ remote_ip_prefix }) => remote_ip_prefix)
      .sort();
  /** The families that `ensure` publishes, after checking that it is done and that the other calls agree. */
  async function publish(service, nodes) {
    const result = await balancers.ensure(service, nodes);
    const updated = await balancers.update(service, nodes);
    expect([changesOf(updated), changesOf(await balancers.plan(service, nodes))]).toEqual([[], []]);
    expect([updated.status, await balancers.get(service)]).toEqual([result.status, result.status]);
    return { ...result, families: result.status.ingress.map(({ ip }) => (ip.includes(":") ? 6 : 4)) };
  }
  return { fake, balancers, four, both, all, membersOn, sourcesOf, publish };
}

describe("a dual-stack Service", () => {
  it("has members and rules of both families on OVN", async () => {
    const { both, membersOn, sourcesOf, publish } = await setUpDual("ovn");
    expect(await publish(webService({ spec: DUAL }), [both])).toMatchObject({
      families: [4, 6],
      warnings: [],
    });
    expect(membersOn(30080)).toEqual(["10.9.0.6 in 0", "fd00:9::6 in 1"]);
    expect(sourcesOf(30080)).toEqual(["0.0.0.0/0", "::/0"]);
  });

  it("has them on an amphora for the ports that it does not proxy", async () => {
    const { both, membersOn, sourcesOf, publish } = await setUpDual("amphora");
    const service = webService({ ports: [80, "53/UDP", "99/SCTP"], spec: DUAL });
    expect((await publish(service, [both])).families).toEqual([4, 6]);
    expect([30080, 30053, 30099].map((port) => membersOn(port).length)).toEqual([1, 2, 2]);
    expect([sourcesOf(30080), sourcesOf(30053)]).toEqual([["10.9.0.0/24"], ["10.9.0.0/24", "fd00:9::/64"]]);
  });

  it("publishes its second address once a Node has that family, and keeps the members that it had", async () => {
    const { balancers, four, both, all, publish } = await setUpDual("ovn");
    const service = webService({ spec: DUAL });
    const first = await publish(service, [four]);
    expect([first.families, first.skipped]).toEqual([[4], []]);
    expect(first.warnings).toMatchObject([
      { message: expect.stringContaining("no Node has an IPv6 address") },
    ]);
    const [{ id }] = all("members");
    const { status, skipped } = await balancers.update(service, [four, both]);
    expect([status.ingress.length, codesOf(skipped)]).toEqual([2, ["backend-unreachable"]]);
    expect(all("members").map((member) => member.id)).toContain(id);
  });

  it.each(["ovn", "amphora"])(
    "does not publish an address that its source ranges close on %s",
    async (provider) => {
      const { both, publish } = await setUpDual(provider);
      const spec = { ...DUAL, loadBalancerSourceRanges: ["192.0.2.0/24"] };
      const service = webService({ spec, annotations: { "enable-health-monitor": "true" } });
      expect(await publish(service, [both])).toMatchObject({
        families: [4],
        warnings: [{ message: expect.stringContaining("no source range in effect is IPv6") }],
      });
    },
  );

  it("gives a new port the member of a Node that has lost its IPv6 address, with its subnet", async () => {
    const { fake, balancers, both, all, membersOn } = await setUpDual("ovn");
    const service = webService({ spec: DUAL });
    await balancers.ensure(service, [both]);
    const { id } = all("servers").find(({ name }) => name === "both");
    fake.updateServer(id, { ports: [{ network: "dual", addresses: ["10.9.0.6"] }] });
    fake.advance(600_000);
    await balancers.ensure(webService({ uid: service.metadata.uid, ports: [80, 443], spec: DUAL }), [both]);
    expect(membersOn(30443)).toEqual(["10.9.0.6 in 0", "fd00:9::6 in 1"]);
  });

  it("loses its second family's members, rules and address when it becomes single-stack", async () => {
    const { both, membersOn, sourcesOf, publish } = await setUpDual("ovn");
    const service = webService({ spec: DUAL });
    await publish(service, [both]);
    expect((await publish(webService({ uid: service.metadata.uid }), [both])).families).toEqual([4]);
    expect([membersOn(30080), sourcesOf(30080)]).toEqual([["10.9.0.6 in 0"], ["0.0.0.0/0"]]);
  });
});

describe("a Service whose first family is IPv6", () => {
  const spec = { ipFamilies: ["IPv6", "IPv4"] };
  const places = {
    "no subnet": () => ({}),
    "a network": ({ id }) => ({ networkID: id }),
    "an IPv6 subnet": ({ subnetIDs }) => ({ subnetID: subnetIDs[1] }),
  };

  it.each(["ovn", "amphora"].flatMap((provider) => Object.keys(places).map((place) => [provider, place])))(
    "publishes a floating IP second on %s, given %s",
    async (provider, place) => {
      const { both, all, publish, membersOn } = await setUpDual(provider, places[place]);
      const { status, families, warnings } = await publish(webService({ spec }), [both]);
      expect([families, warnings]).toEqual([[6, 4], []]);
      expect(all("floatingIPs")).toMatchObject([
        { floating_ip_address: status.ingress[1].ip, fixed_ip_address: all("loadBalancers")[0].vip_address },
      ]);
      expect(membersOn(30080)).toEqual(["10.9.0.6 in 0", ...(provider === "ovn" ? ["fd00:9::6 in 1"] : [])]);
    },
  );

  it.each([{ loadBalancerIP: "fd00:9::99" }, { loadBalancerSourceRanges: ["2001:db8::/32"] }])(
    "has an IPv6 main address with %o, and keeps it afterwards",
    async (more) => {
      const { both, all, publish } = await setUpDual("amphora", places["no subnet"]);
      const service = webService({ spec: { ...spec, ...more } });
      await publish(service, [both]);
      await publish(webService({ uid: service.metadata.uid, spec }), [both]);
      expect([all("loadBalancers"), all("floatingIPs")]).toMatchObject([
        [{ vip_address: expect.stringMatching(/^fd00:9:/) }],
        [],
      ]);
    },
  );

  it("keeps IPv6 members on an amphora if a Node has no IPv4 address", async () => {
    const { fake, publish, membersOn } = await setUpDual("amphora", places["no subnet"]);
    const six = fake.addServer({ name: "six", ports: [{ network: "dual", addresses: ["fd00:9::7"] }] });
    await publish(webService({ spec }), [nodeOf(six)]);
    expect(membersOn(30080)).toEqual(["fd00:9::7 in 1"]);
  });
});
