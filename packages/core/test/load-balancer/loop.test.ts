import { CloudError } from "@mooring/core";
import { createProvider } from "@mooring/core/driver";
import { buildService, createFakeClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";

const service = buildService();
const STATUS = { ingress: [{ ip: "192.0.2.1" }] };
const failure = (code, details) => new CloudError(`It is ${code}.`, { code, hint: "None.", ...details });
const namesOf = ({ changes }) => changes.map(({ name }) => name);

/** A cloud that lacks the parts in `wanted`. `write` gets a part, the number of its try, and a way to make it. */
function arrange(wanted, write = (_, __, make) => make(), options = {}) {
  const clock = createFakeClock({ realTime: false });
  const made = new Set();
  const sent = [];
  const stepFor = (name) => ({
    change: { action: "create", resource: "part", name, summary: "" },
    node: name.startsWith("node") ? name : undefined,
  });
  const job = {
    survey: async () => ({
      steps: wanted.filter((name) => !made.has(name)).map(stepFor),
      later: [],
      status: STATUS,
      annotations: { id: "1" },
    }),
    async apply({ change: { name } }) {
      sent.push(name);
      return write(name, sent.filter((other) => other === name).length, () => void made.add(name), clock);
    },
  };
  const driver = {
    name: "x",
    instances: { schemes: [] },
    loadBalancer: { ensure: () => job, delete: () => job },
  };
  const { loadBalancer } = createProvider(driver, { clusterID: "c", clock, ...options });
  return { sent, clock, made, loadBalancer, ensure: (call) => loadBalancer.ensure(service, [], call) };
}

const taking = (ms) => (_, __, make, clock) => {
  const end = clock.now() + ms;
  return { subject: "the part", isDone: async () => clock.now() >= end && !make() };
};
const raise = (error) => Promise.reject(error);
const lost = () => raise(failure("timeout", { mayHaveApplied: true }));

describe("work with a timing", () => {
  /** Gives how late the end of each part was noticed, and at how many polls. */
  async function watch(...durations: number[]) {
    const seen = durations.map(() => ({ lateMs: 0, polls: 0 }));
    const { ensure } = arrange(Object.keys(durations), (name, _, make, clock) => {
      const since = clock.now();
      make();
      async function isDone() {
        seen[name] = { lateMs: clock.now() - since - durations[name], polls: seen[name].polls + 1 };
        return seen[name].lateMs >= 0;
      }
      return { subject: "the part", isDone, timing: { kind: "part", since, gapMs: 1_000 } };
    });
    await ensure();
    return seen;
  }

  it("is noticed within its gap or an eighth of its time, and always within ten seconds", async () => {
    for (let ms = 100; ms < 400_000; ms = Math.ceil(ms * 1.3)) {
      for (const { lateMs } of await watch(ms, ms, ms))
        expect(lateMs).toBeLessThanOrEqual(Math.min(10_000, Math.max(1_000, ms / 8)) + 1);
    }
  });

  it("is polled less once its kind has been seen", async () => {
    expect((await watch(6_000, 6_000, 6_000)).map(({ polls }) => polls)).toEqual([7, 2, 2]);
  });

  it("is noticed within half its gap if it takes about as long as before", async () => {
    const [, ...later] = await watch(4_000, 3_700, 4_200, 3_900, 4_400);
    for (const { lateMs } of later) expect(lateMs).toBeLessThanOrEqual(500);
  });

  it("is polled at the widest gap again once it is well overdue", async () => {
    const [, overdue] = await watch(4_000, 30_000);
    const [unseen] = await watch(30_000);
    expect(overdue.polls).toBeLessThanOrEqual(unseen.polls + 1);
  });

  it("is not noticed late because one before it was slow", async () => {
    expect((await watch(2_000, 300_000, 2_000))[2].lateMs).toBeLessThanOrEqual(1_000);
    expect((await watch(300_000, 2_000))[1].lateMs).toBeLessThanOrEqual(10_000);
  });
});

describe("the log", () => {
  it("has a write before the cloud has finished it, and one whose answer was lost once it shows", async () => {
    const logged = [];
    const logger = { debug() {}, warn() {}, info: (_, message) => logged.push(message) };
    const write = (name, tries, make, clock) =>
      name === "a" ? taking(10_000)(name, tries, make, clock) : (make() ?? lost());
    const { ensure } = arrange(["a", "b"], write, { logger });
    await ensure({ wait: false });
    expect(logged).toEqual(["create part a"]);
    await ensure();
    expect(logged).toEqual(["create part a", "create part b"]);
  });
});

describe("waiting", () => {
  it("sends each step only when the one before has finished", async () => {
    const { ensure, clock } = arrange(["a", "b"], taking(10_000));
    const start = clock.now();
    expect(namesOf(await ensure())).toEqual(["a", "b"]);
    expect(clock.now() - start).toBeGreaterThanOrEqual(20_000);
  });

  it("with wait: false never sleeps, and withholds the address until the end", async () => {
    const { ensure, clock, sent } = arrange(["a"], taking(10_000));
    const start = clock.now();
    const early = [await ensure({ wait: false }), await ensure({ wait: false })];
    const unfinished = { changes: [], skipped: [], warnings: [], annotations: {}, done: false };
    expect(early).toEqual([500, 1000].map((retryAfterMs) => ({ ...unfinished, retryAfterMs })));
    expect(clock.now()).toBe(start);
    clock.advance(10_000);
    expect(await ensure({ wait: false })).toMatchObject({
      done: true,
      status: STATUS,
      annotations: { id: "1" },
    });
    expect(sent).toEqual(["a"]);
  });

  it("gives up after waitTimeoutMs, and names what it waited for", async () => {
    const { ensure } = arrange(["a"], taking(Number.POSITIVE_INFINITY), { waitTimeoutMs: 30_000 });
    await expect(ensure()).rejects.toThrow("30 s of waiting for the part");
  });

  it("asks a wait function before each pause, and hands back when it says no", async () => {
    const { ensure } = arrange(["a"], taking(10_000));
    const answers = [true, true, false];
    expect(await ensure({ wait: () => answers.shift() })).toMatchObject({ done: false, retryAfterMs: 2_000 });
  });

  it("reaches its deadline when ensure and update take turns at a stuck balancer", async () => {
    const busy = () => raise(failure("busy"));
    const { loadBalancer, clock } = arrange(["a"], busy, { waitTimeoutMs: 30_000 });
    const turn = (operation) => {
      clock.advance(20_000);
      return loadBalancer[operation](service, [], { wait: false });
    };
    await turn("ensure");
    await turn("update");
    await expect(turn("ensure")).rejects.toMatchObject({ code: "timeout" });
    expect((await turn("update")).done).toBe(false);
  });

  it("hands a long Retry-After to the caller, whose next call does not wait it out", async () => {
    const maintenance = failure("unavailable", { mayHaveApplied: true, retryAfterMs: 3_600_000 });
    const { ensure, clock } = arrange(["a"], (_, n, make) => (n === 1 ? raise(maintenance) : make()));
    const start = clock.now();
    await expect(ensure()).rejects.toBe(maintenance);
    expect([namesOf(await ensure()), clock.now() - start]).toEqual([["a"], 2_000]);
  });

  it("waits out a busy cloud", async () => {
    const { ensure, sent } = arrange(["a"], (_, n, make) => (n < 6 ? raise(failure("busy")) : make()));
    expect([namesOf(await ensure()), sent.length]).toEqual([["a"], 6]);
  });

  it("lets two calls for one Service take turns", async () => {
    const { ensure, sent } = arrange(["a"], taking(1_000));
    await Promise.all([ensure(), ensure()]);
    expect(sent).toEqual(["a"]);
  });
});

describe("a lost answer", () => {
  it("leads to a survey, which finds the change made", async () => {
    const { ensure, sent } = arrange(["a"], (_, __, make) => make() ?? lost());
    expect([namesOf(await ensure()), sent]).toEqual([["a"], ["a"]]);
  });

  it("is given time to show, even if the caller comes back early", async () => {
    const { ensure, sent, made, clock } = arrange(["a"], lost);
    const { retryAfterMs } = await ensure({ wait: false });
    expect(await ensure({ wait: false })).toMatchObject({ done: false, retryAfterMs });
    made.add("a");
    clock.advance(retryAfterMs);
    expect([(await ensure({ wait: false })).done, sent]).toEqual([true, ["a"]]);
  });

  it.each([false, true])("is given time to show before a deletion looks for it (wait: %s)", async (wait) => {
    const { ensure, loadBalancer, sent } = arrange(["a"], lost);
    await Promise.allSettled([ensure({ wait })]);
    sent.length = 0;
    const { done, retryAfterMs } = await loadBalancer.delete(service, { wait: false });
    expect([done, retryAfterMs, sent]).toEqual([false, wait ? 6_000 : 2_000, []]);
  });

  it("is an error the third time in a row", async () => {
    const { ensure, sent } = arrange(["a"], lost);
    await expect(ensure()).rejects.toMatchObject({ code: "timeout" });
    expect(sent).toHaveLength(3);
  });
});

describe("a refusal", () => {
  const refusing = (bad, code) => (name, _, make) => (name === bad ? raise(failure(code)) : make());

  it("of one Node skips that Node, and is asked only once", async () => {
    const { ensure, sent } = arrange(["node-1", "node-2"], refusing("node-1", "rejected"));
    expect(await ensure()).toMatchObject({ done: true, skipped: [{ node: "node-1", code: "rejected" }] });
    expect(sent).toEqual(["node-1", "node-2"]);
  });

  it.each([
    ["listener", "rejected"],
    ["node-1", "unauthorized"],
  ])("of %s as %s ends the call", async (bad, code) => {
    const { ensure, sent } = arrange([bad, "next"], refusing(bad, code));
    await expect(ensure()).rejects.toMatchObject({ code });
    expect(sent).toEqual([bad]);
  });
});

it("stops when the cloud accepts a change and does not keep it", async () => {
  const { ensure, sent } = arrange(["a"], () => undefined);
  await expect(ensure()).rejects.toMatchObject({ code: "not-converging" });
  expect(sent).toEqual(["a", "a"]);
});

it("plans without a clusterID, and writes only with one", async () => {
  const { loadBalancer, sent } = arrange(["a"], undefined, { clusterID: undefined });
  expect(namesOf(await loadBalancer.plan(service, []))).toEqual(["a"]);
  await expect(loadBalancer.delete(service)).rejects.toMatchObject({
    hint: expect.stringContaining("kube-system"),
  });
  expect(sent).toEqual([]);
});
