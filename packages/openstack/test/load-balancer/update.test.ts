import { openstack } from "@mooring/openstack";
import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp, UNUSED_ID } from "../setup.ts";
import { edited, groupsIn, rulesOf } from "./scenarios.ts";

const managed = (loadBalancer = {}) => ({
  config: { loadBalancer: { manageSecurityGroups: true, ...loadBalancer } },
});
const addressesOf = (items) => items.map(({ address }) => address).sort();

function addElsewhere(fake) {
  const network = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] });
  const server = fake.addServer({ name: "remote", ports: [{ network: network.id }] });
  fake.advance(60_000);
  return { ...server, subnetID: network.subnetIDs[0] };
}

describe("update, after a restart", () => {
  it.each([
    ["a bad value", { "connection-limit": "ten" }, {}],
    ["an unknown class", { class: "gold" }, {}],
    ["settings that contradict each other", { "proxy-protocol": "v1", "x-forwarded-for": "true" }, {}],
    ["a member subnet that does not exist", { "member-subnet-id": UNUSED_ID }, {}],
    ["a certificate that is not there", { "default-tls-container-ref": UNUSED_ID }, {}],
    ["a flavor that does not exist", { "flavor-id": UNUSED_ID }, {}],
    ["a floating network that does not exist", { "floating-network-id": UNUSED_ID }, {}],
    ["a selector that cannot be read", { "node-selector": "a b" }, {}],
    ["a source range that is none", {}, { loadBalancerSourceRanges: ["office"] }],
    ["source ranges of the other family", {}, { loadBalancerSourceRanges: ["2001:db8::/32"] }],
    ["a port without a node port", {}, { ports: [{ port: 80 }] }],
    ["another port", {}, { ports: [{ port: 81, nodePort: 30081 }] }],
    ["no ports", {}, { ports: [] }],
  ])("follows the Nodes through %s", async (_, annotations, spec) => {
    const { balancers, connect, nodes, servers, all, fake } = await setUp(managed());
    const service = webService({ spec: { loadBalancerSourceRanges: ["198.51.100.0/24"] } });
    const { status } = await balancers.ensure(service, nodes.slice(0, 1));
    // Octavia touches a listener's `updated_at` whenever its members change.
    const rest = () => [all("listeners").map(({ updated_at, ...listener }) => listener), rulesOf(all)];
    const before = structuredClone(rest());
    const { loadBalancer } = await connect();
    const result = await loadBalancer.update(edited(service, annotations, { spec }), nodes.slice(1));
    expect(all("members")).toMatchObject([
      { address: servers[1].address, protocol_port: 30080, subnet_id: fake.ids.subnet },
    ]);
    expect(rest()).toEqual(before);
    expect(fake.state.ports.get(servers[1].portIDs[0]).security_groups).toContain(groupsIn(all)[0].id);
    expect(result.status).toEqual(status);
  });

  it.each([
    ["turns to Cluster", {}],
    ["gets another health check port", { externalTrafficPolicy: "Local", healthCheckNodePort: 32101 }],
  ])("stops probing a closed port when a refused Service %s", async (_, spec) => {
    const { balancers, nodes, all } = await setUp();
    const service = webService({ spec: { externalTrafficPolicy: "Local", healthCheckNodePort: 32100 } });
    await balancers.ensure(service, nodes.slice(0, 1));
    await balancers.update(service, nodes.slice(0, 1));
    expect(all("healthMonitors")).toHaveLength(1);
    await balancers.update(edited(service, { "connection-limit": "ten" }, { spec }), nodes);
    expect(all("healthMonitors")).toEqual([]);
    await balancers.ensure(service, nodes);
    expect([all("healthMonitors"), all("members")]).toMatchObject([
      [{ type: "HTTP" }],
      [{ monitor_port: 32100 }, { monitor_port: 32100 }],
    ]);
  });

  it.each(["this", "another"])(
    "ignores a load-balancer-id that names a balancer of %s project",
    async (whose) => {
      const { balancers, nodes, all } = await setUp();
      const service = webService();
      await balancers.ensure(service, nodes.slice(1));
      const { annotations } = await balancers.ensure(webService({ name: "api" }), nodes.slice(1));
      if (whose === "another") all("loadBalancers")[1].project_id = UNUSED_ID;
      await balancers.update(edited(service, annotations), nodes);
      expect(all("pools").map(({ members }) => members.length)).toEqual([2, 1]);
    },
  );

  it("takes only Nodes like the present ones while the selector cannot be read", async () => {
    const { balancers, servers, all } = await setUp({ servers: 3 });
    const nodes = servers.map((server, i) => nodeOf(server, { labels: { tier: i < 2 ? "edge" : "core" } }));
    const service = webService({ annotations: { "node-selector": "tier=edge" } });
    await balancers.ensure(service, nodes.slice(1));
    await balancers.update(edited(service, { "node-selector": "tier edge" }), nodes);
    expect(addressesOf(all("members"))).toEqual(addressesOf(servers.slice(0, 2)));
  });

  it.each([
    ["with", {}],
    ["without", { octaviaVersion: "2.4" }],
  ])("keeps the members' subnet and monitor port %s tags", async (_, options) => {
    const { fake, balancers, connect, nodes, all } = await setUp({ fake: options });
    const { subnetID } = addElsewhere(fake);
    const spec = { externalTrafficPolicy: "Local", healthCheckNodePort: 31999 };
    const service = webService({ annotations: { "member-subnet-id": subnetID }, spec });
    await balancers.ensure(service, nodes.slice(1));
    await (await connect()).loadBalancer.update(edited(service, { class: "gold" }), nodes);
    const member = { subnet_id: subnetID, monitor_port: 31999 };
    expect(all("members")).toMatchObject([member, member]);
  });

  it("opens a new node port and a new subnet to no more than the group allowed", async () => {
    const { fake, balancers, nodes, all } = await setUp(managed({ provider: "ovn" }));
    const service = webService({ spec: { loadBalancerSourceRanges: ["198.51.100.0/24"] } });
    await balancers.ensure(service, nodes);
    const spec = { ports: [{ port: 80, nodePort: 31000 }], loadBalancerSourceRanges: ["office"] };
    await balancers.update(edited(service, {}, { spec }), [...nodes, nodeOf(addElsewhere(fake))]);
    expect(rulesOf(all)).toEqual(["30080 198.51.100.0/24", "31000 198.51.100.0/24"]);
    expect(all("members").map(({ protocol_port }) => protocol_port)).toEqual([31000, 31000, 31000]);
  });

  it("opens a new Node's subnet on a port that the Service has dropped", async () => {
    const { fake, balancers, nodes, all } = await setUp(managed({ subnetID: undefined }));
    const service = webService();
    await balancers.ensure(service, nodes);
    await balancers.update(edited(service, {}, { ports: [81] }), [nodeOf(addElsewhere(fake))]);
    expect(rulesOf(all)).toEqual(["30080 10.0.0.0/16", "30080 192.0.2.0/24"]);
  });

  it("skips a Node that OVN could not filter, and adds the others", async () => {
    const { fake, balancers, nodes, servers, all } = await setUp({
      servers: 3,
      ...managed({ provider: "ovn" }),
    });
    const service = webService({ spec: { loadBalancerSourceRanges: ["198.51.100.0/24"] } });
    await balancers.ensure(service, nodes.slice(0, 1));
    fake.state.ports.get(servers[1].portIDs[0]).port_security_enabled = false;
    fake.advance(60_000);
    const { skipped } = await balancers.update(edited(service), nodes);
    expect(skipped).toMatchObject([{ code: "backend-unreachable", node: "node-1" }]);
    expect(addressesOf(all("members"))).toEqual(addressesOf([servers[0], servers[2]]));
  });

  it("publishes neither a PROXY mode nor an address that ensure has not got to", async () => {
    const { fake, balancers, nodes } = await setUp();
    const service = webService();
    const { status } = await balancers.ensure(service, nodes);
    expect((await balancers.update(edited(service, { "proxy-protocol": "v1" }), nodes)).status).toEqual(
      status,
    );
    fake.setQuota("floatingip", 1);
    const api = webService({ name: "api" });
    await expect(balancers.ensure(api, nodes)).rejects.toMatchObject({ code: "quota-exceeded" });
    expect(await balancers.update(api, nodes)).not.toHaveProperty("status");
  });
});

describe("one refused write", () => {
  it.each([400, 403])("of a port's group, with %i, stops no member", async (status) => {
    const { fake, balancers, nodes, all } = await setUp({ servers: 3, ...managed() });
    const service = webService();
    await balancers.ensure(service, nodes.slice(0, 1));
    fake.failNext({ method: "PUT", path: "/ports", status });
    const { skipped } = await balancers.update(service, nodes.slice(1));
    expect([skipped, all("members").length]).toMatchObject([[{ node: "node-1" }], 2]);
  });

  it("of one pool stops no other", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    const service = webService({ ports: [80, 81] });
    await balancers.ensure(service, nodes.slice(1));
    fake.failNext({ method: "POST", path: all("pools")[0].id, status: 400, times: 2 });
    const { skipped } = await balancers.update(service, nodes);
    expect([codesOf(skipped), all("pools").map(({ members }) => members.length)]).toEqual([
      ["rejected"],
      [1, 2],
    ]);
  });

  it.each([false, true])(
    "under a full quota lets a removal make room (serial calls: %s)",
    async (serialAPICalls) => {
      const { fake, balancers, nodes, servers, all } = await setUp({
        servers: 3,
        config: { loadBalancer: { serialAPICalls } },
      });
      const service = webService();
      await balancers.ensure(service, nodes.slice(0, 1));
      fake.setQuota("member", 1);
      const { skipped } = await balancers.update(service, nodes.slice(1));
      expect([skipped, all("members")]).toMatchObject([
        [{ code: "quota-exceeded", node: "node-2" }],
        [{ address: servers[1].address }],
      ]);
    },
  );
});

it("reads the node selector whatever other annotation is wrong", async () => {
  const { balancers } = await setUp();
  for (const source of [balancers, openstack]) {
    const selectorOf = (text) =>
      source.nodeSelectorOf(webService({ annotations: { "node-selector": text, "lb-method": "best" } }));
    expect([{ tier: "edge" }, {}].map(selectorOf("tier="))).toEqual([true, false]);
    expect(selectorOf("")).toBeUndefined();
    expect(() => selectorOf("a b")).toThrow(/label selector/);
  }
});
