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

/** Requests, by the milliseconds from one start to the next. A create needs a list of the last ten seconds. */
const STAGGERED = {
  Hetzner: { 500: 69, 1000: 75, 2000: 93 },
  OpenStack: { 500: 73, 1000: 82, 2000: 103 },
};

describe.each(Object.entries(CLOUDS))("50 servers on %s", (cloudName, cloud) => {
  /** Gives the requests, and the longest time that a call took. */
  async function makeApart(gapMs: number, buildMs: number) {
    const { fake, clock, connect, specOf } = await startProject(cloud, { buildMs });
    onTestFinished(() => fake.close());
    const { servers } = await connect();
    fake.requests.length = 0;
    const calls = NAMES.map(async (name, i) => {
      await clock.sleep(i * gapMs);
      const startedAt = clock.now();
      await servers.ensure(specOf({ name }));
      return clock.now() - startedAt;
    });
    const longestMs = Math.max(...(await clock.finish(Promise.all(calls))));
    return { requests: fake.requests.length, longestMs };
  }

  it.each(Object.entries(STAGGERED[cloudName]))(
    "that start %s ms apart cost at most %i requests, and each is given within 20 s of its build",
    async (gapMs, most) => {
      const { requests, longestMs } = await makeApart(Number(gapMs), 60_000);
      expect(requests).toBeLessThanOrEqual(most);
      expect(longestMs).toBeLessThan(80_000);
    },
  );

  it("do not time out if they were built since the last poll", async () => {
    expect((await makeApart(1_000, 570_000)).longestMs).toBeLessThanOrEqual(616_000);
  });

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
