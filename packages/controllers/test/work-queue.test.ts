import { WorkQueue } from "@mooring/controllers";
import { CloudError } from "@mooring/core";
import { createManualClock } from "@mooring/core/testing";
import { expect, it, onTestFinished, vi } from "vitest";

/** A running queue. `starts` has `key@second` for each job. */
function queueOf(job = async (_key, _signal, _clock) => {}, options = {}) {
  const clock = createManualClock({ start: 0 });
  const starts = [];
  const handle = (key, signal) => {
    starts.push(`${key}@${clock.now() / 1_000}`);
    return job(key, signal, clock);
  };
  const queue = new WorkQueue({ clock, handle, onError() {}, ...options });
  const stop = new AbortController();
  const running = queue.run(stop.signal);
  onTestFinished(() => stop.abort());
  return { clock, queue, starts, stop, running };
}

const takesTenSeconds = (_, signal, clock) => clock.sleep(10_000, signal);

it("folds a burst into one job, and runs one more for what came during it, never two at once", async () => {
  const { clock, queue, starts } = queueOf(takesTenSeconds, { concurrency: 4 });
  for (const key of "aab") queue.add(key);
  await clock.advance(1_000);
  for (const key of "aac") queue.add(key);
  expect(queue.longestJobMs).toBe(1_000);
  await clock.advance(60_000);
  expect(starts).toEqual(["a@0", "b@0", "c@1", "a@10"]);
});

it("keeps to its concurrency, and lets urgent work pass background work", async () => {
  const { clock, queue, starts } = queueOf(takesTenSeconds);
  for (const key of "abc") queue.add(key, { background: true });
  await clock.advance(1_000);
  for (const key of "dc") queue.add(key);
  expect(queue.size).toBe(3);
  await clock.advance(60_000);
  expect(starts).toEqual(["a@0", "d@10", "c@20", "b@30"]);
});

it("honours the earliest of several delays, once", async () => {
  const { clock, queue, starts } = queueOf();
  for (const delayMs of [9_000, 3_000, 6_000]) queue.add("a", { delayMs });
  await clock.advance(60_000);
  expect(starts).toEqual(["a@3"]);
});

it("backs off up to its limit, waits as long as the cloud asks, and starts over after a success", async () => {
  const plain = new Error("no");
  const limited = new CloudError("no", { code: "rate-limited", hint: "", retryAfterMs: 30_000 });
  const [outcomes, errors] = [[plain, plain, plain, plain, limited, { requeueAfterMs: 10_000 }, plain], []];
  const job = async () => {
    const outcome = outcomes.shift();
    if (outcome instanceof Error) throw outcome;
    return outcome;
  };
  const { clock, queue, starts } = queueOf(job, {
    backoff: { firstMs: 1_000, maxMs: 4_000 },
    onError: (error) => errors.push(error),
  });
  queue.add("a");
  await clock.advance(600_000);
  expect(starts).toEqual(["a@0", "a@1", "a@3", "a@7", "a@11", "a@41", "a@51", "a@52"]);
  expect(errors).toHaveLength(6);
});

it("cancels its jobs and timers when stopped", async () => {
  const errors = [];
  const { clock, queue, starts, stop, running } = queueOf(takesTenSeconds, {
    onError: (error) => errors.push(error),
  });
  for (const key of "ab") queue.add(key);
  queue.add("c", { delayMs: 5_000 });
  await clock.advance();
  stop.abort();
  await running;
  expect([starts, errors, clock.sleepers]).toEqual([["a@0"], [], 0]);
});

it("names a bad option", () => {
  expect(() => new WorkQueue({ handle: async () => {}, concurrency: 0 })).toThrow(/concurrency/);
});

it("lets a key that is added again keep its place", async () => {
  const { clock, queue, starts } = queueOf(takesTenSeconds);
  for (let round = 0; round < 4; round++) {
    for (const key of "abc") queue.add(key, { background: true });
    await clock.advance(round === 0 ? 5_000 : 10_000);
  }
  expect(starts).toEqual(["a@0", "b@10", "c@20", "a@30"]);
});

it("serves urgent work first, and normal work at every fifth turn", async () => {
  const { clock, queue, starts } = queueOf(takesTenSeconds);
  queue.add("z", { background: true });
  for (const key of "xy") queue.add(key);
  for (const key of "abcdef") queue.add(key, { urgent: true });
  await clock.advance(1_000);
  expect(queue.hasUrgent).toBe(true);
  await clock.advance(600_000);
  expect([starts.map(([key]) => key).join(""), queue.hasUrgent]).toEqual(["abcdxefyz", false]);
});

it("waits no longer than its limit, or a minute, when the cloud asks for an hour", async () => {
  const error = new CloudError("no", { code: "unavailable", hint: "", retryAfterMs: 3_600_000 });
  const { clock, queue, starts } = queueOf(() => Promise.reject(error), {
    backoff: { firstMs: 1, maxMs: 2 },
  });
  queue.add("a");
  await clock.advance(130_000);
  expect(starts).toEqual(["a@0", "a@60", "a@120"]);
});

it("prints an error that no onError takes, and tries again", async () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const error = new Error("no");
  const { clock, queue, starts } = queueOf(() => Promise.reject(error), { onError: undefined });
  queue.add("a");
  await clock.advance(1_000);
  expect(starts).toEqual(["a@0", "a@1"]);
  expect(printed).toHaveBeenCalledWith(expect.any(String), "a", error);
});
