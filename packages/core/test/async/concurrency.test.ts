import { getEventListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { CloudError } from "@mooring/core";
import { abortable, allEnded, Batcher, KeyedLock, Limiter, waitFor, whenNotBusy } from "@mooring/core/driver";
import { mapLimited, onAbort, withSignals } from "@mooring/core/internal";
import { createFakeClock } from "@mooring/core/testing";
import { expect, it } from "vitest";
import { systemClock } from "../../src/async/clock.ts";

function tracer() {
  const trace = [];
  const job = (name) => async () => {
    trace.push(`+${name}`);
    await setImmediate();
    trace.push(`-${name}`);
  };
  return { trace, job };
}

it("maps a few items at a time, and gives the results in the order of the items", async () => {
  const counts = { running: 0, most: 0 };
  const results = await mapLimited([3, 1, 2, 1, 1], 2, async (turns) => {
    counts.most = Math.max(counts.most, ++counts.running);
    for (let turn = 0; turn < turns; turn++) await setImmediate();
    counts.running -= 1;
    return turns * 10;
  });
  expect([results, counts.most]).toEqual([[30, 10, 20, 10, 10], 2]);
});

it("maps every item before it throws the failure of the first that failed", async () => {
  const { trace, job } = tracer();
  const slowFailure = () => job("a")().then(() => Promise.reject(new Error("first")));
  const jobs = [slowFailure, () => Promise.reject(new Error("second")), job("b"), job("c")];
  await expect(mapLimited(jobs, 2, (run) => run())).rejects.toThrow("first");
  expect(trace.filter((entry) => entry.startsWith("-"))).toEqual(["-a", "-b", "-c"]);
});

it("runs a Limiter's jobs in order, past one that fails and one that is cancelled", async () => {
  const { trace, job } = tracer();
  const limiter = new Limiter(1);
  const controller = new AbortController();
  const jobs = [
    limiter.run(job("a")),
    limiter.run(() => Promise.reject(new Error("failed"))),
    limiter.run(job("cancelled"), controller.signal),
    limiter.run(job("b")),
  ];
  controller.abort();
  await Promise.allSettled(jobs);
  expect([trace.join(" "), limiter.idle]).toEqual(["+a -a +b -b", true]);
});

it("runs one job for each key of a KeyedLock", async () => {
  const { trace, job } = tracer();
  const lock = new KeyedLock();
  await Promise.all([lock.run("x", job("x1")), lock.run("x", job("x2")), lock.run("y", job("y"))]);
  expect(trace.join(" ")).toBe("+x1 +y -x1 +x2 -y -x2");
});

it("lets every job end before allEnded throws", async () => {
  const { trace, job } = tracer();
  await expect(allEnded([Promise.reject(new Error("first")), job("slow")()])).rejects.toThrow("first");
  expect(trace).toContain("-slow");
});

it("puts one listener on a signal, however many wait on it", async () => {
  const controller = new AbortController();
  const forever = ({ signal }) => abortable(new Promise(() => {}), signal);
  const waits = Array.from({ length: 50 }, () => withSignals([controller.signal], forever).catch(String));
  expect(getEventListeners(controller.signal, "abort")).toHaveLength(1);
  controller.abort("stop");
  expect(new Set(await Promise.all(waits))).toEqual(new Set(["stop"]));
});

it("ends a sleep that is cancelled", async () => {
  await expect(systemClock.sleep(3_600_000, AbortSignal.abort("stop"))).rejects.toBe("stop");
});

it("polls ever more slowly, and gives up after waitTimeoutMs", async () => {
  const clock = createFakeClock({ realTime: false });
  const start = clock.now();
  const asked = [];
  const pending = { subject: "the action", isDone: async () => asked.push(clock.now() - start) < 0 };
  await expect(waitFor(pending, { clock, waitTimeoutMs: 4_000 })).rejects.toThrow(
    "4 s of waiting for the action",
  );
  expect(asked).toEqual([500, 1500, 3500, 7500]);
});

it("repeats a write only while the cloud is busy", async () => {
  const codes = ["busy", "busy", "conflict", "busy"];
  const write = () => Promise.reject(new CloudError("No.", { code: codes.shift(), hint: "None." }));
  const patience = { clock: createFakeClock(), waitTimeoutMs: 60_000 };
  await expect(whenNotBusy(write, patience)).rejects.toMatchObject({ code: "conflict" });
});

it("removes only its own listener when one unsubscribes twice", () => {
  const controller = new AbortController();
  const heard = [];
  const unsubscribe = onAbort(controller.signal, () => heard.push("first"));
  onAbort(controller.signal, () => heard.push("second"));
  unsubscribe();
  unsubscribe();
  controller.abort();
  expect(heard).toEqual(["second"]);
});

it("runs no job for a batch whose callers have all left, and cancels a shared job with its last caller", async () => {
  const jobs = [];
  const batcher = new Batcher(
    (items, signal) => new Promise((end) => jobs.push({ size: items.size, signal, end })),
  );
  const [leaver, one, other] = Array.from({ length: 3 }, () => new AbortController());
  const first = batcher.add("port", {});
  await expect.poll(() => jobs).toHaveLength(1);
  const left = batcher.add("port", {}, leaver.signal);
  leaver.abort("left");
  await expect(left).rejects.toBe("left");
  const shared = [one, other].map(({ signal }) => batcher.add("port", {}, signal).catch((reason) => reason));
  jobs[0].end();
  await first;
  await expect.poll(() => jobs.map(({ size }) => size)).toEqual([1, 2]);
  one.abort("one");
  expect([await shared[0], jobs[1].signal.aborted]).toEqual(["one", false]);
  other.abort("other");
  expect([await shared[1], jobs[1].signal.aborted]).toEqual(["other", true]);
});
