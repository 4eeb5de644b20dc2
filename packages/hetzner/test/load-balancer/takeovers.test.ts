import { describe, expect, it } from "vitest";
import { buildAsGo, codesOf, nodeOf, startCluster, UID, web } from "../support/cluster.ts";

const ID = "load-balancer.hetzner.cloud/id";
const LOCAL = { spec: { externalTrafficPolicy: "Local", healthCheckNodePort: 32_000 } };

const exceptLabels = ({ labels, ...rest }) => structuredClone(rest);
const port80 = (changes) => ["update_service", { listen_port: 80, ...changes }];

it("a takeover's changes are marks", async () => {
  const cluster = await startCluster();
  await buildAsGo(cluster);
  expect((await cluster.ensure(web())).changes).toMatchObject([{ impact: "mark" }]);
});

describe("what differs on a Go balancer", () => {
  it.each([
    ["the algorithm", web(), ["change_algorithm", { type: "least_connections" }]],
    ["PROXY", web(), port80({ proxyprotocol: true })],
    ["the protocol", web(), port80({ protocol: "http" })],
    [
      "sticky sessions",
      web({ protocol: "http" }),
      port80({ protocol: "http", http: { sticky_sessions: true } }),
    ],
    ["the probe's timing", web(), port80({ health_check: { interval: 5, timeout: 3 } })],
    ["the probe", web(), port80({ health_check: { protocol: "http", port: 8080, http: { path: "/up" } } })],
    ["an extra port", web(), ["add_service", { protocol: "tcp", listen_port: 22, destination_port: 22 }]],
    ["a raised type", web({ type: "lb11" }), ["change_type", { load_balancer_type: "lb21" }]],
    ["no network", web(), ["detach_from_network", { network: 5_000_000_001 }]],
    ["the name", web({ name: "shop" })],
    ["a PTR record", web({ "ipv4-rdns": "shop.example" })],
    ["the private address", web({ "private-ipv4": "10.0.5.5" })],
    ["private targets", web({ "use-private-ip": "True" })],
    ["the public interface", web({ "use-private-ip": "true", "disable-public-network": "true" })],
    ["externalTrafficPolicy", web({}, LOCAL)],
    [
      "a probe that Go left unused",
      web({ protocol: "http", "health-check-http-path": "/up" }),
      port80({ protocol: "http" }),
    ],
    [
      "a certificate",
      web({
        protocol: "https",
        "certificate-type": "Managed",
        "http-managed-certificate-domains": "a.example",
      }),
    ],
  ])("is held, also after a restart, until the operator allows it: %s", async (_, service, byHand = []) => {
    const cluster = await startCluster();
    const { act, ensure, connect, nodes, balancer, writesOf } = cluster;
    await buildAsGo(cluster);
    if (byHand.length > 0) await act(...byHand);
    const before = exceptLabels(balancer());
    expect(await writesOf(() => ensure(service))).toEqual(["PUT /load_balancers/N"]);
    const { changes, warnings } = await ensure(service, nodes, await connect());
    expect([changes, new Set(codesOf(warnings))]).toEqual([[], new Set(["change-held"])]);
    expect(exceptLabels(balancer())).toEqual(before);

    expect((await ensure(service, nodes, await connect({ applyHeld: ["*"] }))).warnings).toEqual([]);
    expect(exceptLabels(balancer())).not.toEqual(before);
    expect(balancer().labels).not.toHaveProperty(["mooring.held.1"]);
  });

  const redirect = { protocol: "https", "http-certificates": "bought", "http-redirect-http": "true" };
  it.each([
    ["a place", web({}, { ports: [1, 2, 3, 4, 5] }), [80, 1, 2, 3, 4], ["port-waiting"]],
    ["port 80", web(redirect, { ports: [443] }), [80, 443], []],
  ])(
    "does not stop the takeover if a new port needs %s that a held one has",
    async (_, service, served, skips) => {
      const cluster = await startCluster();
      cluster.fake.addCertificate({ name: "bought" });
      await buildAsGo(cluster);
      expect([codesOf((await cluster.ensure(service)).skipped), cluster.ports()]).toEqual([skips, served]);
      await cluster.ensure(service, cluster.nodes, await cluster.connect({ applyHeld: ["*"] }));
      expect(cluster.ports()).toEqual(service.spec.ports.map(({ port }) => port));
    },
  );

  async function adopted(service = web()) {
    const cluster = await startCluster({ robot: true });
    await buildAsGo(cluster, { service: { proxyprotocol: true } });
    await cluster.act("change_algorithm", { type: "least_connections" });
    await cluster.ensure(service);
    const settings = () => [cluster.balancer().algorithm.type, cluster.balancer().services[0].proxyprotocol];
    return { ...cluster, settings };
  }

  it("is applied when its own setting is edited, if only in spelling, and the rest stays held", async () => {
    const { ensure, settings } = await adopted(web({ "uses-proxyprotocol": "False" }));
    expect(settings()).toEqual(["least_connections", true]);
    const { warnings } = await ensure(web({ "uses-proxyprotocol": "false" }));
    expect(settings()).toEqual(["least_connections", false]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("algorithm-type") }]);
  });

  it("is no longer held once the Service says the same", async () => {
    const { ensure, settings } = await adopted();
    const { warnings } = await ensure(
      web({ "uses-proxyprotocol": "true", "algorithm-type": "least_connections" }),
    );
    expect([warnings, settings()]).toEqual([[], ["least_connections", true]]);
    await ensure();
    expect(settings()).toEqual(["round_robin", false]);
  });

  it("outlasts new Nodes, ports, node ports and other settings", async () => {
    const { ensure, nodes, join, balancer, settings, targets } = await adopted();
    const ports = [80, 81].map((port) => ({ port, nodePort: 31_000 + port }));
    const { status } = await ensure(web({ "health-check-retries": "5" }, { spec: { ports } }), [
      ...nodes,
      join("new"),
    ]);
    expect([settings(), targets().length, status.ingress[0].ipMode]).toEqual([
      ["least_connections", true],
      3,
      "Proxy",
    ]);
    expect(balancer().services).toMatchObject(
      ports.map(({ nodePort }) => ({
        destination_port: nodePort,
        health_check: { port: nodePort, retries: 5 },
      })),
    );
  });

  it("includes an ip target that is no Node's, but not one whose Node leaves later", async () => {
    const cluster = await startCluster({ size: 1, robot: true });
    const { fake, cloud, act, ensure, nodes, servers, targets } = cluster;
    const [metal, other] = ["metal", "other"].map((name) => fake.robot.addServer({ name }));
    await buildAsGo(cluster);
    for (const { ipv4 } of [metal, other]) await act("add_target", { type: "ip", ip: { ip: ipv4 } });
    expect(codesOf((await ensure(web(), [...nodes, nodeOf(metal)])).warnings)).toEqual(["change-held"]);
    await cloud.loadBalancer.update(web(), nodes);
    await ensure();
    expect(targets()).toEqual([servers[0].id, other.ipv4]);
  });

  it("includes a network that Mooring was not told of, and a default from a variable", async () => {
    const env = { HCLOUD_NETWORK: undefined, HCLOUD_LOAD_BALANCERS_HEALTH_CHECK_RETRIES: "5" };
    const cluster = await startCluster({ env });
    const before = await buildAsGo(cluster);
    expect(codesOf((await cluster.ensure()).warnings)).toEqual(["change-held", "change-held"]);
    expect(exceptLabels(cluster.balancer())).toEqual(exceptLabels(before));
  });

  it("includes a managed certificate whose domains Go never updated", async () => {
    const cluster = await startCluster();
    const { certificate } = await cluster.api("POST", "/certificates", {
      name: `ccm-managed-certificate-${UID}`,
      type: "managed",
      domain_names: ["old.example"],
      labels: { "hcloud-ccm/service-uid": UID },
    });
    await buildAsGo(cluster, { service: { protocol: "https", http: { certificates: [certificate.id] } } });
    const managed = (domains) =>
      web({ protocol: "https", "certificate-type": "managed", "http-managed-certificate-domains": domains });
    expect(codesOf((await cluster.ensure(managed("new.example"))).warnings)).toEqual(["change-held"]);
    expect(cluster.certificates()).toMatchObject([{ domain_names: ["old.example"] }]);
    await cluster.ensure(managed("newer.example"));
    expect(cluster.certificates()).toMatchObject([{ domain_names: ["newer.example"] }]);
  });
});

describe("the id annotation", () => {
  it("is written, and taken off with the balancer", async () => {
    const { cloud, ensure, balancer } = await startCluster();
    expect((await ensure()).annotations).toEqual({ [ID]: String(balancer().id) });
    expect((await cloud.loadBalancer.delete(web())).annotations).toEqual({ [ID]: null });
  });

  it.each(["", "dead"])("makes no second balancer beside an unmarked one (Go's label: %j)", async (uid) => {
    const cluster = await startCluster();
    const { id } = await buildAsGo(cluster, { name: "by-hand", uid });
    const service = web({ id: String(id) });
    await expect(cluster.ensure(service)).rejects.toMatchObject({
      code: "not-owned",
      hint: expect.stringContaining('adopt: ["default/web"]'),
    });
    await cluster.ensure(service, cluster.nodes, await cluster.connect({ adopt: ["default/web"] }));
    expect(cluster.balancer().labels["mooring.uid"]).toBe(UID);
  });

  it("that was copied from another Service is warned of, and takes nothing", async () => {
    const { ensure, connect, nodes, balancer, balancers } = await startCluster();
    await ensure();
    const first = structuredClone(balancer());
    const copy = web({ id: String(first.id) }, { name: "blog", uid: "blog-uid" });
    const { warnings, annotations } = await ensure(copy, nodes, await connect({ adopt: ["default/blog"] }));
    expect(warnings).toMatchObject([
      { code: "ignored-setting", hint: expect.stringContaining("default/web") },
    ]);
    expect(balancers()).toMatchObject([first, { id: Number(annotations[ID]) }]);
  });

  it("is replaced if its balancer is gone", async () => {
    const { ensure, balancer } = await startCluster();
    expect(await ensure(web({ id: "4711" }))).toMatchObject({ annotations: { [ID]: String(balancer().id) } });
  });
});
