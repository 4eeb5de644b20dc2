import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { type Bench, type Checks, nodeOf, required } from "./bench.ts";
import type { HarnessServer } from "./harness.ts";

type Server = HarnessServer<unknown>;

const [FIRST, SECOND, THIRD] = ["10.244.1.0/24", "10.244.2.0/24", "10.244.3.0/24"];
const OUTSIDE = "10.99.0.0/24";

const via = (destinationCIDR: string, { address = "" }: Server) => ({ destinationCIDR, nextHop: address });
const holding = (server: Server, ...podCIDRs: string[]) => nodeOf(server, { podCIDRs });

async function arrange(bench: Bench) {
  const [a, b] = await Promise.all([bench.server("a"), bench.server("b")]);
  // A real router keeps the marks of earlier checks, which would make this one's foreign routes look like ours.
  const provider = await bench.connect({ clusterID: `conformance-${randomUUID()}` });
  const routes = required(provider.routes, "the provider to have routes");
  const table = required(bench.cloud.routes, "the harness to have routes");
  const spell = (all: readonly ReturnType<typeof via>[]) =>
    all.map(({ destinationCIDR, nextHop }) => `${destinationCIDR} via ${nextHop}`).sort();
  const tableIs = async (...expected: ReturnType<typeof via>[]) =>
    assert.deepEqual(spell(await table.list()), spell(expected));
  return { a, b, routes, table, tableIs };
}

export const routeChecks: Checks = {
  async "routes every Node as planned, and then has nothing to do"(bench) {
    const { a, b, routes, tableIs } = await arrange(bench);
    const nodes = [holding(a, FIRST), holding(b, SECOND)];
    const plan = await bench.withoutWrites("plan", () => routes.plan(nodes));
    const result = await routes.sync(nodes);
    await tableIs(via(FIRST, a), via(SECOND, b));
    assert.ok(plan.changes.length > 0, "the plan must show the routes");
    assert.deepEqual(result.changes, plan.changes);
    const again = await bench.withoutWrites("a second sync", () => routes.sync(nodes));
    assert.deepEqual(again.changes, []);
    assert.deepEqual(
      again.nodes,
      [a, b].map(({ name }) => ({ name, state: "routed" })),
    );
  },

  async "skips a bad Node and routes the rest"(bench) {
    const { a, b, routes, tableIs } = await arrange(bench);
    const { nodes, skipped } = await routes.sync([
      nodeOf({ name: "matches-nothing", podCIDRs: [SECOND] }),
      nodeOf({ name: "elsewhere", providerID: "another-cloud://1", podCIDRs: [THIRD] }),
      holding(b),
      holding(a, FIRST),
    ]);
    assert.deepEqual(
      nodes.map(({ state }) => state),
      ["failed", "foreign", "no-cidr", "routed"],
    );
    assert.ok(skipped.some(({ node, hint }) => node === "matches-nothing" && hint));
    await tableIs(via(FIRST, a));
  },

  async "moves a range to the Node that has it, also from a deleted Node whose server lives"(bench) {
    const { a, b, routes, tableIs } = await arrange(bench);
    await routes.sync([holding(a, FIRST), holding(b)]);
    await routes.sync([holding(a), holding(b, FIRST)]);
    await tableIs(via(FIRST, b));
    await routes.sync([holding(a, FIRST)]);
    await tableIs(via(FIRST, a));
  },

  async "leaves routes that may be someone else's"(bench) {
    const { a, b, routes, table, tableIs } = await arrange(bench);
    const foreign = [via(OUTSIDE, a), via(SECOND, b)];
    for (const route of foreign) await table.add(route);
    await routes.sync([holding(a, FIRST)]);
    await tableIs(via(FIRST, a), ...foreign);
  },

  async "keeps the route of a Node whose server is in doubt"(bench) {
    const { a, b, routes, table, tableIs } = await arrange(bench);
    await table.add(via(SECOND, b));
    for (const providerID of [undefined, "another-cloud://1", "no scheme"]) {
      await routes.sync([holding(b), holding(a), nodeOf({ name: "doubt", providerID, podCIDRs: [SECOND] })]);
      await tableIs(via(SECOND, b));
    }
  },

  async "lists a deleted server's route as a blackhole, and removes it only once it may"(bench) {
    const c = await bench.server("c");
    const { a, routes, table, tableIs } = await arrange(bench);
    const both = [via(OUTSIDE, a), via(THIRD, c)] as const;
    for (const route of both) await table.add(route);
    await bench.cloud.removeServer(c.id);
    assert.deepEqual(
      new Set(await routes.list()),
      new Set([
        { ...both[0], providerID: a.providerID, blackhole: false, managed: false },
        { ...both[1], blackhole: true, managed: true },
      ]),
    );
    await routes.sync([]);
    await routes.sync([holding(a), holding(c, THIRD)]);
    await (await bench.connect({ clusterCIDRs: [] })).routes?.sync([holding(a)]);
    await bench.during({ status: 503, skip: 1, method: "GET" }, () => routes.sync([holding(a)]));
    await tableIs(...both);
    await routes.sync([], { allowEmpty: true });
    await tableIs(both[0]);
  },

  async "creates and deletes one route, however often it is asked"(bench) {
    const { a, routes, tableIs } = await arrange(bench);
    await routes.create(holding(a), FIRST);
    await routes.create(holding(a), SECOND);
    await routes.create(holding(a), SECOND);
    await tableIs(via(FIRST, a), via(SECOND, a));
    await routes.delete(via(FIRST, a));
    await routes.delete(via(FIRST, a));
    await tableIs(via(SECOND, a));
  },

  async "doubles no route when an answer is lost"(bench) {
    const { a, b, routes, tableIs } = await arrange(bench);
    const sync = () => routes.sync([holding(a, FIRST), holding(b, SECOND)]);
    await bench.losingAnswers(sync);
    await sync();
    await tableIs(via(FIRST, a), via(SECOND, b));
  },
};
