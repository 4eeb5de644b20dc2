import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { edited, GO_NAME } from "./scenarios.ts";

const placesOf = (all) => all("members").map(({ address, subnet_id }) => [address, subnet_id]);

describe("a Node with a second card", () => {
  async function setUpCards(loadBalancer = (_subnetID) => ({})) {
    const { fake, connect, all } = await setUp({ servers: 0 });
    const [data] = fake.addNetwork({ name: "data", subnets: ["172.20.0.0/24"], routed: true }).subnetIDs;
    const ports = [{ addresses: ["10.0.0.9"] }, { network: "data", addresses: ["172.20.0.9"] }];
    const nodes = [nodeOf(fake.addServer({ name: "worker", ports }))];
    const balancers = (await connect({ config: { loadBalancer: loadBalancer(data) } })).loadBalancer;
    /** Leaves the member as the Go controller makes it: at the first address, whatever its subnet. */
    async function ensureAtFirstAddress(service) {
      const { status } = await balancers.ensure(service, nodes);
      all("members")[0].address = "10.0.0.9";
      return { ...service, status: { loadBalancer: status } };
    }
    return { data, nodes, balancers, all, ensureAtFirstAddress };
  }

  it.each(["subnetID", "memberSubnetID"])("is a member at its address in the %s", async (setting) => {
    const { data, nodes, balancers, all } = await setUpCards((id) => ({ [setting]: id }));
    const service = webService();
    await balancers.ensure(service, nodes);
    expect(changesOf(await balancers.update(service, nodes))).toEqual([]);
    expect(placesOf(all)).toEqual([["172.20.0.9", data]]);
  });

  it("stays the member that it is, until member-subnet-id names the subnet", async () => {
    const { data, nodes, balancers, all, ensureAtFirstAddress } = await setUpCards((subnetID) => ({
      subnetID,
    }));
    const service = await ensureAtFirstAddress(webService());
    expect(changesOf(await balancers.ensure(service, nodes))).toEqual([]);
    const named = edited(service, { "member-subnet-id": data });
    expect(changesOf(await balancers.update(named, nodes))).toEqual([]);
    await balancers.ensure(named, nodes);
    expect(placesOf(all)).toEqual([["172.20.0.9", data]]);
  });

  it("is held at its first address in a takeover", async () => {
    const { data, nodes, balancers, all, ensureAtFirstAddress } = await setUpCards((id) => ({
      memberSubnetID: id,
    }));
    const service = await ensureAtFirstAddress(webService());
    all("loadBalancers")[0].tags = [GO_NAME];
    for (const _ of [1, 2])
      expect(codesOf((await balancers.ensure(service, nodes)).warnings)).toEqual(["change-held"]);
    expect(placesOf(all)).toEqual([["10.0.0.9", data]]);
  });
});

describe("members outside the balancer's subnet", () => {
  async function setUpRemote(loadBalancer) {
    const world = await setUp({ servers: 1, config: { loadBalancer } });
    const [far] = world.fake.addNetwork({ name: "far", subnets: ["10.2.0.0/24"], routed: true }).subnetIDs;
    const add = (name) => world.fake.addServer({ name, ports: [{ network: "far" }] });
    return { ...world, far, add };
  }

  it.each(["ovn", "amphora"])("keep their subnet on %s while their Node is in doubt", async (provider) => {
    const { fake, balancers, nodes, all, far, add } = await setUpRemote({ provider, subnetID: undefined });
    const [service, old] = [webService(), add("old")];
    await balancers.ensure(service, [...nodes, nodeOf(old)]);
    fake.removeServer(old.id);
    const cluster = [...nodes, nodeOf(old), nodeOf(add("new"))];
    fake.advance(120_000);
    await balancers.update(service, cluster);
    await balancers.ensure(edited(service, {}, { ports: [80, 443] }), cluster);
    const ofPool = [fake.ids.subnet, far, far];
    expect(
      all("members")
        .map(({ subnet_id }) => subnet_id)
        .sort(),
    ).toEqual([...ofPool, ...ofPool].sort());
  });

  it("keep the balancer's subnet on OVN if they have it, until a monitor has to find their ports", async () => {
    const { fake, balancers, nodes, all, far, add } = await setUpRemote({ provider: "ovn" });
    const [service, remote] = [webService(), add("remote")];
    await balancers.ensure(service, [nodeOf(remote)]);
    expect(placesOf(all)).toEqual([[remote.address, far]]);
    all("members")[0].subnet_id = fake.ids.subnet;
    expect(changesOf(await balancers.plan(service, [nodeOf(remote)]))).toEqual([]);
    await balancers.update(service, [nodeOf(remote), ...nodes]);
    expect(placesOf(all)[0]).toEqual([remote.address, fake.ids.subnet]);
    await balancers.ensure(edited(service, { "enable-health-monitor": "true" }), [nodeOf(remote)]);
    expect(placesOf(all)).toEqual([[remote.address, far]]);
  });
});
