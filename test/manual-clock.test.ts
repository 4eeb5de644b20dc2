import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { buildNode, buildService, createFakeProvider, createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";

const MINUTE = 60_000;

describe("a manual clock", () => {
  it("wakes sleepers in order, each at its own time, and only when it is advanced", async () => {
    const clock = createManualClock({ start: 0 });
    const woken = [];
    for (const ms of [30, 10, 0, 31]) void clock.sleep(ms).then(() => woken.push(clock.now()));
    await setTimeout(1);
    expect(woken).toEqual([]);
    await clock.advance(30);
    expect([woken, clock.sleepers]).toEqual([[0, 10, 30], 1]);
    await clock.advance(5);
    expect([woken.at(-1), clock.now()]).toEqual([31, 35]);
  });

  it("forgets a sleeper that is cancelled", async () => {
    const clock = createManualClock();
    const stop = new AbortController();
    const sleeping = clock.sleep(10, stop.signal);
    stop.abort(new Error("stopped"));
    await expect(sleeping).rejects.toThrow("stopped");
    expect(clock.sleepers).toBe(0);
  });

  it("stands still during reads of files and held work, also when two calls move it", async () => {
    const clock = createManualClock({ start: 0 });
    async function work(ms) {
      await clock.sleep(ms);
      await text(createReadStream(import.meta.filename));
      await clock.hold(setTimeout(2));
      await clock.sleep(ms);
      return clock.now();
    }
    expect(await Promise.all([clock.finish(work(10)), clock.finish(work(25))])).toEqual([20, 50]);
  });

  it("finishes work that waits for something real before it sleeps, and passes its failure on", async () => {
    const clock = createManualClock({ start: 0 });
    const work = setTimeout(2).then(() => clock.sleep(7));
    await expect(clock.finish(work.then(() => Promise.reject(new Error("mine"))))).rejects.toThrow("mine");
    expect(clock.now()).toBe(7);
  });

  it("says why it cannot go on", async () => {
    const clock = createManualClock();
    await expect(clock.advance(-1)).rejects.toThrow(/0 or more, and is -1/);
    await expect(clock.advance("5m")).rejects.toThrow(/milliseconds/);
    await expect(clock.finish(clock.sleep(MINUTE), 1_000)).rejects.toThrow(/higher limit/);
    const spin = () => void clock.sleep(0).then(spin);
    spin();
    await expect(clock.advance(1)).rejects.toThrow(/sleeping for 0 ms/);
  });

  it("warns a test that awaits a sleeper and moves nothing", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => void (vi.useRealTimers() && warn.mockRestore()));
    const clock = createManualClock();
    void clock.sleep(MINUTE);
    await clock.advance();
    vi.runAllTimers();
    expect(warn).not.toHaveBeenCalled();
    void clock.sleep(MINUTE);
    vi.runAllTimers();
    expect(warn.mock.calls).toEqual([[expect.stringContaining("clock.finish"), expect.anything()]]);
  });

  it("delays the in-memory provider's answers", async () => {
    const clock = createManualClock({ start: 0 });
    const cloud = createFakeProvider({ clock });
    const node = buildNode(cloud.addServer({ name: "a" }));
    cloud.failNext({ delayMs: MINUTE });
    expect((await clock.finish(cloud.instances.lookup(node))).kind).toBe("found");
    expect(clock.now()).toBe(MINUTE);
  });
});

const CLOUDS = {
  Hetzner: async (clock, options) => {
    const fake = await startFakeHetzner({ clock, actionMs: MINUTE });
    const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
    return { fake, cloud: await connectHetzner({ env, clock, clusterID: "c", ...options }) };
  },
  OpenStack: async (clock, options) => {
    const fake = await startFakeOpenStack({ clock, pendingMs: MINUTE });
    return { fake, cloud: await connectOpenStack({ env: fake.env, clock, clusterID: "c", ...options }) };
  },
};

describe.each(Object.keys(CLOUDS))("a manual clock, with the fake %s over HTTP", (name) => {
  async function setUp(options = {}) {
    const clock = createManualClock();
    const { fake, cloud } = await CLOUDS[name](clock, options);
    onTestFinished(() => cloud.close().then(fake.close));
    const startedAt = clock.now();
    const server = fake.addServer({ name: "a" });
    const lookup = () => cloud.instances.lookup(buildNode(server), { maxAgeMs: 0 });
    return { clock, fake, cloud, server, lookup, elapsed: () => clock.now() - startedAt };
  }

  it("lets requests end before time moves on", async () => {
    const { clock, lookup, elapsed } = await setUp();
    const answeredAt = [];
    void (async () => {
      while (answeredAt.length < 3) {
        await clock.sleep(MINUTE);
        await lookup();
        answeredAt.push(elapsed() / MINUTE);
      }
    })();
    await clock.advance(3 * MINUTE);
    expect([answeredAt, clock.sleepers]).toEqual([[1, 2, 3], 0]);
  });

  it("finishes a call that waits for the cloud", async () => {
    const { clock, cloud, server, elapsed } = await setUp();
    const result = await clock.finish(cloud.loadBalancer.ensure(buildService(), [buildNode(server)]));
    expect(result.done).toBe(true);
    expect(elapsed()).toBeGreaterThanOrEqual(MINUTE);
  });

  it.each([
    [{ delayMs: 29_000 }, 29_000, "found"],
    [{ delayMs: MINUTE }, 30_000, "timeout"],
    [{ connection: "hang" }, 30_000, "timeout"],
  ])("spends its own time on the fault %o", async (fault, ms, outcome) => {
    const { clock, fake, lookup, elapsed } = await setUp({ http: { maxAttempts: 1, timeoutMs: 30_000 } });
    fake.failNext({ ...fault, path: "/servers" });
    const { kind, code } = await clock.finish(lookup()).catch((error) => error);
    expect([kind ?? code, elapsed(), clock.sleepers]).toEqual([outcome, ms, 0]);
  });
});
