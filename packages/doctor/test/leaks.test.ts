import { balancerFor } from "@mooring/core";
import { buildService } from "@mooring/core/testing";
import { examine } from "@mooring/doctor";
import { hetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { openstack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { shortcutTo } from "../../../test/support/shortcut.ts";
import { clouds, clusterOf, lease, node, pod, subjectsOf } from "./support.ts";

const kubeSystem = (uid) => ({ kind: "Namespace", metadata: { name: "kube-system", uid } });
const flat = ({ findings }) => findings.flatMap((finding) => [finding, ...finding.consequences]);
const deletions = (report) =>
  flat(report).flatMap(({ commands }) => commands.filter((line) => / delete /.test(line)));
const fixesOf = (report, wanted) => flat(report).flatMap(({ code, fix }) => (code === wanted ? fix : []));
const withSpec = (service, spec) => ({ ...service, spec: { ...service.spec, ...spec } });

/** The cluster c1, whose Service default/web has been given a balancer. */
async function setUp(definition, start, annotations = {}) {
  const fake = await start();
  onTestFinished(() => fake.close());
  const dispatcher = shortcutTo(fake);
  const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
  const [worker, service] = [
    node("a", fake.addServer({ name: "a" }).providerID),
    buildService({ annotations }),
  ];
  async function balancers(options = {}) {
    const provider = await definition.connect({
      env,
      clusterID: "c1",
      clock: fake.clock,
      dispatcher,
      ...options,
    });
    onTestFinished(() => provider.close());
    return provider.loadBalancer;
  }
  const { status } = await (await balancers()).ensure(service, [worker]);
  const { id } = (await (await balancers()).listMarked()).find(
    ({ resource }) => resource === "load-balancer",
  );
  const visit = (objects, { ownID = "c1", cloud = {}, refuse = undefined, inputs = [] } = {}) =>
    examine({
      clouds,
      inputs,
      cluster: clusterOf([lease(2), kubeSystem(ownID), worker, ...objects], refuse),
      cloud: { definition, env, ...cloud },
    });
  return { fake, worker, service, status, id, ip: status.ingress[0].ip, balancers, visit };
}

describe.each([
  ["OpenStack", openstack, startFakeOpenStack, "loadbalancer.openstack.org/load-balancer-id"],
  ["Hetzner", hetzner, startFakeHetzner, "load-balancer.hetzner.cloud/id"],
])("a balancer on %s whose Service is gone", (_, definition, start, idKey) => {
  it.each([
    ["its ID", ({ id }) => buildService({ name: "new", annotations: { [idKey]: id } })],
    ["loadBalancerIP", ({ ip }) => withSpec(buildService({ name: "new" }), { loadBalancerIP: ip })],
    [
      "externalIPs",
      ({ ip }) => withSpec(buildService({ name: "new" }), { type: "NodePort", externalIPs: [ip] }),
    ],
    ["its status", ({ status }) => ({ ...buildService({ name: "new" }), status: { loadBalancer: status } })],
    [
      "a host name",
      ({ ip }) => buildService({ name: "new", annotations: { "dns/target": `a,${ip}.nip.io` } }),
    ],
  ])("is kept, with all that belongs to it, if a Service names it by %s", async (_, serviceOf) => {
    const world = await setUp(definition, start);
    const report = await world.visit([serviceOf(world)]);
    expect(deletions(report)).toEqual([]);
    expect(fixesOf(report, "resource-named")).not.toEqual([]);
  });

  it("is a leak if Services have only a like number or address", async () => {
    const { visit, id, ip } = await setUp(definition, start);
    const annotations = { revision: id.slice(0, 8), "dns/target": `${ip}0,1${ip}` };
    expect(deletions(await visit([buildService({ name: "new", annotations })]))[0]).toContain(id);
  });

  it("is not confused with that of another kind, which is not checked unless that kind was read", async () => {
    const { visit, balancers, worker, id } = await setUp(definition, start);
    const gateway = {
      apiVersion: "a.example/v1",
      kind: "Gateway",
      metadata: { namespace: "default", name: "web", uid: "g" },
    };
    await (await balancers()).ensure(balancerFor(gateway, { ports: [{ port: 80, nodePort: 30080 }] }), [
      worker,
    ]);
    const report = await visit([]);
    expect(deletions(report).filter((line) => /balancer/.test(line))).toEqual([expect.stringContaining(id)]);
    expect(JSON.stringify(report.findings)).not.toMatch(/gateway/i);
    expect(JSON.stringify(report.notChecked)).toContain("Gateway");
  });

  it("is missed once it has been deleted under a Service that still has its address", async () => {
    const { visit, balancers, service, status, ip } = await setUp(definition, start);
    await (await balancers()).delete(service);
    expect((await visit([{ ...service, status: { loadBalancer: status } }])).findings).toMatchObject([
      { code: "balancer-not-found", message: expect.stringContaining(ip) },
    ]);
  });

  it("is a leak if its own Service has changed its type", async () => {
    const { visit, id, service } = await setUp(definition, start);
    expect(deletions(await visit([withSpec(service, { type: "ClusterIP" })]))[0]).toContain(id);
  });

  it.each([
    ["c1", /set restoredFrom: "c1".*docs\/restoring.md.*set adopt: \["default\/web"\]/],
    ["c2", /has stopped for good, set restoredFrom: "c1".*docs\/restoring.md\).$/],
  ])("goes back to its namesake in the cluster %s by the advice given", async (ownID, advice) => {
    const { visit, balancers, worker, ip } = await setUp(definition, start);
    const restored = buildService();
    const report = await visit([restored], { ownID, cloud: { clusterID: "c1" } });
    expect([deletions(report), fixesOf(report, "resource-named")]).toEqual([
      [],
      [expect.stringMatching(advice)],
    ]);
    const { status } = await (await balancers({ clusterID: ownID, restoredFrom: "c1" })).ensure(restored, [
      worker,
    ]);
    expect(status.ingress[0].ip).toBe(ip);
    expect((await visit([{ ...restored, status: { loadBalancer: status } }], { ownID })).findings).toEqual(
      [],
    );
  });

  it("is not mistaken for a stranger's when its Service is restored under a new cluster ID", async () => {
    const { visit } = await setUp(definition, start);
    const report = await visit([buildService()], { ownID: "c2" });
    expect([deletions(report), fixesOf(report, "balancer-warning")]).toEqual([
      [],
      [expect.stringContaining('set restoredFrom: "c1"')],
    ]);
    const allowed = await visit([buildService()], { ownID: "c2", cloud: { restoredFrom: "c1" } });
    expect(flat(allowed).map(({ code }) => code)).toEqual(["service-pending"]);
  });

  it("gets no command if its mark lacks the name, and some Service has no balancer", async () => {
    const { visit } = await setUp(definition, start);
    async function connect(options) {
      const provider = await definition.connect(options);
      const listMarked = async () =>
        (await provider.loadBalancer.listMarked()).map(({ serviceKeys: _, ...rest }) => rest);
      return { ...provider, loadBalancer: { ...provider.loadBalancer, listMarked } };
    }
    const report = await visit([buildService()], { cloud: { definition: { ...definition, connect } } });
    expect([deletions(report), fixesOf(report, "resource-orphaned")]).toEqual([
      [],
      [expect.stringContaining("default/web has no balancer")],
    ]);
  });

  it("gets no command while its Service may be elsewhere, or yet to be restored", async () => {
    const { visit } = await setUp(definition, start);
    const controller = pod("mooring-1", { spec: { containers: [{ args: ["run", "--restored-from=c1"] }] } });
    for (const report of [
      await visit([], { ownID: "c2", cloud: { clusterID: "c1" } }),
      await visit([controller]),
    ])
      expect([deletions(report), fixesOf(report, "resource-orphaned")]).toEqual([
        [],
        [expect.stringMatching(/restored yet/)],
      ]);
  });

  it("is not taken for gone because of a file, a Service that cannot be read, or a list that is out of date", async () => {
    const { visit, service, status } = await setUp(definition, start);
    const live = { ...service, status: { loadBalancer: status } };
    const manifest = { ...service, metadata: { name: "web" } };
    expect(
      (await visit([live], { inputs: [{ name: "f", content: JSON.stringify(manifest) }] })).findings,
    ).toEqual([]);
    let lists = 0;
    const refuse = (path) =>
      path.includes("/services") && lists++ === 0 && { status: 200, body: { items: [] } };
    expect((await visit([live], { refuse })).findings).toEqual([]);
    const report = await visit([{ ...live, status: "damaged" }]);
    expect([deletions(report), subjectsOf(report)]).toEqual([
      [],
      expect.arrayContaining(["Leaked cloud resources"]),
    ]);
  });
});

it("never advises releasing a kept floating IP, and says how a Service gets it", async () => {
  const keep = { "loadbalancer.openstack.org/keep-floatingip": "true" };
  const { visit, service, balancers, worker, ip } = await setUp(openstack, startFakeOpenStack, keep);
  await (await balancers()).delete(service);
  expect((await visit([])).findings).toMatchObject([
    { code: "resource-orphaned", fix: expect.stringContaining("spec.loadBalancerIP"), commands: [] },
  ]);
  const heir = withSpec(buildService({ name: "new" }), { loadBalancerIP: ip });
  expect(fixesOf(await visit([heir]), "resource-named")).toEqual([
    expect.stringContaining("spec.loadBalancerIP"),
  ]);
  const { status } = await (await balancers()).ensure(heir, [worker]);
  expect(status.ingress[0].ip).toBe(ip);
  const { findings } = await visit([{ ...heir, status: { loadBalancer: status } }]);
  expect(findings.filter(({ severity }) => severity !== "info")).toEqual([]);
});

describe("a balancer that the Go controller made for the cluster prod", () => {
  const controller = (name, ...args) => pod(name, { spec: { containers: [{ args }] } });
  const go = controller("openstack-cloud-controller-manager-1", "--cluster-name=prod");

  it.each([
    ["nothing gives the name", [], {}, true],
    ["the Go controller's Pod gives the name", [go], {}, false],
    ["Mooring's Pod lacks the name", [go, controller("mooring-1", "run")], {}, true],
    ["the doctor is given another name", [go], { clusterName: "stage" }, true],
  ])("shows whether the name in force is wrong when %s", async (_, pods, cloud, isBlamed) => {
    const { fake, visit, service, status } = await setUp(openstack, startFakeOpenStack);
    const [[balancer], [floatingIP]] = [fake.state.loadBalancers.values(), fake.state.floatingIPs.values()];
    const name = "kube_service_prod_default_web";
    balancer.name = name;
    for (const part of [balancer, ...fake.state.listeners.values()]) part.tags = [name];
    floatingIP.description = "Floating IP for Kubernetes external service default/web from cluster prod";
    const report = await visit([...pods, { ...service, status: { loadBalancer: status } }], { cloud });
    expect(flat(report).map(({ fix }) => fix)).toEqual(
      isBlamed ? [expect.stringContaining('set clusterName: "prod"')] : [],
    );
  });
});
