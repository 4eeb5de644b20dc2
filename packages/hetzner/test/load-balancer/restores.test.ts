import { describe, expect, it } from "vitest";
import { codesOf, startCluster, UID, web } from "../support/cluster.ts";

const MANAGED = {
  protocol: "https",
  "certificate-type": "managed",
  "http-managed-certificate-domains": "a.example",
};
const REBUILT = { clusterID: "rebuilt" };
const RESTORED = { ...REBUILT, restoredFrom: "cluster-a" };

/** The Service as a backup brings it back: with a new UID and new node ports. */
const restored = (annotations = {}, more = {}) =>
  web(annotations, { uid: "new-uid", spec: { ports: [{ port: 80, nodePort: 31_000 }] }, ...more });

describe.each([0, 50])("a restored Service, among %i other balancers", (others) => {
  async function start(annotations = {}) {
    const cluster = await startCluster();
    const { status } = await cluster.ensure(web(annotations));
    const earlier = cluster.balancer();
    for (let id = 1; id <= others; id++)
      cluster.fake.state.loadBalancers.set(id, {
        ...structuredClone(earlier),
        id,
        name: `n${id}`,
        labels: {},
      });
    const marked = () => cluster.balancers().filter(({ labels }) => "mooring.uid" in labels);
    return { ...cluster, status, earlier, marked, id: String(earlier.id), nodes: [cluster.join("new")] };
  }

  it.each([
    ["its id annotation", ({ id }) => restored({ id }), REBUILT],
    ["its status", ({ status }) => restored({}, { ips: [status.ingress[0].ip] }), REBUILT],
    ["its name", ({ earlier }) => restored({ name: earlier.name }), REBUILT],
    ["its UID", () => web(), REBUILT],
    ["the same cluster ID", () => restored(), { clusterID: "cluster-a" }],
  ])(
    "that has %s is refused with the earlier cluster's ID, which brings it back",
    async (_, make, options) => {
      const cluster = await start();
      const { ensure, connect, nodes, status, earlier, marked, writesOf } = cluster;
      const service = make(cluster);
      const { loadBalancer } = await connect(options);
      const writes = await writesOf(async () => {
        await expect(loadBalancer.ensure(service, nodes)).rejects.toMatchObject({
          code: "not-owned",
          message: expect.stringContaining("cluster-a"),
          hint: expect.stringContaining('restoredFrom: "cluster-a"'),
        });
        expect(codesOf((await loadBalancer.delete(service)).skipped)).toEqual(["not-owned"]);
      });
      expect(writes).toEqual([]);

      const result = await ensure(service, nodes, await connect({ ...options, restoredFrom: "cluster-a" }));
      expect([result.status, result.warnings, marked()]).toEqual([status, [], [earlier]]);
      expect(earlier).toMatchObject({
        labels: { "mooring.cluster": options.clusterID, "hcloud-ccm/service-uid": service.metadata.uid },
        services: [{ destination_port: service.spec.ports[0].nodePort }],
        targets: { length: 1 },
      });
      expect((await ensure(service, nodes, await connect(options))).changes).toEqual([]);
    },
  );

  it("gets its earlier balancer back after one was made in the meantime, certificate and all", async () => {
    const { ensure, connect, nodes, status, earlier, marked, certificates } = await start(MANAGED);
    const [{ id }] = certificates();
    const interim = await ensure(restored(MANAGED), nodes, await connect(REBUILT));
    expect(interim.warnings).toMatchObject([
      { code: "namesake-balancer", hint: expect.stringContaining('restoredFrom: "cluster-a"') },
    ]);
    const published = { ips: [interim.status.ingress[0].ip] };
    const service = restored({ ...MANAGED, id: String(marked()[1].id) }, published);
    expect(await ensure(service, nodes, await connect(RESTORED))).toMatchObject({ status, warnings: [] });
    expect(marked()).toEqual([earlier]);
    expect(certificates()).toMatchObject([{ id, labels: { "mooring.uid": "new-uid" } }]);
  });

  it("keeps the one from the meantime until the earlier one serves, also if the flag is dropped", async () => {
    const { fake, ensure, connect, nodes, status, earlier, marked } = await start();
    const interim = await ensure(restored(), nodes, await connect(REBUILT));
    const service = restored({}, { ips: [interim.status.ingress[0].ip] });
    fake.failNextAction({ command: "add_target" });
    for (const { server } of earlier.targets) fake.setState(server.id, "stopped");
    const { loadBalancer } = await connect(RESTORED);
    await loadBalancer.ensure(service, nodes);
    expect(marked()).toHaveLength(2);
    expect((await ensure(service, nodes, await connect(REBUILT))).status).toEqual(status);
    expect(marked()).toEqual([earlier]);
  });

  it("has what differs from its earlier balancer held", async () => {
    const { ensure, connect, nodes, earlier } = await start({ "algorithm-type": "least_connections" });
    const { warnings } = await ensure(restored(), nodes, await connect(RESTORED));
    expect([codesOf(warnings), earlier.algorithm.type]).toEqual([["change-held"], "least_connections"]);
  });

  it("takes nothing from a third cluster, or from a Service of another name", async () => {
    const { ensure, connect, nodes, earlier, marked } = await start();
    const before = structuredClone(earlier);
    await ensure(restored(), nodes, await connect({ ...REBUILT, restoredFrom: "elsewhere" }));
    await ensure(restored({}, { name: "blog", uid: "blog-uid" }), nodes, await connect(RESTORED));
    expect([marked().length, earlier]).toEqual([3, before]);
  });

  it("costs one request once it is back, with the flag still set", async () => {
    const { ensure, connect, nodes, id, status, requestsOf } = await start();
    const cloud = await connect(RESTORED);
    await ensure(restored({ id }), nodes, cloud);
    const service = restored({ id }, { ips: [status.ingress[0].ip] });
    expect(await requestsOf(() => cloud.loadBalancer.ensure(service, nodes))).toEqual([
      "GET /load_balancers",
    ]);
  });
});

it("listMarked tells each resource's Service by name, and a balancer's addresses", async () => {
  const { cloud, ensure } = await startCluster();
  await ensure(web(MANAGED));
  const service = { serviceUIDs: [UID], serviceKeys: ["default/web"] };
  expect(await cloud.loadBalancer.listMarked()).toMatchObject([
    { resource: "load-balancer", ...service, addresses: ["198.19.0.1", "2001:db8:2:1::1"] },
    { resource: "certificate", ...service },
  ]);
});
