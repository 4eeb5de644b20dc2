import { describe, expect, it } from "vitest";
import { INTERNAL, webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, nodeOf } from "../../../../test/support/objects.ts";
import { signIn } from "../../../../test/support/openstack-account.ts";
import { setUp, UNUSED_ID } from "../setup.ts";
import { edited, groupsIn, rulesOf } from "./scenarios.ts";
import { OFFICE, otherSubnet, serving, TLS, withTLS } from "./serving.ts";

describe("a listener", () => {
  it("is not touched for a certificate that Octavia cannot read, and other changes go on", async () => {
    const w = await serving({ ports: [80, 81] });
    const [first] = w.ports();
    const annotations = { [TLS]: w.fake.addSecret("secret", { usable: false }) };
    const wanted = edited(w.service, annotations, { spec: { loadBalancerSourceRanges: OFFICE } });
    await expect(w.balancers.ensure(wanted, w.nodes)).rejects.toThrow(/PKCS12.*80\/TCP stays as it was/);
    expect([w.ports(), w.parts()]).toEqual([[{ ...first, ranges: OFFICE }], [1, 1, 2, 1]]);
  });

  it("keeps its certificate if the next is unusable, and its ranges narrow but do not widen", async () => {
    const w = await serving({ before: withTLS });
    const [before] = w.ports();
    const annotations = { [TLS]: w.fake.addSecret("secret", { usable: false }) };
    for (const loadBalancerSourceRanges of [OFFICE, ["198.51.0.0/16"], []]) {
      const wanted = edited(w.service, annotations, { spec: { loadBalancerSourceRanges } });
      await expect(w.balancers.ensure(wanted, w.nodes)).rejects.toThrow(/PKCS12/);
      expect(w.ports()).toEqual([{ ...before, ranges: OFFICE }]);
    }
  });

  it("comes back whole after a crash between two listeners, if the new one is then refused", async () => {
    const before = (fake) => ({ ...withTLS(fake), "x-forwarded-for": "true" });
    const w = await serving({ before, spec: { loadBalancerSourceRanges: OFFICE } });
    const ports = w.ports();
    await w.ensureWithCrashes(edited(w.service), () => w.ports().length === 0);
    w.fake.failNext({ method: "POST", path: "/listeners", status: 400 });
    await expect(w.balancers.ensure(edited(w.service), w.nodes)).rejects.toMatchObject({ code: "rejected" });
    expect([w.ports(), w.parts()]).toEqual([ports, [1, 1, 2, 1]]);
  });

  it("comes back in update, with the narrower ranges, if the Service is refused between two listeners", async () => {
    const w = await serving();
    const [[before], [{ name, tags }]] = [w.ports(), w.all("listeners")];
    const [annotations, spec] = [withTLS(w.fake), { loadBalancerSourceRanges: OFFICE }];
    await w.ensureWithCrashes(edited(w.service, annotations, { spec }), () => w.ports().length === 0);
    await w.balancers.update(edited(w.service, {}, { ports: [81] }), w.nodes);
    expect(w.ports()).toEqual([]);
    await w.balancers.update(edited(w.service, { ...annotations, class: "gold" }), w.nodes.slice(1));
    expect(w.ports()).toEqual([{ ...before, ranges: OFFICE, members: [w.servers[1].address] }]);
    expect(w.all("listeners")).toMatchObject([{ admin_state_up: false }, { name, tags }]);
    await w.balancers.ensure(edited(w.service, annotations, { spec }), w.nodes);
    expect([w.ports(), w.parts()]).toMatchObject([[{ protocols: "TERMINATED_HTTPS to HTTP" }], [1, 1, 2, 1]]);
  });

  it.each([true, false])(
    "comes back if the certificate is deleted between two listeners (wait: %s)",
    async (wait) => {
      const w = await serving();
      const [ports, annotations] = [w.ports(), withTLS(w.fake)];
      const wanted = edited(w.service, annotations);
      await w.ensureWithCrashes(wanted, () => w.ports().length === 0);
      w.fake.removeSecret(annotations[TLS]);
      const finish = async () => {
        for (let calls = 0; calls < 20; calls++) await w.balancers.ensure(wanted, w.nodes, { wait });
      };
      await expect(finish()).rejects.toThrow(/certificate/);
      expect([w.ports(), w.parts()]).toEqual([ports, [1, 1, 2, 1]]);
      expect(w.all("loadBalancers")).toMatchObject([{ provisioning_status: "ACTIVE" }]);
    },
  );

  it("whose certificate was deleted before TLS is turned off goes first, and loses no member", async () => {
    const ports = [80, 81];
    const w = await serving({ before: withTLS, ports });
    const [{ certificate, members }] = w.ports();
    w.fake.removeSecret(certificate);
    await w.ensureWithCrashes(edited(w.service, {}, { ports }));
    const port = { protocols: "TCP to TCP", members };
    expect([w.ports(), w.parts()]).toMatchObject([
      [port, port],
      [2, 2, 4, 2],
    ]);
  });

  it("comes back if the new one ends in ERROR", async () => {
    const w = await serving();
    const [ports, wanted] = [w.ports(), edited(w.service, withTLS(w.fake))];
    await w.ensureWithCrashes(wanted, () => w.ports().length === 0);
    w.fake.failNextPart("listener");
    await expect(w.balancers.ensure(wanted, w.nodes)).rejects.toMatchObject({ code: "action-failed" });
    expect([w.ports(), w.parts()]).toEqual([ports, [1, 1, 2, 1]]);
  });

  it("takes the trial's share of the quota if its own is gone", async () => {
    const w = await serving();
    const wanted = edited(w.service, withTLS(w.fake));
    await w.ensureWithCrashes(wanted, () => w.ports().length === 0);
    w.fake.setQuota("listener", 1);
    await w.balancers.ensure(wanted, w.nodes);
    expect([w.ports(), w.parts()]).toMatchObject([[{ protocols: "TERMINATED_HTTPS to HTTP" }], [1, 1, 2, 1]]);
  });
});

it.each([1, 2, 3, 4, 5, 6, 7])(
  "update follows the Nodes in a replacement that was cut off after %i writes",
  async (writes) => {
    const w = await serving({ loadBalancer: { manageSecurityGroups: true } });
    const annotations = withTLS(w.fake);
    let left = writes;
    await w.ensureWithCrashes(edited(w.service, annotations), () => --left === 0);
    const fresh = w.fake.addServer({ name: "fresh" });
    const { loadBalancer } = await w.connect();
    await loadBalancer.update(edited(w.service, { ...annotations, class: "gold" }), [nodeOf(fresh)]);
    expect(w.ports()).toMatchObject([{ port: 80, members: [fresh.address] }]);
    expect(w.fake.state.ports.get(fresh.portIDs[0]).security_groups).toContain(groupsIn(w.all)[0].id);
  },
);

describe("a replacement", () => {
  it.each(["listener", "pool", "member", "healthmonitor"])(
    "whose %s ends in ERROR is removed",
    async (kind) => {
      const w = await serving();
      const [ports, [{ id }]] = [w.ports(), w.all("listeners")];
      w.fake.failNextPart(kind);
      await expect(w.balancers.ensure(edited(w.service, withTLS(w.fake)), w.nodes)).rejects.toMatchObject({
        code: "action-failed",
      });
      expect([w.ports(), w.parts(), w.all("listeners")[0].id]).toEqual([ports, [1, 1, 2, 1], id]);
    },
  );

  it.each([
    ["listener", 1],
    ["pool", 1],
    ["member", 3],
    ["healthmonitor", 1],
  ])("for which the %s quota has no room says so", async (kind, limit) => {
    const w = await serving();
    const ports = w.ports();
    w.fake.setQuota(kind, limit);
    await expect(w.balancers.ensure(edited(w.service, withTLS(w.fake)), w.nodes)).rejects.toMatchObject({
      code: "quota-exceeded",
      hint: expect.stringContaining("room for both"),
    });
    expect([w.ports(), w.parts()]).toEqual([ports, [1, 1, 2, 1]]);
  });

  it("of three ports needs room for one", async () => {
    const ports = [80, 81, 82];
    const w = await serving({ ports });
    for (const kind of ["listener", "pool", "healthmonitor"]) w.fake.setQuota(kind, 4);
    w.fake.setQuota("member", 8);
    await w.balancers.ensure(edited(w.service, withTLS(w.fake), { ports }), w.nodes);
    expect(w.ports().map(({ protocols }) => protocols)).toEqual(Array(3).fill("TERMINATED_HTTPS to HTTP"));
  });

  it("in a member subnet that does not exist takes no member out", async () => {
    const w = await serving();
    const ports = w.ports();
    const wanted = edited(w.service, { "member-subnet-id": UNUSED_ID });
    await expect(w.balancers.ensure(wanted, w.nodes)).rejects.toThrow(UNUSED_ID);
    expect([w.ports(), w.parts()]).toEqual([ports, [1, 1, 2, 1]]);
  });

  it.each([1, 2, 3, 4, 5, 6])("that is cut off after %i writes can be undone, or deleted", async (writes) => {
    for (const ending of ["undo", "delete"]) {
      const w = await serving({ loadBalancer: { cascadeDelete: false } });
      const ports = w.ports();
      let left = writes;
      await w.ensureWithCrashes(edited(w.service, withTLS(w.fake)), () => --left === 0);
      await (ending === "undo" ? w.balancers.ensure(w.service, w.nodes) : w.balancers.delete(w.service));
      expect([w.ports(), w.parts()]).toEqual(ending === "undo" ? [ports, [1, 1, 2, 1]] : [[], [0, 0, 0, 0]]);
    }
  });

  it("leaves no pool behind that had a name of someone else's", async () => {
    const w = await serving();
    w.all("pools")[0].name = "web";
    await w.ensureWithCrashes(edited(w.service, { "proxy-protocol": "v1" }));
    expect(w.all("pools")).toMatchObject([{ protocol: "PROXY" }]);
  });

  it("is planned in the order in which it is done", async () => {
    const w = await serving();
    const wanted = edited(w.service, withTLS(w.fake));
    const kinds = (result) => changesOf(result).map((text) => text.split(" ").slice(0, 2).join(" "));
    const planned = kinds(await w.balancers.plan(wanted, w.nodes));
    expect(planned.slice(0, 2)).toEqual(["create trial-listener", "create pool"]);
    expect(kinds(await w.balancers.ensure(wanted, w.nodes))).toEqual(planned);
  });
});

describe("another port at the quota", () => {
  it("leaves the old one open while it leads to the Service", async () => {
    const w = await serving();
    const ports = w.ports();
    w.fake.setQuota("listener", 1);
    const wanted = edited(w.service, {}, { spec: { ports: [{ port: 81, nodePort: 30080 }] } });
    await expect(w.balancers.ensure(wanted, w.nodes)).rejects.toMatchObject({ code: "quota-exceeded" });
    expect(w.ports()).toEqual(ports);
  });

  it.each(["listener", "pool"])("of %ss takes the place of one whose node port is gone", async (kind) => {
    const w = await serving();
    const [before] = w.ports();
    w.fake.setQuota(kind, 1);
    await w.balancers.ensure(edited(w.service, {}, { ports: [81] }), w.nodes);
    expect([w.ports(), w.parts()]).toEqual([[{ ...before, port: 81 }], [1, 1, 2, 1]]);
  });
});

describe("a balancer in ERROR that serves nobody", () => {
  async function failed(options = {}) {
    const w = await serving(options);
    const [old] = w.all("loadBalancers");
    Object.assign(old, { provisioning_status: "ERROR", operating_status: "ERROR" });
    return { ...w, old };
  }

  it.each([false, true])(
    "hands over its members and address, through crashes (serial calls: %s)",
    async (serialAPICalls) => {
      const w = await failed({ loadBalancer: { serialAPICalls } });
      const [ports, [{ id }]] = [w.ports(), w.all("floatingIPs")];
      expect(await w.ensureWithCrashes(w.published(w.service))).toBe(0);
      const [{ vip_port_id }, ...others] = w.all("loadBalancers");
      expect([w.ports(), others, w.all("floatingIPs")]).toMatchObject([
        ports,
        [],
        [{ id, port_id: vip_port_id }],
      ]);
      expect(w.fake.state.loadBalancers.has(w.old.id)).toBe(false);
    },
  );

  it("hands over its address although another call takes up the work while it is still being deleted", async () => {
    const w = await failed({ fake: { pendingMs: 5_000 } });
    const [service, [{ id }]] = [w.published(w.service), w.all("floatingIPs")];
    await w.balancers.ensure(service, w.nodes, {
      wait: () => w.deletions().length === 0,
    });
    expect(w.all("loadBalancers")).toHaveLength(2);
    const { status } = await (await w.connect()).loadBalancer.ensure(service, w.nodes);
    expect([status, w.all("floatingIPs").map((floatingIP) => floatingIP.id)]).toEqual([w.status, [id]]);
  });

  it("stays if its successor is refused", async () => {
    const w = await failed();
    const balancers = await w.refusing(
      ({ method, path }) => method === "POST" && path.endsWith("/loadbalancers"),
    );
    await expect(balancers.ensure(w.service, w.nodes)).rejects.toMatchObject({ code: "rejected" });
    expect([w.deletions(), w.all("loadBalancers")]).toEqual([[], [w.old]]);
  });

  it("outlasts a successor that ends in ERROR too", async () => {
    const w = await failed();
    const ports = w.ports();
    w.fake.failNextBalancer();
    const { status } = await w.balancers.ensure(w.service, w.nodes);
    expect([status, w.ports(), w.all("loadBalancers").length]).toEqual([w.status, ports, 1]);
  });

  it.each(["loadbalancer", "listener"])("gives way at the %s quota", async (kind) => {
    const w = await failed();
    w.fake.setQuota(kind, 1);
    const { status } = await w.balancers.ensure(w.service, w.nodes);
    expect([status, w.all("loadBalancers")]).toMatchObject([w.status, [{ provisioning_status: "ACTIVE" }]]);
  });

  it("gives up the internal address that the Service names, once the rest has been checked", async () => {
    const options = { before: () => ({ [INTERNAL]: "true" }), spec: { loadBalancerIP: "10.0.9.9" } };
    const w = await failed(options);
    const missing = w.fake.addSecret().replace(/[^/]+$/, UNUSED_ID);
    const bad = edited(w.service, { [INTERNAL]: "true", [TLS]: missing }, { spec: options.spec });
    await expect(w.balancers.ensure(w.published(bad), w.nodes)).rejects.toMatchObject({ code: "not-found" });
    expect(w.deletions()).toEqual([]);
    expect((await w.balancers.ensure(w.published(w.service), w.nodes)).status).toEqual(w.status);
    expect(w.all("loadBalancers")).toMatchObject([{ provisioning_status: "ACTIVE" }]);
  });
});

describe("a floating IP that loadBalancerIP replaces", () => {
  async function moving(networkOf = (fake) => fake.ids.externalNetwork) {
    const w = await serving();
    const [old] = w.all("floatingIPs");
    const { floatingip } = await (await signIn(w.fake.env)).call("network", "POST", "/floatingips", {
      floatingip: { floating_network_id: networkOf(w.fake) },
    });
    const wanted = edited(w.service, {}, { spec: { loadBalancerIP: floatingip.floating_ip_address } });
    const attached = () => w.all("floatingIPs").flatMap(({ id, port_id }) => (port_id ? [id] : []));
    return { ...w, old, next: floatingip, wanted, attached };
  }

  it("is not touched if no router leads to the new one", async () => {
    const w = await moving(
      (fake) => fake.addNetwork({ name: "far", subnets: ["192.0.2.0/24"], external: true }).id,
    );
    await expect(w.balancers.ensure(w.wanted, w.nodes)).rejects.toMatchObject({ code: "rejected" });
    expect([w.attached(), w.writes().filter(({ path }) => path.includes(w.old.id))]).toEqual([
      [w.old.id],
      [],
    ]);
  });

  it("is put back if the new one is refused after all", async () => {
    const w = await moving();
    const balancers = await w.refusing(({ path }) => path.includes(w.next.id) && w.attached().length === 0);
    await expect(balancers.ensure(w.wanted, w.nodes)).rejects.toMatchObject({ code: "rejected" });
    expect(w.attached()).toEqual([w.old.id]);
  });

  it("is released last, also by a later call", async () => {
    const w = await moving();
    w.fake.failNext({ method: "DELETE", path: "/floatingips", status: 403 });
    await expect(w.balancers.ensure(w.wanted, w.nodes)).rejects.toMatchObject({ code: "forbidden" });
    expect(w.attached()).toEqual([w.next.id]);
    await (await w.connect()).loadBalancer.ensure(w.wanted, w.nodes);
    expect(w.all("floatingIPs")).toMatchObject([{ id: w.next.id }]);
  });
});

describe("a managed group", () => {
  const MANAGED = { loadBalancer: { manageSecurityGroups: true } };

  it("stays open to members that could not be moved", async () => {
    const { fake, balancers, nodes, all } = await setUp({ config: MANAGED });
    const service = webService();
    await balancers.ensure(service, nodes);
    const wanted = edited(service, { "member-subnet-id": otherSubnet(fake) });
    fake.advance(60_000);
    fake.setQuota("pool", 1);
    await expect(balancers.ensure(wanted, nodes)).rejects.toMatchObject({ code: "quota-exceeded" });
    expect(rulesOf(all)).toEqual(["30080 10.0.0.0/16", "30080 192.0.2.0/24"]);
    fake.setQuota("pool", -1);
    await balancers.ensure(wanted, nodes);
    expect(rulesOf(all)).toEqual(["30080 192.0.2.0/24"]);
  });

  it("stays on a Node that is still the only member", async () => {
    const { fake, balancers, nodes, servers, all } = await setUp({ config: MANAGED });
    const service = webService();
    await balancers.ensure(service, nodes.slice(0, 1));
    const groups = [...fake.state.ports.get(servers[0].portIDs[0]).security_groups];
    fake.failNext({ method: "PUT", path: "/members", status: 400 });
    await expect(balancers.ensure(service, nodes.slice(1))).rejects.toMatchObject({ code: "rejected" });
    expect(all("members")).toMatchObject([{ address: servers[0].address }]);
    expect(fake.state.ports.get(servers[0].portIDs[0]).security_groups).toEqual(groups);
  });

  it("at the quota of rules gives up those of a node port that is gone", async () => {
    const { fake, balancers, nodes, all } = await setUp({ config: MANAGED });
    const service = webService();
    await balancers.ensure(service, nodes);
    const rules = all("securityGroups").flatMap(({ security_group_rules }) => security_group_rules);
    fake.setQuota("security_group_rule", rules.length);
    await balancers.ensure(edited(service, {}, { spec: { ports: [{ port: 80, nodePort: 31000 }] } }), nodes);
    expect(rulesOf(all)).toEqual(["31000 10.0.0.0/16"]);
  });
});

it("members are swapped in one request where the quota has been lowered", async () => {
  const { fake, balancers, nodes, servers, all } = await setUp({ servers: 5 });
  const service = webService();
  await balancers.ensure(service, nodes.slice(0, 2));
  fake.setQuota("member", 1);
  const { skipped } = await balancers.update(service, nodes.slice(2));
  expect(all("members").map(({ address }) => address)).toEqual([servers[2].address, servers[3].address]);
  expect(skipped).toMatchObject([{ code: "quota-exceeded", node: "node-4" }]);
});
