import { parseCIDR, rangeContains, rangesOverlap } from "@mooring/core/driver";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import fc from "fast-check";
import { expect, it } from "vitest";
import { RangeIndex } from "../../src/net/range-index.ts";

// So few ranges and addresses that collisions are the rule.
const CLUSTER = "10.244.0.0/21";
const cidr = fc.constantFrom(
  ...[0, 1, 2, 3, 4, 5, 9].map((n) => `10.244.${n}.0/24`),
  ...["10.244.2.0/23", "10.244.1.128/25", "10.244.0.0/16", "0.0.0.0/0"],
);
const SERVERS = ["10.0.0.2", "10.0.0.3", "10.0.0.4", "10.0.0.5"];
const VACANT = "10.0.0.99";
const KINDS = ["found", "found", "found", "unknown", "foreign", "gone"];

const scenario = fc.record({
  nodes: fc.array(
    fc.record({ kind: fc.constantFrom(...KINDS), podCIDRs: fc.array(cidr, { maxLength: 2 }) }),
    { maxLength: 4 },
  ),
  routes: fc.uniqueArray(fc.record({ destinationCIDR: cidr, nextHop: fc.constantFrom(...SERVERS, VACANT) }), {
    selector: JSON.stringify,
    maxLength: 6,
  }),
  clusterCIDRs: fc.constantFrom([CLUSTER], [CLUSTER], []),
});

const overlap = (a, b) => rangesOverlap(parseCIDR(a), parseCIDR(b));
const spell = ({ destinationCIDR, nextHop }) => `${destinationCIDR} ${nextHop}`;
const missingFrom = (routes) => (route) => !routes.map(spell).includes(spell(route));

async function sync({ nodes, routes, clusterCIDRs }) {
  const cloud = createFakeProvider({ clusterCIDRs });
  const servers = SERVERS.map((address, i) => cloud.addServer({ name: `server-${i}`, address }));
  const objects = nodes.map(({ kind, podCIDRs }, i) => {
    const ids = { found: servers[i].providerID, foreign: "aws://i", gone: "fake://gone" };
    return buildNode({ name: `node-${i}`, providerID: ids[kind], podCIDRs });
  });
  cloud.state.routes = routes.map((route) => ({ ...route }));
  const plan = await cloud.routes.plan(objects);
  const result = await cloud.routes.sync(objects);
  const after = cloud.state.routes;
  return {
    ...{ cloud, objects, clusterCIDRs, plan, result, after },
    nodes: nodes.map((node, i) => ({ ...node, hop: node.kind === "found" ? SERVERS[i] : undefined })),
    removed: routes.filter(missingFrom(after)),
    added: after.filter(missingFrom(routes)),
  };
}

const outcomes = new Map();

/** Hands `check` what happened in each generated scenario. All checks share one seed, and so one sync of each. */
function forAllSyncs(check) {
  const property = fc.asyncProperty(scenario, async (generated) => {
    const key = JSON.stringify(generated);
    if (!outcomes.has(key)) outcomes.set(key, await sync(generated));
    await check(outcomes.get(key));
  });
  return fc.assert(property, { seed: 5, numRuns: 300 });
}

const wants = (route) => (node) =>
  node.hop === route.nextHop && node.podCIDRs.includes(route.destinationCIDR);

it("foresees in its plan how it leaves each Node", () =>
  forAllSyncs(({ plan, result }) => expect(plan.nodes).toEqual(result.nodes)));

it("removes a route only when every safety rule allows it", async () => {
  let removals = 0;
  await forAllSyncs(({ removed, nodes, clusterCIDRs }) => {
    for (const route of removed) {
      removals++;
      const doubtful = nodes.filter(({ hop }) => !hop).flatMap(({ podCIDRs }) => podCIDRs);
      expect(
        clusterCIDRs.some((range) => rangeContains(parseCIDR(range), parseCIDR(route.destinationCIDR))),
      ).toBe(true);
      expect(doubtful.filter((range) => overlap(range, route.destinationCIDR))).toEqual([]);
      expect(nodes.filter(wants(route))).toEqual([]);
      expect([VACANT, ...nodes.map(({ hop }) => hop)]).toContain(route.nextHop);
      expect(nodes).not.toEqual([]);
    }
  });
  expect(removals).toBeGreaterThan(30);
});

it("adds only what a Node wants, and never a second route to one destination", () =>
  forAllSyncs(({ added, after, nodes }) => {
    for (const route of added) {
      expect(nodes.some(wants(route))).toBe(true);
      expect(after.filter(({ destinationCIDR }) => destinationCIDR === route.destinationCIDR)).toHaveLength(
        1,
      );
    }
  }));

it("calls a Node routed only if it is, and says why any other failed", () =>
  forAllSyncs(({ result, nodes, after }) => {
    for (const [i, { name, state }] of result.nodes.entries()) {
      const own = after.filter((route) => wants(route)(nodes[i]));
      if (state === "routed") expect(own).toHaveLength(new Set(nodes[i].podCIDRs).size);
      if (state === "failed") expect(result.skipped.map(({ node }) => node)).toContain(name);
    }
  }));

it("does what it planned, converges in one run, and ignores the order of the Nodes", () =>
  forAllSyncs(async ({ cloud, objects, plan, result }) => {
    expect(result.changes).toEqual(plan.changes);
    expect((await cloud.routes.plan(objects.toReversed())).changes).toEqual([]);
  }));

it("through any history of two clusters, routes each Node and never takes a route of the other", () => {
  const step = fc.record({
    cluster: fc.nat(1),
    restart: fc.boolean(),
    ranges: fc.uniqueArray(fc.nat(5), { minLength: 1, maxLength: 3 }),
    replaced: fc.nat(7),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
    const cloud = createFakeProvider({ clusterCIDRs: [CLUSTER] });
    const clusters = ["one", "two"].map((clusterID) => ({
      clusterID,
      provider: undefined,
      nodes: new Map(),
      routes: [],
    }));
    for (const [i, { cluster, restart, ranges, replaced }] of steps.entries()) {
      const [ours, theirs] = [clusters[cluster], clusters[1 - cluster]];
      if (restart || !ours.provider) ours.provider = cloud.connect({ clusterID: ours.clusterID });
      const nodeFor = (n) =>
        (n !== replaced && ours.nodes.get(n)) ||
        buildNode({ ...cloud.addServer({ name: `node-${i}-${n}` }), podCIDRs: [`10.244.${n}.0/24`] });
      ours.nodes = new Map(ranges.map((n) => [n, nodeFor(n)]));
      await ours.provider.routes.sync([...ours.nodes.values()]);
      ours.routes = [...ours.nodes.values()]
        .map(({ spec, status }) => ({
          destinationCIDR: spec.podCIDRs[0],
          nextHop: status.addresses[0].address,
        }))
        .filter((route) => !theirs.routes.some((other) => other.destinationCIDR === route.destinationCIDR));
      expect(cloud.state.routes.map(spell).sort()).toEqual(
        [...ours.routes, ...theirs.routes].map(spell).sort(),
      );
    }
  });
  return fc.assert(property, { seed: 5, numRuns: 100 });
});

it("finds with a RangeIndex what comparing every pair finds", () => {
  const range = fc.oneof(cidr, fc.constantFrom("::/0", "fd00::/64", "fd00::/8")).map(parseCIDR);
  const property = fc.property(fc.array(range), range, (ranges, wanted) => {
    const items = ranges.map((item, id) => ({ id, range: item }));
    const found = new RangeIndex(items).overlapping(wanted).sort((a, b) => a.id - b.id);
    expect(found).toEqual(items.filter((item) => rangesOverlap(item.range, wanted)));
  });
  fc.assert(property, { seed: 5 });
});
