import { hetzner } from "@mooring/hetzner";
import { describe, expect, it } from "vitest";
import { ANNOTATIONS } from "../../src/load-balancer/annotations.ts";
import { codesOf, DEFAULT_NAME, PREFIX, startCluster, web } from "../support/cluster.ts";

const HTTP = { protocol: "http" };
const HTTPS = { protocol: "https", "http-certificates": "one" };
const MANAGED = {
  protocol: "https",
  "certificate-type": "managed",
  "http-managed-certificate-domains": "example.com",
};
const PROBE = { "health-check-protocol": "http" };

const http = (field) => (seen) => seen.service.http[field];
const check = (field) => (seen) => seen.service.health_check[field];
const probe = (field) => (seen) => seen.service.health_check.http[field];
const ips = ({ status }) => status.ingress.map(({ ip, hostname }) => ip ?? hostname).join(" ");
const privateIP = ({ balancer }) => balancer.private_net[0].ip;
const served = (field) => (seen) => seen.served.map((certificate) => certificate[field]).join(" ");
const flag = { true: true, false: false };

/**
 * For each annotation: what it needs beside it, where its effect shows, the effect of two values, and
 * what holds once it is removed. `variable` is the suffix of its HCLOUD_LOAD_BALANCERS_ default.
 */
const CASES = {
  name: {
    read: (seen) => seen.balancer.name,
    values: { one: "one", "two words": "two words" },
    removed: DEFAULT_NAME,
  },
  type: {
    variable: "TYPE",
    read: (seen) => seen.balancer.load_balancer_type.name,
    values: { lb31: "lb31", LB21: "lb21" },
    removed: "lb11",
  },
  location: {
    variable: "LOCATION",
    read: (seen) => [seen.balancer.location.name, ...seen.warnings],
    values: { hel1: ["hel1"], nbg1: ["hel1", "needs-new-balancer"] },
    removed: ["hel1"],
  },
  "network-zone": {
    variable: "NETWORK_ZONE",
    env: { HCLOUD_NETWORK: undefined },
    read: (seen) => [seen.balancer.location.name, ...seen.warnings],
    values: { "us-east": ["ash"], "us-west": ["ash", "needs-new-balancer"] },
    removed: ["ash"],
  },
  "algorithm-type": {
    variable: "ALGORITHM_TYPE",
    read: (seen) => seen.balancer.algorithm.type,
    values: { Least_Connections: "least_connections", round_robin: "round_robin" },
    removed: "round_robin",
  },
  hostname: {
    read: ips,
    values: { "a.example": "a.example", "b.example": "b.example" },
    removed: "198.19.0.1 2001:db8:2:1::1 10.0.0.4",
  },
  "ipv6-disabled": {
    variable: "DISABLE_IPV6",
    read: (seen) => !ips(seen).includes("2001:"),
    values: flag,
    removed: false,
  },
  "disable-private-ingress": {
    variable: "DISABLE_PRIVATE_INGRESS",
    read: (seen) => !ips(seen).includes("10.0.0.4"),
    values: flag,
    removed: false,
  },
  "disable-public-network": {
    variable: "DISABLE_PUBLIC_NETWORK",
    with: { "use-private-ip": "true" },
    read: (seen) => [seen.balancer.public_net.enabled, seen.status.ingress.length],
    values: { true: [false, 1], false: [true, 3] },
    removed: [true, 3],
  },
  "use-private-ip": {
    variable: "USE_PRIVATE_IP",
    read: (seen) => seen.balancer.targets.map((target) => target.use_private_ip),
    values: { true: [true, true], false: [false, false] },
    removed: [false, false],
  },
  // Without these two any address will do, so the balancer keeps the one that it has.
  "private-ipv4": {
    with: { "use-private-ip": "true" },
    read: (seen) => [privateIP(seen), seen.balancer.targets.length],
    values: { "10.0.7.7": ["10.0.7.7", 2], "10.0.8.8": ["10.0.8.8", 2] },
    removed: ["10.0.7.7", 2],
  },
  "private-subnet-ip-range": {
    variable: "PRIVATE_SUBNET_IP_RANGE",
    read: privateIP,
    values: { "10.2.0.0/24": "10.2.0.1", "10.0.0.0/16": "10.0.0.4" },
    removed: "10.2.0.1",
  },
  "node-selector": {
    read: (seen) => seen.targetNames.toSorted(),
    values: { "tier=edge": ["worker-1"], "tier notin (edge)": ["worker-2"] },
    removed: ["worker-1", "worker-2"],
  },
  "ipv4-rdns": {
    read: (seen) => seen.balancer.public_net.ipv4.dns_ptr,
    values: { "a.example": "a.example", "b.example": "b.example" },
    removed: "static.1.0.19.198.clients.your-server.example",
  },
  "ipv6-rdns": {
    read: (seen) => seen.balancer.public_net.ipv6.dns_ptr,
    values: { "a.example": "a.example", "b.example": "b.example" },
    removed: null,
  },
  protocol: {
    with: { "http-certificates": "one" },
    read: (seen) => [seen.service.protocol, seen.served.length],
    values: { HTTPS: ["https", 1], http: ["http", 0] },
    removed: ["tcp", 0],
  },
  "uses-proxyprotocol": {
    variable: "USES_PROXYPROTOCOL",
    read: (seen) => [seen.service.proxyprotocol, seen.status.ingress[0].ipMode],
    values: { true: [true, "Proxy"], false: [false, "VIP"] },
    removed: [false, "VIP"],
  },
  "http-sticky-sessions": { with: HTTP, read: http("sticky_sessions"), values: flag, removed: false },
  "http-cookie-name": {
    with: HTTP,
    read: http("cookie_name"),
    values: { a: "a", b: "b" },
    removed: "HCLBSTICKY",
  },
  "http-cookie-lifetime": {
    with: HTTP,
    read: http("cookie_lifetime"),
    values: { 600: 600, "1h": 3600 },
    removed: 300,
  },
  "http-timeout-idle": { with: HTTP, read: http("timeout_idle"), values: { 30: 30, "2m": 120 }, removed: 50 },
  "http-redirect-http": { with: HTTPS, read: http("redirect_http"), values: flag, removed: false },
  "certificate-type": {
    with: { ...HTTPS, "http-managed-certificate-domains": "example.com" },
    read: served("type"),
    values: { managed: "managed", uploaded: "uploaded" },
    removed: "uploaded",
  },
  "http-certificates": {
    with: { protocol: "https" },
    read: served("name"),
    values: { "one, two": "one two", two: "two" },
    removed: "invalid-service",
  },
  "http-managed-certificate-name": {
    with: MANAGED,
    read: served("name"),
    values: { a: "a", b: "b" },
    removed: `ccm-managed-certificate-${web().metadata.uid}`,
  },
  "http-managed-certificate-domains": {
    with: { protocol: "https", "certificate-type": "managed" },
    read: served("domain_names"),
    values: { "b.example,*.a.example": "*.a.example,b.example", "c.example": "c.example" },
    removed: "invalid-service",
  },
  "http-managed-certificate-acme-staging": {
    with: MANAGED,
    read: (seen) => seen.served[0].labels["HC-Use-Staging-CA"] === "true",
    values: flag,
    removed: false,
  },
  "health-check-protocol": {
    read: ({ service: { health_check } }) => [health_check.protocol, health_check.http?.tls],
    values: { https: ["http", true], http: ["http", false] },
    removed: ["tcp", undefined],
  },
  "health-check-port": { read: check("port"), values: { 8080: 8080, 9090: 9090 }, removed: 30_443 },
  "health-check-interval": {
    variable: "HEALTH_CHECK_INTERVAL",
    read: check("interval"),
    values: { 20: 20, "1m": 60 },
    removed: 15,
  },
  "health-check-timeout": {
    variable: "HEALTH_CHECK_TIMEOUT",
    read: check("timeout"),
    values: { 5: 5, "2500ms": 2 },
    removed: 10,
  },
  "health-check-retries": {
    variable: "HEALTH_CHECK_RETRIES",
    read: check("retries"),
    values: { 1: 1, 5: 5 },
    removed: 3,
  },
  "health-check-http-domain": {
    with: PROBE,
    read: probe("domain"),
    values: { "a.example": "a.example", "b.example": "b.example" },
    removed: null,
  },
  "health-check-http-path": {
    with: PROBE,
    read: probe("path"),
    values: { "/a": "/a", "/b?c=d": "/b?c=d" },
    removed: "/",
  },
  "health-check-http-validate-certificate": { with: PROBE, read: probe("tls"), values: flag, removed: false },
  "http-status-codes": {
    with: PROBE,
    read: probe("status_codes"),
    values: { 200: ["200"], "204, 4??": ["204", "4??"] },
    removed: ["2??", "3??"],
  },
};

/** Gives a function that ensures the Service with some annotations, and reads the effect. */
async function start({ with: needed = {}, env = {}, read }, variables = {}) {
  const cluster = await startCluster({ env: { ...env, ...variables } });
  const { fake, servers, nodes, network } = cluster;
  for (const name of ["one", "two"]) fake.addCertificate({ name });
  network.subnets.push({ ...network.subnets[0], ip_range: "10.2.0.0/24" });
  nodes[0].metadata.labels = { tier: "edge" };
  return async (annotations) => {
    const { status, warnings } = await cluster.ensure(web({ ...needed, ...annotations }, { ports: [443] }));
    const balancer = cluster.balancer();
    const [service] = balancer.services;
    return read({
      status,
      warnings: codesOf(warnings),
      balancer,
      service,
      served: service.http?.certificates.map((id) => fake.state.certificates.get(id)) ?? [],
      targetNames: cluster.targets().map((id) => servers.find((server) => server.id === id).name),
    });
  };
}

describe("each annotation", () => {
  it("has a case here", () => {
    expect(Object.keys(CASES)).toEqual(Object.keys(ANNOTATIONS.rows));
    expect(Object.keys(CASES)).toHaveLength(36);
  });

  it.each(Object.entries(CASES))("can be set, changed and removed: %s", async (name, row) => {
    const effectOf = await start(row);
    const [first, second] = Object.entries(row.values);
    for (const [value, effect] of [first, second, first]) {
      expect(await effectOf({ [name]: value })).toEqual(effect);
    }
    expect(await effectOf({}).catch((error) => error.code ?? error)).toEqual(row.removed);
  });

  it.each(Object.entries(CASES).filter(([, { variable }]) => variable))(
    "beats its variable, which holds without it: %s",
    async (name, row) => {
      const [[byDefault, defaultEffect], [value, effect]] = Object.entries(row.values);
      const effectOf = await start(row, { [`HCLOUD_LOAD_BALANCERS_${row.variable}`]: byDefault });
      expect(await effectOf({})).toEqual(defaultEffect);
      expect(await effectOf({ [name]: value })).toEqual(effect);
      expect(await effectOf({})).toEqual(defaultEffect);
    },
  );

  it.each(Object.entries(ANNOTATIONS.rows))("is named in the error for a bad value: %s", (name, { type }) => {
    const { errors } = hetzner.validateService(web({ [name]: "a b\n=(" }));
    expect(errors).toMatchObject([
      { code: "invalid-service", message: expect.stringContaining(PREFIX + name) },
    ]);
    expect(errors[0].message).toContain(type.accepts);
  });
});

describe("before the first write", () => {
  it.each([
    [{ type: "lb12" }, {}, /lb12.*does not exist/],
    [{ location: "fsn2" }, {}, /fsn2.*does not exist/],
    [{ "network-zone": "europe" }, {}, /europe.*does not exist/],
    [{ "health-check-retries": "9", protocol: "udp" }, {}, /protocol is .*health-check-retries is/],
    [{ "disable-public-network": "true" }, {}, /reaches its targets through it/],
    [{ "private-ipv4": "10.9.0.1" }, {}, /has no subnet/],
    [{ "private-subnet-ip-range": "10.0.1.0/24" }, {}, /has no subnet/],
    [{ "private-ipv4": "10.0.0.2" }, {}, /which the server worker-1 has/],
    [{ ...HTTPS, "http-certificates": "missing" }, {}, /project does not have/],
    [{ ...HTTPS, "http-redirect-http": "true" }, { ports: [80, 443] }, /redirects port 80/],
    [{}, { ports: [1, 2, 3, 4, 5, 6] }, /needs 6 ports/],
    [{}, { ports: ["53/UDP"] }, /no TCP port/],
    [{}, { spec: { ports: [{ port: 80 }] } }, /no nodePort/],
    [{}, { spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } }, /cannot enforce/],
    [{ "service.beta.kubernetes.io/load-balancer-source-ranges": "192.0.2.0/24" }, {}, /cannot enforce/],
  ])("a Service with %j and %j is refused", async (annotations, more, message) => {
    const { ensure, writesOf } = await startCluster();
    expect(await writesOf(() => expect(ensure(web(annotations, more))).rejects.toThrow(message))).toEqual([]);
  });

  it("private targets are refused without a network", async () => {
    const { ensure } = await startCluster({ env: { HCLOUD_NETWORK: undefined } });
    await expect(ensure(web({ "use-private-ip": "true" }))).rejects.toThrow(/no network is configured/);
  });

  it("a live balancer keeps its address when the new one cannot be had", async () => {
    const { ensure, balancer } = await startCluster();
    await ensure(web({ "private-ipv4": "10.0.7.7" }));
    await expect(ensure(web({ "private-ipv4": "10.0.0.2" }))).rejects.toMatchObject({
      code: "invalid-service",
    });
    expect(balancer().private_net).toMatchObject([{ ip: "10.0.7.7" }]);
  });
});

describe("a warning", () => {
  it("names the annotation that was meant, and spares those that Go declares", () => {
    expect(hetzner.validateService(web({ locaton: "fsn1", id: "1" })).warnings).toMatchObject([
      { code: "unknown-annotation", hint: expect.stringContaining("location") },
    ]);
  });

  it.each([
    [{ "http-cookie-name": "a" }, {}],
    [{ "health-check-http-path": "/up" }, {}],
    [{ ...MANAGED, "http-certificates": "one" }, {}],
    [{ location: "fsn1", "network-zone": "us-east" }, {}],
    [{}, { loadBalancerIP: "192.0.2.1" }],
    [{}, { sessionAffinity: "ClientIP" }],
    [{ "use-private-ip": "true" }, { ipFamilies: ["IPv6"] }],
  ])("says that part of %j and %j has no effect", (annotations, spec) => {
    expect(codesOf(hetzner.validateService(web(annotations, { spec })).warnings)).toEqual([
      "ignored-setting",
    ]);
  });
});

it("an empty location cancels the variable", async () => {
  const { ensure, balancer } = await startCluster({ env: { HCLOUD_LOAD_BALANCERS_LOCATION: "hel1" } });
  await ensure(web({ location: "", "network-zone": "eu-central" }));
  expect(balancer().location.name).toBe("fsn1");
});
