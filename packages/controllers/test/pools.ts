import { createController, defineKind, kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { createManualClock } from "@mooring/core/testing";
import { expect, onTestFinished } from "vitest";

export const Pools = defineKind({
  apiVersion: "example.com/v1",
  kind: "Pool",
  plural: "pools",
  namespaced: true,
});

export const poolOf = (name = "a", metadata = {}) => ({
  apiVersion: Pools.apiVersion,
  kind: "Pool",
  metadata: { name, ...metadata },
  spec: { size: 1 },
});

export const podOf = (name: string, nodeName?: string, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels: { app: "web" }, ...metadata },
  spec: { nodeName, containers: [{ name: "main", image: "web" }] },
});

export const budgetOf = (spec: object, name = "web") => ({
  apiVersion: kinds.PodDisruptionBudget.apiVersion,
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { selector: { matchLabels: { app: "web" } }, ...spec },
});

/** A fake cluster with the Pool `default/a`. Controllers started in it must leave nothing behind when stopped. */
export function createPools() {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (fields, message) => warnings.push({ ...fields, message }) };
  const stops = [];
  onTestFinished(async () => {
    for (const stop of stops) await stop();
    expect(clock.sleepers).toBe(0);
  });
  cluster.create(poolOf());

  async function start({ reconcile = (_object, _context) => {}, ...definition } = {}) {
    const calls = [];
    const controller = createController({
      ...{ name: "pools", kubernetes: cluster, for: Pools, clock, logger, ...definition },
      reconcile(object, context) {
        calls.push(object.metadata.name);
        return reconcile(object, context);
      },
    });
    const life = new AbortController();
    const ended = controller.run(life.signal).catch((error) => error);
    const stop = () => {
      life.abort();
      return ended;
    };
    stops.push(stop);
    await clock.advance();
    return { ...controller, calls, ended, stop };
  }

  /** Runs `work` as the one reconcile of a controller, and gives its outcome. */
  async function once(work, definition = {}) {
    let outcome: Promise<unknown> | undefined;
    const reconcile = async (pool, context) => {
      outcome ??= work(context, pool);
      await outcome.catch(() => {});
    };
    await start({ reconcile, ...definition });
    expect(outcome).toBeDefined();
    return outcome;
  }

  return {
    clock,
    cluster,
    warnings,
    start,
    once,
    pool: (name = "a") => cluster.get(Pools, name),
    count: (verb: string, resource: string) =>
      cluster.requests.filter((request) => request.verb === verb && request.resource === resource).length,
  };
}
