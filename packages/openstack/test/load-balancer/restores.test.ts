import { describe, expect, it } from "vitest";
import { ID, INTERNAL, webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { byHand, GO_NAME, leftByGo } from "./scenarios.ts";

const grouped = { config: { loadBalancer: { manageSecurityGroups: true } } };
const RESTORED = { clusterID: "cluster-2", restoredFrom: "cluster-1" };

const groupsOf = ({ all }) => all("securityGroups").filter(({ name }) => name.startsWith("lb-sg-"));
const remainsOf = (world) => [...world.all("loadBalancers"), ...world.all("floatingIPs"), ...groupsOf(world)];
const annotated = (service, { annotations }) => ({
  ...service,
  metadata: { ...service.metadata, annotations: { ...service.metadata.annotations, ...annotations } },
});

/** `web` and `api` share a balancer. `backup` has both as a restore brings them back: new UIDs and node ports. */
async function backedUp(options = grouped) {
  const world = await setUp(options);
  const { balancers, nodes } = world;
  const web = webService();
  const result = await balancers.ensure(web, nodes);
  const api = webService({ name: "api", ports: [443], annotations: result.annotations });
  if (!options.fake) await balancers.ensure(api, nodes);
  const backup = [
    webService({ spec: { ports: [{ port: 80, nodePort: 31080 }] }, annotations: result.annotations }),
    webService({
      name: "api",
      spec: { ports: [{ port: 443, nodePort: 31443 }] },
      annotations: result.annotations,
    }),
  ];
  const connect = async (more) => (await world.connect(more)).loadBalancer;
  return { ...world, connect, web, api, backup, status: result.status, id: result.annotations[ID] };
}

describe("a restored cluster", () => {
  it.each([["cluster-2"], ["cluster-1"]])("is refused as %s, and told the earlier ID", async (clusterID) => {
    const { connect, backup, nodes, writes } = await backedUp();
    const balancers = await connect({ clusterID });
    for (const service of backup) {
      await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({
        code: "not-owned",
        hint: expect.stringContaining('restoredFrom: "cluster-1"'),
      });
    }
    expect(writes()).toEqual([]);
  });

  it.each([
    ["a new ID", RESTORED],
    ["the same ID", { restoredFrom: "cluster-1" }],
    ["a new ID and name", { ...RESTORED, clusterName: "rebuilt" }],
    ["adopt for each Service", { adopt: ["default/web", "default/api"] }],
  ])("with %s gets its address back, and leaves nothing in the end", async (_, options) => {
    const world = await backedUp();
    const { connect, backup, status, fake, all, web, api } = world;
    const nodes = [nodeOf(fake.addServer({ name: "new" }))];
    const restoring = await connect(options);
    for (const service of backup.toReversed())
      expect((await restoring.ensure(service, nodes)).status).toEqual(status);
    expect(
      all("members")
        .map(({ name, protocol_port }) => `${name}:${protocol_port}`)
        .sort(),
    ).toEqual(["new:31080", "new:31443"]);
    const everything = JSON.stringify(remainsOf(world));
    for (const { metadata } of [web, api]) expect(everything).not.toContain(metadata.uid);

    const balancers = await connect({ ...options, restoredFrom: undefined, adopt: [] });
    for (const service of backup)
      expect(await balancers.plan(service, nodes)).toMatchObject({ changes: [], warnings: [] });
    for (const service of backup) await balancers.delete(service);
    expect(remainsOf(world)).toEqual([]);
  });

  it("gets it back where Octavia has no tags", async () => {
    const world = await backedUp({ ...grouped, fake: { octaviaVersion: "2.4" } });
    const { connect, backup, nodes, status } = world;
    expect((await (await connect(RESTORED)).ensure(backup[0], nodes)).status).toEqual(status);
    await (await connect({ clusterID: "cluster-2" })).delete(backup[0]);
    expect(remainsOf(world)).toEqual([]);
  });

  it("gets it back when only the cluster's ID is new", async () => {
    const world = await backedUp();
    const { connect, web, api, nodes, status } = world;
    const balancers = await connect(RESTORED);
    for (const service of [web, api]) expect((await balancers.ensure(service, nodes)).status).toEqual(status);
    expect([JSON.stringify(remainsOf(world)).includes("cluster-1"), groupsOf(world).length]).toEqual([
      false,
      2,
    ]);
  });

  it("gets it back from a backup that was taken under the Go controller", async () => {
    const world = await leftByGo(grouped);
    const { connect, published, nodes } = world;
    const [group] = groupsOf(world);
    group.description = group.description.replace(/ mooring:.*/, "");
    const service = webService({ annotations: published.metadata.annotations });
    const { loadBalancer } = await connect({ restoredFrom: "earlier" });
    expect((await loadBalancer.ensure(service, nodes)).status).toEqual(published.status.loadBalancer);
    expect(groupsOf(world).map(({ name }) => name)).toEqual([`lb-sg-${service.metadata.uid}-default-web`]);
  });

  it("releases in the end the address of a first Service that had left before the backup", async () => {
    const world = await backedUp();
    await world.balancers.delete(world.web);
    const balancers = await world.connect(RESTORED);
    expect((await balancers.ensure(world.backup[1], world.nodes)).status).toEqual(world.status);
    await balancers.delete(world.backup[1]);
    expect(remainsOf(world)).toEqual([]);
  });

  it("gets the address back even if its balancer was deleted by hand", async () => {
    const { connect, backup, nodes, status, fake, id } = await backedUp({});
    await byHand(fake, "DELETE", `/loadbalancers/${id}?cascade=true`);
    await fake.clock.advance(60_000);
    expect((await (await connect(RESTORED)).ensure(backup[0], nodes)).status).toEqual(status);
  });

  it("swaps a balancer that was made in the meantime for the earlier one, wherever it is cut off", async () => {
    for (let allowed = 1, isDone = false; !isDone; allowed++) {
      const world = await backedUp();
      const { connect, nodes, status, all, id } = world;
      const fromManifest = webService();
      const interim = await (await connect({ clusterID: "cluster-2" })).ensure(fromManifest, nodes);
      expect([codesOf(interim.warnings), interim.warnings[0].hint]).toEqual([
        ["namesake-balancer"],
        expect.stringContaining('restoredFrom: "cluster-1"'),
      ]);
      const service = { ...annotated(fromManifest, interim), status: { loadBalancer: interim.status } };

      const stop = new AbortController();
      let left = allowed;
      const logger = { debug() {}, warn() {}, info: () => --left === 0 && stop.abort() };
      const cutOff = await connect({ ...RESTORED, logger });
      isDone = await cutOff.ensure(service, nodes, { signal: stop.signal }).then(
        () => true,
        () => false,
      );
      // The flag may be dropped as soon as the first mark is written.
      const balancers = await connect({ clusterID: "cluster-2" });
      expect((await balancers.ensure(service, nodes)).status).toEqual(status);
      expect([all("loadBalancers"), all("floatingIPs"), groupsOf(world).length]).toMatchObject([
        [{ id }],
        [{}],
        2,
      ]);
    }
  });

  it("lists what is marked with the names and addresses that outlast a restore", async () => {
    const { balancers, status } = await backedUp();
    const addresses = [status.ingress[0].ip];
    const serviceKeys = ["default/web", "default/api"];
    expect(await balancers.listMarked()).toMatchObject([
      { resource: "load-balancer", serviceKeys, addresses },
      { resource: "floating-ip", serviceKeys, addresses },
      ...Array(2).fill({ resource: "security-group", serviceKeys: [expect.stringMatching(/^default\//)] }),
    ]);
  });
});

describe("a Service made again under the name of a shared balancer", () => {
  it.each([[{}], [{ [INTERNAL]: "true" }]])("gets one of its own, with %o", async (annotations) => {
    const world = await backedUp();
    const { balancers, web, api, nodes, status, id } = world;
    await balancers.delete(web);
    const again = webService({ annotations });
    expect((await balancers.ensure(again, nodes)).annotations[ID]).not.toBe(id);
    expect(await balancers.get(api)).toEqual(status);
    for (const service of [api, again]) await balancers.delete(service);
    expect(remainsOf(world)).toEqual([]);
  });

  it("joins it as any sharer would, if it names it", async () => {
    const world = await backedUp();
    const { balancers, web, api, nodes, status, backup } = world;
    await balancers.delete(web);
    const [again] = backup;
    expect((await balancers.ensure(again, nodes)).status).toEqual(status);
    const internal = annotated(again, { annotations: { [INTERNAL]: "true" } });
    await expect(balancers.ensure(internal, nodes)).rejects.toMatchObject({ code: "invalid-service" });
    expect(await balancers.get(api)).toEqual(status);
    for (const service of [api, again]) await balancers.delete(service);
    expect(remainsOf(world)).toEqual([]);
  });
});

it("lets no more Services join at once than max-shared-lb allows", async () => {
  const { balancers, nodes, all } = await setUp({ config: { loadBalancer: { maxSharedLB: 3 } } });
  const { annotations } = await balancers.ensure(webService(), nodes);
  const joining = [81, 82, 83, 84].map((port) =>
    balancers
      .ensure(webService({ name: `s${port}`, ports: [port], annotations }), nodes)
      .catch((error) => error),
  );
  const refusals = (await Promise.all(joining)).flatMap(({ hint }) => hint ?? []);
  expect([all("listeners").length, refusals]).toEqual([
    3,
    Array(2).fill(expect.stringContaining("max-shared-lb")),
  ]);
});

describe("a wrong cluster name", () => {
  const named = (name) => ({ hint: expect.stringContaining(`clusterName: "${name}"`) });

  it("is named when nothing else proves the balancer ours", async () => {
    const { connect, published, nodes } = await leftByGo();
    const { loadBalancer } = await connect({ clusterName: "typo" });
    await expect(loadBalancer.ensure({ ...published, status: {} }, nodes)).rejects.toMatchObject(
      named("kubernetes"),
    );
  });

  it("is named, and costs no address, when the Service has no annotation", async () => {
    const { connect, service, published, nodes, all } = await leftByGo();
    const { loadBalancer } = await connect({ clusterName: "typo" });
    const { status, warnings } = await loadBalancer.ensure({ ...service, status: published.status }, nodes);
    expect([status, warnings, all("loadBalancers")]).toMatchObject([
      published.status.loadBalancer,
      [{ code: "cluster-renamed", ...named("kubernetes") }],
      [{ name: GO_NAME }],
    ]);
  });

  it("does not cut a sharer off from its listeners, and putting it right undoes it", async () => {
    const { connect, web, api, fake, all } = await backedUp({});
    const nodes = [nodeOf(fake.addServer({ name: "new" }))];
    const tags = () => [...all("loadBalancers"), ...all("listeners")].map((item) => item.tags.toSorted());
    const before = tags();
    for (const clusterName of ["typo", "kubernetes"]) {
      const balancers = await connect({ clusterName });
      for (const service of [api, web]) await balancers.ensure(service, nodes);
      expect(all("members").map(({ name }) => name)).toEqual(["new", "new"]);
    }
    expect(tags()).toEqual(before);
  });
});
