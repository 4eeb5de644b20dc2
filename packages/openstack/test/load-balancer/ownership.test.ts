import { describe, expect, it } from "vitest";
import { ID, webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, codesOf } from "../../../../test/support/objects.ts";
import { readSpec, skipWithoutSpecs } from "../../../../test/support/specs.ts";
import { setUp } from "../setup.ts";
import { GO_NAME, leftByGo } from "./scenarios.ts";

describe("adoption", () => {
  it("writes only our marks on what the Go controller really left", async (context) => {
    skipWithoutSpecs(context);
    const left = readSpec("adoption/occm-octavia.json");
    const { fake, connect, writes } = await setUp({ servers: 0 });
    const [{ vip_subnet_id: subnetID, vip_network_id: networkID, id }] = left.loadbalancers;
    const network = fake.addNetwork({ name: "recorded", subnets: ["10.0.0.0/24"] });
    fake.state.subnets.set(subnetID, {
      ...fake.state.subnets.get(network.subnetIDs[0]),
      id: subnetID,
      network_id: networkID,
    });
    fake.state.networks.set(networkID, {
      ...fake.state.networks.get(network.id),
      id: networkID,
      subnets: [subnetID],
    });
    for (const server of left.servers) fake.addServer({ id: server.id, name: server.name, ports: [] });
    const members = Object.entries(left.members).flatMap(([pool_id, list]) =>
      list.map((member) => ({ ...member, pool_id })),
    );
    const recorded = {
      loadBalancers: left.loadbalancers,
      listeners: left.listeners,
      pools: left.pools,
      healthMonitors: left.healthmonitors,
      floatingIPs: left.floatingips,
      securityGroups: left.security_groups,
      ports: left.ports,
      members,
    };
    const project = { project_id: fake.ids.project, tenant_id: fake.ids.project };
    for (const [kind, records] of Object.entries(recorded)) {
      for (const record of records) fake.state[kind].set(record.id, { ...record, ...project });
    }
    const loadBalancer = {
      subnetID,
      floatingNetworkID: left.floatingips[0].floating_network_id,
      createMonitor: true,
      manageSecurityGroups: true,
    };
    const balancers = (await connect({ config: { loadBalancer } })).loadBalancer;

    const result = await balancers.ensure(left.service, left.nodes);
    expect(result).toMatchObject({
      skipped: [],
      warnings: [],
      annotations: left.service.metadata.annotations,
      status: { ingress: [{ ip: "203.0.113.112" }] },
    });
    expect(
      writes().map(
        ({ method, body }) =>
          `${method} ${Object.entries(body).map(([kind, fields]) => `${kind} ${Object.keys(fields)}`)}`,
      ),
    ).toEqual(["PUT loadbalancer tags", "PUT floatingip description", "PUT security_group description"]);
    expect(fake.state.loadBalancers.get(id)).toMatchObject({
      name: GO_NAME,
      tags: expect.arrayContaining([GO_NAME]),
    });
    expect(fake.state.floatingIPs.get(left.floatingips[0].id).description).toContain(
      left.floatingips[0].description,
    );
    expect((await balancers.plan(left.service, left.nodes)).changes).toEqual([]);
  });

  it("needs the Go name and the address in the Service's status", async () => {
    const { balancers, nodes, service, published, writes, all, balancer } = await leftByGo();
    await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({
      code: "not-owned",
      hint: expect.stringContaining('adopt: ["default/web"]'),
    });
    expect([
      await balancers.get(service),
      codesOf((await balancers.delete(service)).skipped),
      writes(),
    ]).toEqual([undefined, ["not-owned"], []]);
    expect((await balancers.ensure(published, nodes)).annotations[ID]).toBe(balancer.id);
    expect(all("loadBalancers")).toHaveLength(1);
  });

  it("goes ahead once the operator allows it", async () => {
    const { connect, nodes, service, balancer, writes } = await leftByGo();
    const { loadBalancer } = await connect({ adopt: ["default/web"] });
    expect([(await loadBalancer.plan(service, nodes)).changes[0].summary, writes()]).toEqual([
      expect.stringContaining("adopt"),
      [],
    ]);
    expect((await loadBalancer.ensure(service, nodes)).annotations[ID]).toBe(balancer.id);
  });

  it("works for a Service whose status shows only a host name", async () => {
    const { balancers, nodes, published, balancer } = await leftByGo();
    const named = { ...published, status: { loadBalancer: { ingress: [{ hostname: "web.example.com" }] } } };
    expect((await balancers.ensure(named, nodes)).annotations[ID]).toBe(balancer.id);
  });

  it("keeps the name of a legacy balancer with untagged parts, and deletes it whole", async () => {
    const { balancers, nodes, service, balancer, all } = await leftByGo();
    const legacy = `a${service.metadata.uid.replaceAll("-", "")}`.slice(0, 32);
    Object.assign(balancer, { name: legacy, tags: [] });
    const [listener] = all("listeners");
    Object.assign(listener, { name: "", tags: [] });
    const { annotations } = await balancers.ensure(service, nodes);
    expect([all("loadBalancers").map(({ name }) => name), all("listeners").map(({ id }) => id)]).toEqual([
      [legacy],
      [listener.id],
    ]);
    await balancers.delete({ ...service, metadata: { ...service.metadata, annotations } });
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });

  it("follows a renamed cluster without a second balancer or a stale tag", async () => {
    const { connect, nodes, published, all } = await leftByGo();
    const { loadBalancer } = await connect({ clusterName: "prod" });
    await loadBalancer.ensure(published, nodes);
    const goTags = ({ tags }) => tags.filter((tag) => tag.startsWith("kube_service_"));
    expect([...all("loadBalancers"), ...all("listeners")].map(goTags)).toEqual([
      ["kube_service_prod_default_web"],
      ["kube_service_prod_default_web"],
    ]);
    await loadBalancer.delete(published);
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });
});

describe("two clusters in one project", () => {
  it("get a balancer each, though both are called kubernetes", async () => {
    const { balancers, connect, nodes, all } = await setUp();
    const other = (await connect({ clusterID: "cluster-2" })).loadBalancer;
    const [mine, theirs] = [webService(), webService()];
    const first = await balancers.ensure(mine, nodes);
    const before = structuredClone(all("loadBalancers"));
    expect((await other.ensure(theirs, nodes)).status).not.toEqual(first.status);
    await other.delete(theirs);
    expect([all("loadBalancers"), await balancers.get(mine)]).toEqual([before, first.status]);
  });

  it("never take each other's by annotation, even with leave to adopt", async () => {
    const { balancers, connect, nodes, writes } = await setUp();
    const { annotations } = await balancers.ensure(webService(), nodes);
    const other = (await connect({ clusterID: "cluster-2", adopt: ["default/web"] })).loadBalancer;
    for (const name of ["web", "api"]) {
      const thief = webService({ name, ports: [443], annotations });
      await expect(other.ensure(thief, nodes)).rejects.toMatchObject({ code: "not-owned" });
      await other.delete(thief);
    }
    expect(writes()).toEqual([]);
  });

  it("share one with the operator's leave, and it is not renamed", async () => {
    const { balancers, connect, nodes, all } = await setUp();
    const owner = webService();
    const { annotations } = await balancers.ensure(owner, nodes);
    const other = (await connect({ clusterID: "cluster-2", clusterName: "edge", adopt: ["default/api"] }))
      .loadBalancer;
    const sharer = webService({ name: "api", ports: [443], annotations });
    await other.ensure(sharer, nodes);
    expect([all("loadBalancers").map(({ name }) => name), all("listeners").length]).toEqual([[GO_NAME], 2]);
    expect((await other.delete(sharer)).annotations).not.toHaveProperty([ID]);
    expect((await balancers.plan(owner, nodes)).changes).toEqual([]);
  });

  it("refuse to duplicate a balancer when only the clusterID has changed", async () => {
    const { balancers, connect, nodes } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    await expect((await connect({ clusterID: "typo" })).loadBalancer.ensure(service, nodes)).rejects.toThrow(
      /another clusterID/,
    );
  });
});

describe("a shared balancer", () => {
  it.each([["one after the other"], ["at once"]])(
    "goes with its floating IP when its Services leave %s",
    async (order) => {
      const { balancers, nodes, all } = await setUp();
      const owner = webService();
      const sharer = webService({
        name: "api",
        ports: [443],
        annotations: (await balancers.ensure(owner, nodes)).annotations,
      });
      await balancers.ensure(sharer, nodes);
      const leaving = balancers.delete(owner);
      if (order !== "at once") {
        await leaving;
        expect([
          all("listeners").map(({ protocol_port }) => protocol_port),
          all("floatingIPs").length,
        ]).toEqual([[443], 1]);
      }
      await Promise.all([leaving, balancers.delete(sharer)]);
      expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
    },
  );

  it("outlives a sharer while an old Go release, which leaves no tags, still listens on it", async () => {
    const { connect, nodes, balancer, all } = await leftByGo();
    balancer.tags = [];
    all("listeners")[0].tags = [];
    const sharer = webService({
      name: "api",
      ports: [443],
      annotations: { "load-balancer-id": balancer.id },
    });
    const allowed = (await connect({ adopt: ["default/api"] })).loadBalancer;
    await allowed.ensure(sharer, nodes);
    await allowed.delete(sharer);
    expect([all("listeners"), all("floatingIPs")]).toMatchObject([
      [{ protocol_port: 80 }],
      [{ port_id: balancer.vip_port_id }],
    ]);
  });

  it("that Terraform built is refused until allowed, and then outlives the Service", async () => {
    const { balancers, connect, nodes, balancer, floatingIP, all } = await leftByGo();
    Object.assign(balancer, { name: "terraform", tags: ["team-a"] });
    all("listeners")[0].tags = [];
    floatingIP.description = "";
    const service = webService({ ports: [443], annotations: { "load-balancer-id": balancer.id } });
    await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({ code: "not-owned" });
    const allowed = (await connect({ adopt: ["default/web"] })).loadBalancer;
    expect(changesOf(await allowed.plan(service, nodes))).toContain("create listener 443/TCP");
    await allowed.ensure(service, nodes);
    await allowed.delete(service);
    expect([all("loadBalancers"), all("listeners"), all("floatingIPs")]).toMatchObject([
      [{ tags: ["team-a"] }],
      [{ protocol_port: 80 }],
      [{ port_id: balancer.vip_port_id }],
    ]);
  });
});

it("refuses to write without a clusterID, and still plans", async () => {
  const { balancers, nodes } = await setUp({ clusterID: undefined });
  await expect(balancers.ensure(webService(), nodes)).rejects.toMatchObject({
    code: "invalid-config",
    hint: expect.stringContaining("kube-system"),
  });
  expect((await balancers.plan(webService(), nodes)).changes).toHaveLength(2);
});
