import { describe, expect, it, onTestFinished } from "vitest";
import { CLOUDS, startProject } from "./support/server-clouds.ts";

const NAMES = Array.from({ length: 50 }, (_, i) => `worker-${i}`);

/** The ways in which a controller goes through its servers. Each gives the last results. */
const PASSES = {
  together: ({ clock }, ensure) => clock.finish(Promise.all(NAMES.map((name) => ensure(name)))),
  "a third of a second apart": ({ clock }, ensure) =>
    clock.finish(Promise.all(NAMES.map((name, i) => clock.sleep(i * 333).then(() => ensure(name))))),
  async "in turn, without waiting"({ clock }, ensure) {
    while (true) {
      const results = [];
      for (const name of NAMES) results.push(await ensure(name, { wait: false }));
      if (results.every(({ done }) => done)) return results;
      await clock.advance(Math.max(...results.map(({ retryAfterMs = 0 }) => retryAfterMs)));
    }
  },
};

describe.each(Object.entries(CLOUDS))("50 servers on %s", (_, cloud) => {
  it("cost no more than that when their builds take nearly as long as a call may wait", async () => {
    const project = await startProject(cloud, { buildMs: 570_000 });
    onTestFinished(() => project.fake.close());
    const { servers } = await project.connect();
    project.fake.requests.length = 0;
    await PASSES.together(project, (name) => servers.ensure(project.specOf({ name })));
    expect(project.fake.requests.length).toBeLessThanOrEqual(75);
  });

  it.each(Object.entries(PASSES))("cost at most 50 + 25 requests when made %s", async (how, pass) => {
    const project = await startProject(cloud);
    const { fake, clock, specOf } = project;
    onTestFinished(() => fake.close());
    const { servers, instances } = await project.connect();
    async function costOf(work) {
      fake.requests.length = 0;
      await work();
      return fake.requests.map(({ method, path }) => `${method} ${path}`);
    }
    const ensureAll = async () => {
      const results = await pass(project, (name, options) =>
        servers.ensure(specOf({ name, labels: { name } }), options),
      );
      expect(results.map(({ instance }) => `${instance.name} ${instance.state}`)).toEqual(
        NAMES.map((name) => `${name} running`),
      );
    };

    const making = await costOf(ensureAll);
    expect(making.filter((line) => !line.startsWith("GET"))).toHaveLength(50);
    expect(making.length).toBeLessThanOrEqual(75);

    // A pass that takes longer than a list may be cached needs a second list.
    if (how.includes("apart")) return;
    await clock.advance(60_000);
    const unchanged = await costOf(ensureAll);
    expect(unchanged).toEqual(await costOf(() => instances.list({ maxAgeMs: 0 })));
  });
});
