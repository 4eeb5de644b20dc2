import { describe, expect, it } from "vitest";
import { ID, webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { changesOf, codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { signIn } from "../../../../test/support/openstack-account.ts";
import { setUp, UNUSED_ID } from "../setup.ts";

const MANAGED = { config: { loadBalancer: { manageSecurityGroups: true, createMonitor: true } } };
const ourGroups = (all) => all("securityGroups").filter(({ name }) => name.startsWith("lb-sg-"));
const withAnnotations = (service, annotations) => ({
  ...service,
  metadata: { ...service.metadata, annotations },
});

async function deleteByHand(fake, id) {
  await (await signIn(fake.env)).call("load-balancer", "DELETE", `/loadbalancers/${id}?cascade=true`);
}

describe("nothing is doubled or leaked", () => {
  it.each(["/floatingips", "/loadbalancers", "/security-groups"])(
    "when the answer to POST %s is lost",
    async (path) => {
      const { fake, balancers, nodes, all } = await setUp(MANAGED);
      fake.failNext({ method: "POST", path, when: "after", connection: "drop" });
      const { changes } = await balancers.ensure(webService(), nodes);
      expect([all("loadBalancers").length, all("floatingIPs").length, ourGroups(all).length]).toEqual([
        1, 1, 1,
      ]);
      expect(changes.filter(({ action }) => action === "create")).toHaveLength(4);
    },
  );

  it("when the balancer is deleted by hand, and the Service then goes internal", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    await deleteByHand(fake, all("loadBalancers")[0].id);
    const internal = { "service.beta.kubernetes.io/openstack-internal-load-balancer": "true" };
    await balancers.ensure(withAnnotations(service, internal), nodes);
    expect([all("loadBalancers").length, all("floatingIPs")]).toEqual([1, []]);
  });

  it("when the balancer is deleted by hand, and the answer to attaching a reserved address is lost", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    await deleteByHand(fake, all("loadBalancers")[0].id);
    const { floatingip } = await (await signIn(fake.env)).call("network", "POST", "/floatingips", {
      floatingip: { floating_network_id: fake.ids.externalNetwork },
    });
    const pinned = { ...service, spec: { ...service.spec, loadBalancerIP: floatingip.floating_ip_address } };
    fake.failNext({ method: "PUT", path: /floatingips/, when: "after", status: 403 });
    await expect(balancers.ensure(pinned, nodes)).rejects.toMatchObject({ code: "forbidden" });
    await balancers.ensure(pinned, nodes);
    expect(all("floatingIPs")).toMatchObject([
      { id: floatingip.id, port_id: all("loadBalancers")[0].vip_port_id },
    ]);
  });

  it("when the balancer is deleted by hand while its Service's deletion is looking", async () => {
    const { fake, balancers, nodes, all, connect } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    const dispatcher = inProcess(fake, async ({ path }, answer) => {
      const [balancer] = path.endsWith("/loadbalancers") ? all("loadBalancers") : [];
      if (balancer) await deleteByHand(fake, balancer.id);
      return answer();
    });
    await (await connect({ dispatcher })).loadBalancer.delete(service);
    expect(all("floatingIPs")).toEqual([]);
  });

  it("when Octavia leaves a new balancer in ERROR: it is made again after a pause", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    fake.failNextBalancer();
    const startedAt = fake.clock.now();
    const { changes } = await balancers.ensure(webService(), nodes);
    expect(changes.map(({ action }) => action)).toEqual(["create", "delete", "create", "create"]);
    expect([
      all("loadBalancers").map(({ provisioning_status }) => provisioning_status),
      fake.clock.now() - startedAt >= 10_000,
    ]).toEqual([["ACTIVE"], true]);
  });

  it("when every new balancer fails: the call reports it, with a growing pause", async () => {
    let failuresLeft = 4;
    const failAgain = () => failuresLeft-- > 0 && fake.failNextBalancer();
    const logger = { debug() {}, warn() {}, info: ({ action }) => action === "delete" && failAgain() };
    const { fake, balancers, nodes, all } = await setUp({ logger });
    const service = webService();
    failAgain();
    const first = await balancers.ensure(service, nodes).catch((error) => error);
    const second = await balancers.ensure(service, nodes).catch((error) => error);
    expect([first.code, second.message, all("loadBalancers")]).toEqual([
      "action-failed",
      expect.stringContaining("4 new balancers"),
      [],
    ]);
    expect(second.retryAfterMs).toBeGreaterThan(first.retryAfterMs);
    expect((await balancers.ensure(service, nodes)).done).toBe(true);
  });

  it.each([
    ["plan", "4 new balancers"],
    ["planDelete", "4 new balancers"],
    ["ensure", "2 new balancers"],
  ])("when balancers fail before and after a %s of a healthy one: %s count", async (call, counted) => {
    let failuresLeft = 0;
    const failAgain = () => failuresLeft-- > 0 && fake.failNextBalancer();
    const logger = { debug() {}, warn() {}, info: ({ action }) => action === "delete" && failAgain() };
    const { fake, balancers, nodes, all, connect } = await setUp({ logger });
    const service = webService();
    function failTwice() {
      failuresLeft = 2;
      failAgain();
      return balancers.ensure(service, nodes).catch((error) => error);
    }
    await failTwice();
    await (await connect()).loadBalancer.ensure(service, nodes);
    await (call === "planDelete" ? balancers.planDelete(service) : balancers[call](service, nodes));
    await deleteByHand(fake, all("loadBalancers")[0].id);
    expect((await failTwice()).message).toContain(counted);
  });

  it("when a balancer in ERROR still serves traffic: it stays", async () => {
    const { balancers, nodes, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    Object.assign(all("loadBalancers")[0], { provisioning_status: "ERROR", operating_status: "ONLINE" });
    await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({
      hint: expect.stringContaining("failover"),
    });
    await balancers.delete(service);
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });

  it("when the type goes to NodePort and back", async () => {
    const { balancers, nodes } = await setUp();
    const service = webService();
    const first = await balancers.ensure(service, nodes);
    const annotated = withAnnotations(service, first.annotations);
    expect((await balancers.delete({ ...annotated, spec: { type: "NodePort" } })).annotations[ID]).toBeNull();
    const second = await balancers.ensure(annotated, nodes);
    expect(second.annotations[ID]).not.toBe(first.annotations[ID]);
  });

  it("when the balancer was deleted by hand: it comes back with its address, and deletion still sweeps", async () => {
    const { fake, balancers, nodes, all } = await setUp(MANAGED);
    const service = webService();
    const first = await balancers.ensure(service, nodes);
    await deleteByHand(fake, first.annotations[ID]);
    const annotated = withAnnotations(service, first.annotations);
    expect(codesOf((await balancers.plan(annotated, nodes)).warnings)).toEqual(["balancer-replaced"]);
    const second = await balancers.ensure(annotated, nodes);
    expect([second.status, codesOf(second.warnings)]).toEqual([first.status, ["balancer-replaced"]]);
    await deleteByHand(fake, second.annotations[ID]);
    await balancers.delete(annotated);
    expect([...all("floatingIPs"), ...ourGroups(all)]).toEqual([]);
  });

  it("when a Service names the wrong balancer: no hint advises deleting it, which would lose its address", async () => {
    const { balancers, nodes } = await setUp();
    const service = webService();
    const other = await balancers.ensure(webService({ name: "other", ports: [81] }), nodes);
    const { warnings } = await balancers.ensure(withAnnotations(service, { [ID]: UNUSED_ID }), nodes);
    const moving = withAnnotations(service, { [ID]: other.annotations[ID] });
    const error = await balancers.ensure(moving, nodes).catch((error) => error);
    for (const { hint } of [warnings[0], error]) {
      expect(hint).toContain("a second Service");
      expect(hint).not.toMatch(/delete/i);
    }
  });

  it("when keep-floatingip is set, however it is spelled", async () => {
    const { balancers, nodes, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    await balancers.delete(
      webService({ ...service.metadata, annotations: { "keep-floatingip": "yes please" } }),
    );
    expect([all("loadBalancers"), all("floatingIPs")]).toMatchObject([[], [{ port_id: null }]]);
  });
});

describe("skipped means kept", () => {
  const addressesOf = (all) =>
    all("members")
      .map(({ address }) => address)
      .sort();

  it("for a Node whose server is gone, also when its pool is made again", async () => {
    const { fake, balancers, nodes, servers, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    fake.removeServer(servers[0].id);
    fake.advance(60_000);
    const result = await balancers.ensure(
      webService({ ...service.metadata, annotations: { "proxy-protocol": "v1" } }),
      nodes,
    );
    expect([codesOf(result.skipped), addressesOf(all)]).toEqual([
      ["server-gone"],
      servers.map(({ address }) => address).sort(),
    ]);
  });

  it("and a Node without a providerID is a member if it can be matched", async () => {
    const { balancers, servers, all } = await setUp();
    const result = await balancers.ensure(webService(), [
      { metadata: { name: servers[0].name } },
      { metadata: { name: "on-premises" } },
    ]);
    expect([codesOf(result.skipped), addressesOf(all)]).toEqual([["no-match"], [servers[0].address]]);
  });

  it("and an empty list removes nothing without allowEmpty", async () => {
    const { balancers, nodes, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    expect([(await balancers.update(service, [])).changes, addressesOf(all).length]).toEqual([[], 2]);
    await balancers.update(service, [], { allowEmpty: true });
    expect(addressesOf(all)).toEqual([]);
  });
});

describe("wait: false", () => {
  it("never sleeps, and gets there when called again", async () => {
    const { fake, balancers, nodes } = await setUp({ fake: { pendingMs: 3_000 } });
    const service = webService();
    const changes = [];
    let result;
    do {
      fake.advance(result?.retryAfterMs ?? 0);
      const before = fake.clock.now();
      result = await balancers.ensure(service, nodes, { wait: false });
      expect([fake.clock.now(), result.status === undefined]).toEqual([before, !result.done]);
      changes.push(...changesOf(result));
    } while (!result.done);
    expect(changes).toEqual([
      "create load-balancer kube_service_kubernetes_default_web",
      "create floating-ip for default/web",
    ]);
  });

  it("is not needed to bound the wait for a balancer that never settles", async () => {
    const { balancers, nodes } = await setUp({ fake: { pendingMs: 3_600_000 }, waitTimeoutMs: 60_000 });
    await expect(balancers.ensure(webService(), nodes)).rejects.toMatchObject({
      code: "timeout",
      retryable: true,
    });
  });
});

describe("requests", () => {
  it.each([
    [50, 2],
    [500, 2],
    [50, 10],
  ])("are 9 with no writes for an unchanged Service, %i Nodes and %i ports", async (servers, ports) => {
    const { fake, balancers, connect, nodes, writes } = await setUp({ servers, ...MANAGED });
    const service = webService({ ports: Array.from({ length: ports }, (_, i) => 80 + i) });
    await balancers.ensure(service, nodes);
    await (await connect()).loadBalancer.ensure(service, nodes);
    expect([fake.requests.length, writes()]).toEqual([9, []]);
  });

  it("are 59 for a new balancer of 25 Nodes that takes 22 seconds, with one list of servers", async () => {
    const { fake, balancers, nodes } = await setUp({ servers: 25, ...MANAGED, fake: { pendingMs: 22_000 } });
    fake.requests.length = 0;
    await balancers.ensure(webService({ ports: [80, 443] }), nodes);
    const lists = fake.requests.filter(({ path }) => path.endsWith("/servers/detail"));
    expect([fake.requests.length, lists.length]).toEqual([59, 1]);
  });

  it("change only members and ports in update", async () => {
    const { fake, balancers, nodes } = await setUp(MANAGED);
    const service = webService();
    await expect(balancers.update(service, nodes)).rejects.toMatchObject({ code: "not-found" });
    await balancers.ensure(service, nodes);
    const edited = webService({
      ...service.metadata,
      ports: [443],
      annotations: { "lb-method": "SOURCE_IP" },
    });
    const { changes } = await balancers.update(edited, [...nodes, nodeOf(fake.addServer({ name: "new" }))]);
    expect(changes.map(({ resource }) => resource)).toEqual(["port", "members"]);
    expect(changesOf(await balancers.update(service, nodes.slice(1)))).toContain("update members 80/TCP");
  });
});
