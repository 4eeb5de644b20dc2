import { randomUUID } from "node:crypto";
import { buildNode, buildService } from "@mooring/core/testing";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";
import { describe, expect, it } from "vitest";
import { scratchFile } from "../../../test/support/scratch.ts";
import { check, outline, pod, TAINT } from "./support.ts";
import { flat, HZ, JUST_NOW, OS, openWorld } from "./world.ts";

const each = (map, change) => [...map.values()].map(change);
const MONITORED = { annotations: { [`${OS}enable-health-monitor`]: "true" } };

describe.each(["openstack", "hcloud"])("on %s", (cloud) => {
  it("backends that fail their probes are a warning, and an error once all do", async () => {
    const world = await openWorld(cloud);
    await world.serve(MONITORED);
    expect(outline(await world.look())).toEqual([]);
    world.fake.setHealthy(world.servers[0].id, false);
    expect(outline(await world.look())).toEqual(["warning backends-unhealthy"]);
    world.fake.setHealthy(world.servers[1].id, false);
    expect(outline(await world.look())).toEqual(["error backends-unhealthy"]);
  });

  it("under the policy Local, one healthy backend is enough", async () => {
    const world = await openWorld(cloud);
    await world.serve({}, { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 });
    world.fake.setHealthy(world.servers[0].id, false);
    expect(outline(await world.look())).toEqual([]);
  });

  it("an edit is an error, unless the controller has just begun on it", async () => {
    const world = await openWorld(cloud);
    (await world.serve()).spec.ports[0].nodePort = 31999;
    const report = await world.look();
    expect(outline(report)).toEqual(["error balancer-not-serving"]);
    expect(report.findings[0].message).toContain("node port 30000 in place of 31999");
    const involvedObject = { kind: "Service", namespace: "default", name: "web" };
    const event = world.add({
      kind: "Event",
      metadata: { name: "e" },
      involvedObject,
      reason: "EnsuringLoadBalancer",
      lastTimestamp: JUST_NOW,
    });
    expect(outline(await world.look())).toEqual(["info balancer-changing"]);
    event.lastTimestamp = "2026-03-02T09:00:00Z";
    expect(outline(await world.look())).toEqual(["error balancer-not-serving"]);
  });

  it("a Node and a Service that have just come raise no alarm, and old ones do", async () => {
    const world = await openWorld(cloud);
    await world.serve();
    const joining = world.add(buildNode({ ...world.fake.addServer({ name: "c" }), taints: [TAINT] }));
    const newcomers = [joining, world.add(buildService({ name: "new" }))];
    const age = (creationTimestamp) =>
      newcomers.map(({ metadata }) => Object.assign(metadata, { creationTimestamp }));
    age(JUST_NOW);
    expect(outline(await world.look())).toEqual([
      "info node-uninitialized",
      "info service-pending",
      "info balancer-changing",
    ]);
    age("2026-03-01T00:00:00Z");
    expect(outline(await world.look())).toEqual([
      "error node-uninitialized",
      "error service-pending",
      "warning balancer-out-of-date",
    ]);
  });

  it("Go's balancer is healthy with its Service, leaked without it, and no concern of another cluster", async () => {
    const world = await openWorld(cloud);
    world.conf = cloud === "openstack" ? "[LoadBalancer]\nmanage-security-groups=true\n" : "";
    const service = await world.serve();
    world.asGoMadeIt();
    expect(outline(await world.look())).toEqual([]);
    world.remove(service);
    const leaked = await world.look();
    expect(outline(leaked)).toEqual(["warning resource-leaked"]);
    expect(leaked.findings[0].commands.map((command) => command.split(" ")[1])).toEqual(
      cloud === "openstack" ? ["loadbalancer", "security"] : ["load-balancer"],
    );
    world.nodes.forEach(world.remove);
    world.add(buildNode(world.fake.addServer({ name: "elsewhere" })));
    expect(outline(await world.look())).toEqual([]);
  });

  it("a dump without Nodes shows a deleted balancer, and blames no other", async () => {
    const world = await openWorld(cloud);
    const service = await world.serve();
    world.options = { cluster: undefined, inputs: [{ name: "dump", content: JSON.stringify(service) }] };
    expect(outline(await world.look())).toEqual([]);
    world.fake.state.loadBalancers.clear();
    expect(outline(await world.look())).toContain("error balancer-not-found");
  });
});

it.each([
  ["no members", ({ pools }) => each(pools, (pool) => pool.members.splice(0)), "error balancer-not-serving"],
  [
    "a listener that is off",
    ({ listeners }) => each(listeners, (item) => Object.assign(item, { admin_state_up: false })),
    "error balancer-not-serving",
  ],
  [
    "members that are off",
    ({ members }) => each(members, (item) => Object.assign(item, { admin_state_up: false })),
    "error backends-unhealthy",
  ],
  ["no floating IP", ({ floatingIPs }) => floatingIPs.clear(), "error balancer-address-differs"],
  [
    "other source ranges",
    ({ listeners }) => each(listeners, (item) => Object.assign(item, { allowed_cidrs: ["192.0.2.0/24"] })),
    "error balancer-out-of-date",
  ],
  [
    "been pending for hours",
    ({ loadBalancers }) =>
      each(loadBalancers, (item) =>
        Object.assign(item, { provisioning_status: "PENDING_UPDATE", updated_at: "2020-01-01T00:00:00" }),
      ),
    "error balancer-not-serving",
  ],
])("reports an Octavia balancer that has %s", async (_, damage, expected) => {
  const world = await openWorld("openstack");
  await world.serve();
  damage(world.fake.state);
  expect(outline(await world.look())).toEqual([expected]);
});

describe("a name that the cloud lacks", () => {
  const KEYS = [
    "subnet-id",
    "network-id",
    "member-subnet-id",
    "floating-network-id",
    "floating-subnet-id",
    "floating-subnet",
    "floating-subnet-tags",
  ];
  const certificate = `https://keys.example/v1/secrets/${randomUUID()}`;
  const named = (report, pattern) =>
    flat(report)
      .flatMap((finding) => [finding, ...finding.others])
      .flatMap(({ message }) => pattern.exec(message)?.[1] ?? []);

  it("is reported by its key, in cloud.conf, a class or an annotation", async () => {
    const world = await openWorld("openstack");
    const general = [...KEYS.slice(0, 5), "flavor-id", "availability-zone", "lb-provider"];
    const lines = (keys) => keys.map((key) => `${key}=nothing\n`).join("");
    world.conf = `[Route]\nrouter-id=nothing\n[Networking]\n${lines(["internal-network-name", "public-network-name"])}[LoadBalancer]\n${lines(general)}default-tls-container-ref=${certificate}\n[LoadBalancerClass "x"]\n${lines(KEYS.slice(5))}`;
    const annotated = ["subnet-id", "port-id", "flavor-id"];
    world.add(
      buildService({ annotations: Object.fromEntries(annotated.map((key) => [OS + key, "nothing"])) }),
    );
    const report = await world.look();
    expect(named(report, /^(\S+) in \[/).sort()).toEqual(
      [
        ...general,
        ...KEYS.slice(5),
        "router-id",
        "internal-network-name",
        "public-network-name",
        "default-tls-container-ref",
      ].sort(),
    );
    expect(named(report, /^The annotation \S+\/(\S+) /).sort()).toEqual(annotated.sort());
    expect(flat(report).filter(({ fix }) => /: \.|none\./.test(fix))).toEqual([]);
  });

  it("is not reported for what exists, even where the project sees only its ID", async () => {
    const world = await openWorld("openstack", {
      services: ["compute", "network", "load-balancer", "key-manager"],
      externalSubnetsVisible: false,
      octaviaFlavors: ["small"],
      octaviaZones: ["az1"],
    });
    const { ids } = world.fake;
    world.conf = `[Networking]\ninternal-network-name=private\npublic-network-name=public\n[LoadBalancer]\nsubnet-id=${ids.subnet}\nnetwork-id=${ids.network}\nfloating-network-id=${ids.externalNetwork}\nfloating-subnet-id=${ids.externalSubnet}\nflavor-id=small\navailability-zone=az1\ndefault-tls-container-ref=${world.fake.addSecret()}\n`;
    await world.serve();
    expect(outline(await world.look())).toEqual([]);
  });

  it("is reported by its variable or annotation on Hetzner", async () => {
    const world = await openWorld("hcloud");
    const variables = { TYPE: "lb99", LOCATION: "fsn9", PRIVATE_SUBNET_IP_RANGE: "10.9.0.0/24" };
    for (const [key, value] of Object.entries(variables)) world.env[`HCLOUD_LOAD_BALANCERS_${key}`] = value;
    world.add(
      buildService({
        annotations: {
          [`${HZ}network-zone`]: "mars",
          [`${HZ}protocol`]: "https",
          [`${HZ}http-certificates`]: "4711",
        },
      }),
    );
    const report = await world.look();
    expect(named(report, /^HCLOUD_LOAD_BALANCERS_(\S+)/).sort()).toEqual(Object.keys(variables).sort());
    expect(named(report, /^The annotation \S+\/(\S+) /).sort()).toEqual([
      "http-certificates",
      "network-zone",
    ]);
  });
});

it.each([
  ["keep-floatingip", "True", "true"],
  ["proxy-protocol", "V2", "v2"],
  ["connection-limit", " 100", "100"],
  ["keep-floatingip", "true", undefined],
  ["proxy-protocol", "false", undefined],
])("before a move, %s: %j is reported as %j without any credentials", (name, text, meaning) => {
  const { findings } = check([buildService({ annotations: { [OS + name]: text } })]);
  expect(
    findings
      .filter(({ code }) => code === "ignored-by-go")
      .map(({ message }) => /as "(.*)"/.exec(message)[1]),
  ).toEqual(meaning ? [meaning] : []);
});

it("reports the settings that Go does not read, until Mooring runs", async () => {
  const world = await openWorld("openstack");
  const { OS_AUTH_URL, OS_USERNAME, OS_PASSWORD } = world.env;
  const entry = {
    auth: { auth_url: OS_AUTH_URL, username: OS_USERNAME, password: OS_PASSWORD },
    verify: false,
  };
  const cloudsFile = scratchFile("clouds.yaml", JSON.stringify({ clouds: { only: entry } }));
  world.conf = `[Global]\nuse-clouds=true\nclouds-file=${cloudsFile}\nproject-name=demo\n`;
  const said = async () =>
    flat(await world.look())
      .filter(({ code }) => code === "ignored-by-go")
      .flatMap((finding) => [finding, ...finding.others]);
  expect(await said()).toMatchObject([
    { message: expect.stringContaining("project-name") },
    { message: expect.stringContaining("verify") },
  ]);
  world.add(pod("mooring-1"));
  expect(await said()).toEqual([]);
});

it.each([
  [
    "speaks PROXY unasked",
    ({ services }) => Object.assign(services[0], { proxyprotocol: true }),
    "error balancer-out-of-date",
  ],
  ["has lost its port", ({ services }) => services.pop(), "error balancer-not-serving"],
  [
    "is off the public network",
    ({ public_net }) => Object.assign(public_net, { enabled: false }),
    "error balancer-not-serving",
  ],
])("reports a Hetzner balancer behind a host name that %s", async (_, damage, expected) => {
  const world = await openWorld("hcloud");
  await world.serve({ annotations: { [`${HZ}hostname`]: "web.example" } });
  damage(world.balancer());
  expect(outline(await world.look())).toEqual([expected]);
});

it("finds a broken balancer and a wrong name in whichever member of a combination has them", async () => {
  const [first, world] = [await openWorld("openstack"), await openWorld("hcloud")];
  await world.serve({ annotations: { "mooring.provider": "second" } });
  const members = {
    first: { definition: openstack, env: first.env },
    second: { definition: hetzner, env: world.env },
  };
  world.options = { cloud: { members } };
  expect(outline(await world.look())).toEqual([]);
  world.balancer().targets = [];
  world.env.HCLOUD_LOAD_BALANCERS_NETWORK_ZONE = "mars";
  expect((await world.look()).findings).toMatchObject([
    { code: "setting-not-found", object: "Cloud/second" },
    { code: "balancer-not-serving" },
    { code: "balancer-warning" },
  ]);
});

it("a port that follows its pods is healthy without the other Nodes, and out of date once a pod has moved", async () => {
  const world = await openWorld("openstack");
  world.conf = "[LoadBalancer]\nlb-provider=ovn\n";
  world.endpointNodes = () => ["a"];
  await world.serve(
    { ports: [{ port: 53, protocol: "UDP" }] },
    { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 },
  );
  expect(world.fake.state.members.size).toBe(1);
  const metadata = { namespace: "default", name: "web-1", labels: { "kubernetes.io/service-name": "web" } };
  const slice = world.add({ kind: "EndpointSlice", metadata, endpoints: [{ nodeName: "a" }] });
  expect(outline(await world.look())).toEqual([]);
  slice.endpoints = [{ nodeName: "b" }];
  expect(outline(await world.look())).toEqual([expect.stringMatching(/ balancer-(out-of-date|not-serving)/)]);

  world.options = {
    cluster: undefined,
    inputs: [scratchFile("dump.json", JSON.stringify({ kind: "List", items: world.objects }))],
  };
  const report = await world.look();
  expect(flat(report).filter(({ code }) => code.startsWith("balancer-"))).toEqual([]);
  expect(JSON.stringify(report)).toContain("The Nodes that have a Service's pods");
});
