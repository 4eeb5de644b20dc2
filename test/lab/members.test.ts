import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { balancerHarness, webService } from "../openstack/balancer-harness.ts";
import { LAB, openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";
import { answerTo, keepConnecting, plug, runIn, serve } from "../support/packets.ts";

const OVN = { provider: "ovn", manageSecurityGroups: true };
const QUICK_MONITOR = {
  "health-monitor-delay": "3",
  "health-monitor-timeout": "2",
  "health-monitor-max-retries-down": "2",
};

async function addSubnet({ call, ids }, network_id: string, cidr: string, routerID = ids.router) {
  const fields = { network_id, cidr, ip_version: cidr.includes(":") ? 6 : 4, enable_dhcp: false };
  const { subnet } = await call("network", "POST", "/subnets", { subnet: fields });
  await call("network", "PUT", `/routers/${routerID}/add_router_interface`, { subnet_id: subnet.id });
  return subnet;
}

/** Who answers 20 new flows, or else how they fail. */
async function answersTo(place: string, target) {
  const { outcomes, stop } = await keepConnecting(place, { ...target, timeoutMs: 5_000 });
  await until("20 flows", async () => outcomes.length >= 20);
  return [...new Set((await stop()).map(({ name, error }) => name ?? error))].sort();
}

describe.runIf(LAB === "ovn")("the members of a dual-stack Service under Local on OVN", () => {
  const spec = { ipFamilies: ["IPv4", "IPv6"], externalTrafficPolicy: "Local", healthCheckNodePort: 32000 };
  const service = webService({ ports: [80, "53/UDP", "99/SCTP"], spec, annotations: QUICK_MONITOR });
  const stops = {};
  let account, h, client, addresses;

  /** Waits until these Nodes, and no others, answer at both addresses. */
  async function untilServedBy(names: string[], protocol: "TCP" | "UDP") {
    const port = protocol === "TCP" ? 80 : 53;
    const places = ["outside", client.id];
    await Promise.all(
      places.map((place, index) =>
        expect
          .poll(() => answersTo(place, { address: addresses[index], port, protocol }), { timeout: 120_000 })
          .toEqual(names),
      ),
    );
  }

  beforeAll(async () => {
    account = await openLabAccount();
    await addSubnet(account, account.ids.network, "fd00:20::/64");
    // The default group would let the servers reach each other without our rules.
    await account.call("network", "POST", "/security-groups", { security_group: { name: "closed" } });
    const fields = { security_groups: [{ name: "closed" }] };
    const servers = await Promise.all(
      ["a", "b", "client"].map((name) => account.bootServer(`${name}-${randomUUID()}`, fields)),
    );
    for (const { id } of servers) await plug(id);
    client = servers[2];
    h = balancerHarness(account, servers.slice(0, 2));
    stops.a = await serve(servers[0].id, "a", [30080, 30053]);
    stops.b = await serve(servers[1].id, "b", [30080, 30053]);
  });

  afterAll(async () => {
    await Promise.all(Object.values(stops).map((stop) => stop()));
    await (await h.connect(OVN)).delete(service);
    await h.close();
    await account.close();
  });

  it("are added for a second family while the first keeps serving", async () => {
    const config = { ...account.config(OVN), networking: { ipv6Disabled: true } };
    const before = await (await h.connect({}, { config })).ensure(service, h.nodes);
    expect(before.warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining("53/UDP can lose"),
      expect.stringContaining("99/SCTP can lose"),
      expect.stringContaining("does not publish its balancer's IPv6 address"),
    ]);
    expect(before.status.ingress).toHaveLength(1);
    const target = { address: before.status.ingress[0].ip, port: 80 };
    await expect.poll(() => answersTo("outside", target), { timeout: 120_000 }).toEqual(["a", "b"]);

    const clients = await keepConnecting("outside", target);
    const { result } = await h.converge(await h.connect(OVN), service);
    expect((await clients.stop()).filter(({ error }) => error)).toEqual([]);
    addresses = result.status.ingress.map(({ ip }) => ip);
    expect(addresses).toEqual([target.address, expect.stringMatching(/^fd00:20::/)]);
  });

  it("are probed through the managed group, and answer at both addresses", async () => {
    await Promise.all([untilServedBy(["a", "b"], "TCP"), untilServedBy(["a", "b"], "UDP")]);
  });

  it("leave out a Node that drops TCP, but by themselves not one that drops UDP", async () => {
    // It goes on listening, so that it sends no rejection, and its answers are discarded.
    const { id } = h.servers[1];
    await runIn(
      id,
      "sh",
      "-c",
      "for family in -4 -6; do for port in 30080 30053; do ip $family rule add sport $port blackhole; done; done",
    );
    await untilServedBy(["a"], "TCP");
    await untilServedBy(["a", "no answer"], "UDP");
  });
});

describe.runIf(LAB === "ovn" && RUNS_SLOW_TESTS)("a project with several networks", () => {
  it("gets a floating IP from its router's network, and monitors a Node behind that router", async () => {
    const [account, admin] = await Promise.all([openLabAccount(), signInAsAdmin()]);
    const { call, ids } = account;
    const addNetwork = async (caller, name) =>
      (await caller("network", "POST", "/networks", { network: { name } })).network;
    // It is external for this project alone, so that no other test sees it.
    const second = await addNetwork(admin.call, `second-${randomUUID()}`);
    await admin.call("network", "POST", "/subnets", {
      subnet: { network_id: second.id, cidr: "192.0.2.0/24", ip_version: 4, enable_dhcp: false },
    });
    const rbac_policy = {
      object_type: "network",
      object_id: second.id,
      action: "access_as_external",
      target_tenant: ids.project,
    };
    await admin.call("network", "POST", "/rbac-policies", { rbac_policy });
    const far = await addNetwork(call, "far");
    await addSubnet(account, far.id, "10.30.0.0/24");
    const [near, remote] = await Promise.all([
      account.addServer(`near-${randomUUID()}`),
      account.bootServer(`far-${randomUUID()}`, { networks: [{ uuid: far.id }] }),
    ]);
    const h = balancerHarness(account, [remote]);
    const balancers = await h.connect({ ...OVN, floatingNetworkID: undefined });
    const service = webService({ annotations: { ...QUICK_MONITOR, "enable-health-monitor": "true" } });
    for (const { id } of [near, remote]) await plug(id);
    const stop = await serve(remote.id, "far", [30080]);
    onTestFinished(async () => {
      await stop();
      await balancers.delete(service);
      await h.close();
      await account.close();
      await call("network", "DELETE", `/networks/${far.id}`);
      await admin.call("network", "DELETE", `/networks/${second.id}`);
    }, 300_000);

    // The router leads to whichever network is listed last.
    const { id: network_id } = (await account.list("network", "/networks?router:external=true")).at(-1);
    await call("network", "PUT", `/routers/${ids.router}`, {
      router: { external_gateway_info: { network_id } },
    });
    const { balancer, floatingIP, ports } = await h.converge(balancers, service);
    expect(floatingIP.floating_network_id).toBe(network_id);
    expect(ports[80].members).toMatchObject([{ address: remote.address, operating_status: "ONLINE" }]);
    expect(await answerTo(near.id, { address: balancer.vip_address, port: 80 })).toMatchObject({
      name: "far",
    });
  });
});
