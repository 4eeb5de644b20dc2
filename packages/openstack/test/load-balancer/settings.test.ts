import { openstack } from "@mooring/openstack";
import { describe, expect, it } from "vitest";
import { INTERNAL, PREFIX, webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf } from "../../../../test/support/objects.ts";
import { parseNameFilter, parseTagFilter } from "../../src/load-balancer/desired/floating-ips.ts";
import { setUp, UNUSED_ID } from "../setup.ts";
import { edited } from "./scenarios.ts";

const RANGES = { loadBalancerSourceRanges: ["192.0.2.0/24"] };
const withConfig = (loadBalancer, fake = {}) => setUp({ config: { loadBalancer }, fake });

describe("validation", () => {
  it("reports every bad value at once, with what it takes, before any request", async () => {
    const { fake, balancers, nodes } = await setUp();
    const error = await balancers
      .ensure(webService({ annotations: { [INTERNAL]: "yes", "connection-limit": "ten" } }), nodes)
      .catch((thrown) => thrown);
    expect([error.code, fake.requests]).toEqual(["invalid-service", []]);
    expect(error.message).toMatch(
      /internal-load-balancer is "yes", but takes true or false.*connection-limit is "ten", but takes a whole number/,
    );
  });

  it("warns of an unknown key with the nearest real one", () => {
    const { errors, warnings } = openstack.validateService(
      webService({ annotations: { "keep-floating-ip": "true", class: "any" } }),
    );
    expect([errors, warnings]).toMatchObject([
      [],
      [{ code: "unknown-annotation", hint: expect.stringContaining('"keep-floatingip"') }],
    ]);
  });

  it.each([
    [{ "proxy-protocol": "v2", "x-forwarded-for": "true" }, /both/],
    [{ "lb-method": "SOURCE_IP_PORT" }, /its provider does not have/],
    [{ class: "gold" }, /does not define/],
    [{ "floating-subnet": "~(" }, /regular expression/],
    [{ "node-selector": "a b" }, /label selector/],
    [{ "load-balancer-id": "../pools" }, /UUID/],
  ])("refuses %j", async (annotations, message) => {
    const { balancers, nodes, writes } = await setUp();
    await expect(balancers.ensure(webService({ annotations }), nodes)).rejects.toThrow(message);
    expect(writes()).toEqual([]);
  });
});

describe("source ranges", () => {
  it.each([
    ["OVN without managed groups", { provider: "ovn" }, {}, RANGES, "unsupported"],
    ["an old Octavia", {}, { octaviaVersion: "2.11" }, RANGES, "unsupported"],
    [
      "a balancer of the other family",
      {},
      {},
      { loadBalancerSourceRanges: ["2001:db8::/32"] },
      "invalid-service",
    ],
  ])("are an error on %s, and nothing is exposed", async (_, config, fake, spec, code) => {
    const { balancers, nodes, writes } = await withConfig(config, fake);
    await expect(balancers.ensure(webService({ spec }), nodes)).rejects.toMatchObject({ code });
    expect(writes()).toEqual([]);
  });

  it("are not dropped when Octavia's version cannot be read", async () => {
    const { fake, connect, nodes, all } = await setUp();
    fake.failNext({ path: /load-?balancer\/?$|octavia\/?$/, times: 8 });
    const { loadBalancer } = await connect();
    await loadBalancer.ensure(webService({ spec: RANGES }), nodes);
    expect(all("listeners")).toMatchObject([{ allowed_cidrs: ["192.0.2.0/24"] }]);
  });

  it("come from the generic annotation too", async () => {
    const { balancers, nodes, all } = await setUp();
    await balancers.ensure(
      webService({
        annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": "10.1.0.0/16, 10.2.0.0/16" },
      }),
      nodes,
    );
    expect(all("listeners")[0].allowed_cidrs).toEqual(["10.1.0.0/16", "10.2.0.0/16"]);
  });
});

describe("OVN", () => {
  it("gets its own algorithm, plain monitors, and source ranges in the group", async () => {
    const { balancers, nodes, all } = await withConfig({ provider: "ovn", manageSecurityGroups: true });
    const service = webService({
      spec: { ...RANGES, externalTrafficPolicy: "Local", healthCheckNodePort: 31999 },
    });
    await balancers.ensure(service, nodes);
    expect([all("pools"), all("healthMonitors")]).toMatchObject([
      [{ lb_algorithm: "SOURCE_IP_PORT" }],
      [{ type: "TCP" }],
    ]);
    const group = all("securityGroups").find(({ name }) => name.startsWith("lb-sg-"));
    expect(group.security_group_rules).toContainEqual(
      expect.objectContaining({ port_range_min: 30080, remote_ip_prefix: "192.0.2.0/24" }),
    );
    expect(group.security_group_rules.map(({ remote_ip_prefix }) => remote_ip_prefix)).not.toContain(
      "0.0.0.0/0",
    );
    expect((await balancers.plan(service, nodes)).changes).toEqual([]);
  });

  it.each(["proxy-protocol", "x-forwarded-for", "default-tls-container-ref"])("refuses %s", async (name) => {
    const { balancers, nodes } = await withConfig({ provider: "ovn" });
    await expect(
      balancers.ensure(webService({ annotations: { [name]: "true" } }), nodes),
    ).rejects.toMatchObject({ code: "unsupported" });
  });
});

describe("TLS", () => {
  const TLS = "default-tls-container-ref";

  it("is turned on, changed and turned off", async () => {
    const { fake, balancers, nodes, all } = await withConfig(
      {},
      { services: ["compute", "network", "load-balancer", "key-manager"] },
    );
    const service = webService({ ports: [443, "443/UDP"] });
    const listeners = async (annotations) => {
      await balancers.ensure(edited(service, annotations, { ports: [443, "443/UDP"] }), nodes);
      return all("listeners")
        .map((listener) => [listener.protocol, listener.default_tls_container_ref])
        .sort();
    };
    await listeners({});
    for (const reference of [fake.addSecret(), fake.addSecret()]) {
      expect(await listeners({ [TLS]: reference })).toEqual([
        ["TERMINATED_HTTPS", reference],
        ["UDP", null],
      ]);
    }
    await expect(listeners({ [TLS]: `https://elsewhere.invalid/v1/secrets/${UNUSED_ID}` })).rejects.toThrow(
      /Barbican does not have/,
    );
    expect(await listeners({})).toEqual([
      ["TCP", null],
      ["UDP", null],
    ]);
  });

  it("needs no key manager with an external store, and a Service can cancel the default", async () => {
    const { balancers, connect, nodes, all } = await withConfig({ defaultTLSContainerRef: "vault:web" });
    const service = webService();
    await expect(balancers.ensure(service, nodes)).rejects.toThrow(/no key manager/);
    const { loadBalancer } = await connect({
      config: { loadBalancer: { defaultTLSContainerRef: "vault:web", containerStore: "external" } },
    });
    await loadBalancer.ensure(service, nodes);
    expect(all("listeners")).toMatchObject([{ default_tls_container_ref: "vault:web" }]);
    await loadBalancer.ensure(edited(service, { [TLS]: "" }), nodes);
    expect(all("listeners")).toMatchObject([{ protocol: "TCP" }]);
  });
});

describe("placement", () => {
  it("takes the first Node's subnet and the first external network when nothing is set", async () => {
    const { fake, balancers, nodes, all } = await withConfig({
      subnetID: undefined,
      floatingNetworkID: undefined,
    });
    await balancers.ensure(webService(), nodes);
    expect([all("loadBalancers"), all("floatingIPs")]).toMatchObject([
      [{ vip_subnet_id: fake.ids.subnet }],
      [{ floating_network_id: fake.ids.externalNetwork }],
    ]);
  });

  it("lets a class beat the annotation for an external Service, and not for an internal one", async () => {
    const { fake, connect, nodes, all } = await setUp();
    const other = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] });
    const { loadBalancer } = await connect({
      config: { loadBalancer: { subnetID: undefined, classes: { edge: { subnetID: fake.ids.subnet } } } },
    });
    const annotations = { class: "edge", "subnet-id": other.subnetIDs[0] };
    await loadBalancer.ensure(webService({ annotations }), nodes);
    await loadBalancer.ensure(
      webService({ name: "inner", annotations: { ...annotations, [INTERNAL]: "true" } }),
      nodes,
    );
    await loadBalancer.ensure(
      webService({ name: "net", annotations: { "network-id": other.id, [INTERNAL]: "true" } }),
      nodes,
    );
    expect(all("loadBalancers").map(({ vip_subnet_id }) => vip_subnet_id)).toEqual([
      fake.ids.subnet,
      other.subnetIDs[0],
      other.subnetIDs[0],
    ]);
  });

  it("sets flavor and zone at creation, and reports each change that needs a new balancer", async () => {
    const { balancers, nodes, all } = await setUp();
    const service = webService({ annotations: { "flavor-id": UNUSED_ID, "availability-zone": "az-a" } });
    await balancers.ensure(service, nodes);
    expect(all("loadBalancers")).toMatchObject([{ flavor_id: UNUSED_ID, availability_zone: "az-a" }]);
    for (const name of ["flavor-id", "availability-zone", "subnet-id", "port-id", "floating-network-id"]) {
      expect(await balancers.ensure(edited(service, { [name]: "other" }), nodes)).toMatchObject({
        changes: [],
        warnings: [{ code: "needs-new-balancer" }],
      });
    }
    expect(await balancers.ensure(edited(service), nodes)).toMatchObject({ changes: [], warnings: [] });
  });

  it("makes no internal balancer on a port that has a floating IP", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    const { portIDs } = fake.addServer({ name: "exposed", ports: [{ floatingIP: "203.0.113.99" }] });
    const service = webService({ annotations: { "port-id": portIDs[0], [INTERNAL]: "true" } });
    await expect(balancers.ensure(service, nodes)).rejects.toThrow(
      /its port has the floating IP 203.0.113.99/,
    );
    expect(all("loadBalancers")).toEqual([]);
  });

  it("forces internal with internal-lb, and says so", async () => {
    const { balancers, nodes, all } = await withConfig({ internal: true });
    const { warnings } = await balancers.ensure(webService({ annotations: { [INTERNAL]: "false" } }), nodes);
    expect([codesOf(warnings), all("floatingIPs")]).toEqual([["ignored-setting"], []]);
  });

  it("publishes a host name under PROXY when told to", async () => {
    const { balancers, nodes } = await withConfig({
      enableIngressHostname: true,
      ingressHostnameSuffix: "sslip.example",
    });
    const { status, annotations } = await balancers.ensure(
      webService({ annotations: { "proxy-protocol": "true" } }),
      nodes,
    );
    expect(status.ingress).toEqual([
      { hostname: `${annotations[`${PREFIX}load-balancer-address`]}.sslip.example` },
    ]);
  });

  it("refuses a loadBalancerIP that is in use before it makes a balancer", async () => {
    const { balancers, nodes, all } = await setUp();
    const { status } = await balancers.ensure(webService(), nodes);
    await expect(
      balancers.ensure(webService({ name: "api", spec: { loadBalancerIP: status.ingress[0].ip } }), nodes),
    ).rejects.toThrow(/is attached to the port/);
    expect(all("loadBalancers")).toHaveLength(1);
  });
});

describe("floating subnets", () => {
  it.each([
    [{ "floating-subnet": "pub*" }, true],
    [{ "floating-subnet-tags": "&blue,green" }, true],
    [{ "floating-subnet": "pub*", "floating-subnet-tags": "!blue" }, false],
  ])("are chosen by %j", async (annotations, matches) => {
    const { fake, balancers, nodes, writes } = await setUp();
    for (const subnet of fake.state.subnets.values()) subnet.name = "another";
    Object.assign(fake.state.subnets.get(fake.ids.externalSubnet), {
      name: "public-1",
      tags: ["blue", "green"],
    });
    const outcome = await balancers.ensure(webService({ annotations }), nodes).then(
      () => writes().at(-1).body.floatingip.subnet_id,
      ({ code }) => code,
    );
    expect(outcome).toBe(matches ? fake.ids.externalSubnet : "invalid-service");
  });

  it.each([
    ["ext-?", "ext-1", true],
    ["ext.1", "ext-1", false],
    ["ext", "ext-1", false],
    ["!ext-*", "ext-1", false],
    ["~a|ext-\\d", "ext-1", true],
    ["!~a|ext", "ext-1", true],
    ["~(a+)+b", "a".repeat(60), false],
  ])("match the name pattern %s against %s", (pattern, name, matches) => {
    expect(parseNameFilter(pattern)({ name })).toBe(matches);
  });

  it("negate a tag filter exactly", () => {
    expect(["a,b", "!a,b", "&a,b", "!&a,b"].map((text) => parseTagFilter(text)({ tags: ["a"] }))).toEqual([
      true,
      false,
      false,
      true,
    ]);
  });
});

describe("an old Octavia", () => {
  it("without tags carries the mark in the description, and warns of what it lacks", async () => {
    const { balancers, nodes, all } = await withConfig({}, { octaviaVersion: "2.0" });
    const service = webService({ annotations: { "flavor-id": "big", "timeout-client-data": "1" } });
    expect(codesOf((await balancers.ensure(service, nodes)).warnings)).toEqual([
      "ignored-setting",
      "ignored-setting",
    ]);
    expect(all("loadBalancers")[0].description).toContain(
      `mooring:cluster-1:default:web:${service.metadata.uid}`,
    );
    expect((await balancers.plan(service, nodes)).changes).toEqual([]);
    await balancers.delete(service);
    expect(all("loadBalancers")).toEqual([]);
  });

  it.each([
    ["2.15", "UDP-CONNECT"],
    ["2.16", "HTTP"],
  ])("%s monitors UDP under Local with %s", async (octaviaVersion, type) => {
    const { balancers, nodes, all } = await withConfig({}, { octaviaVersion });
    await balancers.ensure(
      webService({ ports: ["53/UDP"], spec: { externalTrafficPolicy: "Local", healthCheckNodePort: 31999 } }),
      nodes,
    );
    expect(all("healthMonitors")).toMatchObject([{ type }]);
  });
});
