import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf } from "../../../../test/support/objects.ts";
import { signIn } from "../../../../test/support/openstack-account.ts";
import { setUp } from "../setup.ts";
import { byHand, edited } from "./scenarios.ts";

async function shared(world, owner = webService()) {
  const { annotations } = await world.balancers.ensure(owner, world.nodes);
  const sharer = webService({ name: "api", ports: [443], annotations });
  await world.balancers.ensure(sharer, world.nodes);
  return { ...world, owner, sharer };
}

const addPort = async (fake) =>
  (await signIn(fake.env)).call("network", "POST", "/ports", { port: { network_id: fake.ids.network } });

describe("the plan for a deletion", () => {
  it.each([true, false])(
    "lists what then goes, for both users of a balancer (cascade: %s)",
    async (cascadeDelete) => {
      const loadBalancer = { cascadeDelete, manageSecurityGroups: true };
      const { balancers, owner, sharer } = await shared(await setUp({ config: { loadBalancer } }));
      for (const service of [owner, sharer]) {
        const { changes } = await balancers.planDelete(service);
        expect(changes).not.toEqual([]);
        expect((await balancers.delete(service)).changes).toEqual(changes);
      }
    },
  );

  it("is refused, and not empty, while Octavia is at work", async () => {
    const { balancers, owner, all } = await shared(await setUp());
    all("loadBalancers")[0].provisioning_status = "PENDING_UPDATE";
    await expect(balancers.planDelete(owner)).rejects.toMatchObject({ code: "busy", retryable: true });
  });
});

describe("the last Service on a shared balancer", () => {
  const KEEP = { "keep-floatingip": "true" };

  it("keeps the address that the first one asked to keep", async () => {
    const { balancers, owner, sharer, all } = await shared(await setUp(), webService({ annotations: KEEP }));
    await balancers.delete(owner);
    await balancers.delete(sharer);
    expect([all("loadBalancers"), all("floatingIPs")]).toMatchObject([[], [{ port_id: null }]]);
  });

  it("keeps the address that the first one had reserved", async () => {
    const world = await setUp();
    const earlier = webService({ name: "earlier", annotations: KEEP });
    const [{ ip }] = (await world.balancers.ensure(earlier, world.nodes)).status.ingress;
    await world.balancers.delete(earlier);
    const { balancers, owner, sharer, all } = await shared(
      world,
      webService({ spec: { loadBalancerIP: ip } }),
    );
    await balancers.delete(owner);
    await balancers.delete(sharer);
    expect(all("floatingIPs")).toMatchObject([{ floating_ip_address: ip, port_id: null }]);
  });

  it("deletes one with a legacy name", async () => {
    const { balancers, owner, sharer, all } = await shared(await setUp());
    all("loadBalancers")[0].name = `a${owner.metadata.uid.replaceAll("-", "")}`.slice(0, 32);
    await balancers.delete(owner);
    await balancers.delete(sharer);
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });
});

describe("the first Service on a shared balancer, with the address in its status", () => {
  async function published() {
    const world = await shared(await setUp());
    const status = { loadBalancer: await world.balancers.get(world.owner) };
    const ports = () => world.all("listeners").map(({ protocol_port }) => protocol_port);
    return { ...world, owner: { ...world.owner, status }, ports };
  }

  it("leaves, and takes only its own listeners along", async () => {
    const { balancers, owner, fake, all, ports } = await published();
    const listener = { loadbalancer_id: all("loadBalancers")[0].id, protocol: "TCP", protocol_port: 9_999 };
    await byHand(fake, "POST", "/listeners", { listener });
    await balancers.delete(owner);
    expect(ports()).toEqual([443, 9_999]);
    expect((await balancers.delete(owner)).changes).toEqual([]);
  });

  it("leaves if an old Go release has tagged nothing for it", async () => {
    const { balancers, owner, all, ports } = await published();
    for (const part of [...all("loadBalancers"), ...all("listeners")])
      part.tags = part.tags.filter((tag) => !tag.endsWith("_web") && !tag.includes(owner.metadata.uid));
    await balancers.delete(owner);
    expect(ports()).toEqual([443]);
  });
});

describe("a Service that shares a balancer", () => {
  it("is told at once that it cannot leave one in ERROR", async () => {
    const { balancers, sharer, all } = await shared(await setUp());
    all("loadBalancers")[0].provisioning_status = "ERROR";
    await expect(balancers.delete(sharer)).rejects.toMatchObject({ code: "action-failed" });
  });

  it("is told that its loadBalancerIP has no effect", async () => {
    const { balancers, sharer, nodes } = await shared(await setUp());
    const picky = { ...sharer, spec: { ...sharer.spec, loadBalancerIP: "203.0.113.250" } };
    expect(codesOf((await balancers.ensure(picky, nodes)).warnings)).toEqual(["ignored-setting"]);
  });
});

describe("the pool of a listener that was deleted by hand", () => {
  async function withStrayPool(loadBalancer = {}) {
    const world = await shared(await setUp({ config: { loadBalancer } }));
    const { id } = world.all("listeners").find(({ protocol_port }) => protocol_port === 443);
    await byHand(world.fake, "DELETE", `/listeners/${id}`);
    return world;
  }

  it("is replaced by ensure, and left alone by another Service", async () => {
    const { balancers, owner, sharer, nodes, all } = await withStrayPool();
    expect((await balancers.ensure(owner, nodes)).changes).toEqual([]);
    await balancers.ensure(sharer, nodes);
    expect([all("listeners").length, all("pools").length]).toEqual([2, 2]);
  });

  it("goes when its Service leaves", async () => {
    const { balancers, sharer, all } = await withStrayPool();
    await balancers.delete(sharer);
    expect(all("pools")).toHaveLength(1);
  });

  it("does not stop a deletion without a cascade", async () => {
    const { balancers, owner, sharer, all } = await withStrayPool({ cascadeDelete: false });
    await balancers.delete(owner);
    await balancers.delete(sharer);
    expect(all("loadBalancers")).toEqual([]);
  });
});

it("releases the address on a port-id whose balancer was deleted by hand", async () => {
  const { fake, balancers, nodes, all } = await setUp();
  const { port } = await addPort(fake);
  const service = webService({ annotations: { "port-id": port.id } });
  await balancers.ensure(service, nodes);
  await byHand(fake, "DELETE", `/loadbalancers/${all("loadBalancers")[0].id}?cascade=true`);
  await balancers.delete(service);
  expect(all("floatingIPs")).toEqual([]);
});

it("leaves the address on a port-id that a sharing Service still uses", async () => {
  const world = await setUp();
  const { port } = await addPort(world.fake);
  const { balancers, owner, all } = await shared(world, webService({ annotations: { "port-id": port.id } }));
  await balancers.delete(owner);
  await balancers.delete(owner);
  expect(all("floatingIPs")).toMatchObject([{ port_id: port.id }]);
});

it("takes a port-id that already has the loadBalancerIP, and leaves that allocated", async () => {
  const { fake, balancers, nodes, all } = await setUp();
  const { port } = await addPort(fake);
  const { floatingip } = await (await signIn(fake.env)).call("network", "POST", "/floatingips", {
    floatingip: { floating_network_id: fake.ids.externalNetwork, port_id: port.id },
  });
  const loadBalancerIP = floatingip.floating_ip_address;
  const service = webService({ annotations: { "port-id": port.id }, spec: { loadBalancerIP } });
  expect((await balancers.ensure(service, nodes)).status.ingress).toMatchObject([{ ip: loadBalancerIP }]);
  await balancers.delete(service);
  expect(all("floatingIPs")).toMatchObject([{ id: floatingip.id }]);
});

it("never deletes someone else's balancer as a second one of the Service", async () => {
  const { balancers, nodes, all } = await setUp();
  const service = webService();
  const { annotations } = await balancers.ensure(service, nodes);
  await balancers.ensure(webService({ name: "other" }), nodes);
  const [own, theirs] = all("loadBalancers");
  Object.assign(theirs, { name: "terraform", tags: [...own.tags] });
  await balancers.ensure(edited(service, annotations), nodes);
  expect(all("loadBalancers")).toHaveLength(2);
});
