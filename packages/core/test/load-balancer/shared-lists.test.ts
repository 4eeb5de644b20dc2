import { CloudError } from "@mooring/core";
import { SharedLists } from "@mooring/core/driver";
import { createManualClock } from "@mooring/core/testing";
import { expect, it } from "vitest";

const stepOf = (action, resource, impact?) => ({
  change: { action, resource, name: "x", summary: "", impact },
});
const CROWD = ["a", "b", "c"];

/** A survey's `source` is the number of the list that served it, or "own". */
function createProject({ size = 1, steps = [], read = async (_signal) => {} } = {}) {
  const clock = createManualClock();
  const lists = new SharedLists(clock, ({ change }) => change.resource === "member");
  let reads = 0;
  const list = lists.add(async (signal) => {
    const number = ++reads;
    await read(signal);
    return Array(size).fill(number);
  });
  const jobOf = (uid, maxAgeMs?) =>
    lists.share(
      { service: { uid }, maxAgeMs },
      {
        async survey(_signal, reader) {
          if (uid === "sharer") reader?.dependOn("balancer");
          return { steps, source: (await reader?.get(list))?.[0] ?? "own" };
        },
        apply: async () => Promise.reject(new Error("no answer")),
      },
    );
  const survey = async (uids, maxAgeMs?) =>
    (await clock.finish(Promise.all(uids.map((uid) => jobOf(uid, maxAgeMs).survey(undefined))))).map(
      ({ source }) => source,
    );
  return { clock, lists, jobOf, survey, reads: () => reads };
}

it("lists for three Services, and never for two", async () => {
  const { survey } = createProject();
  expect(await survey(["a", "b", "a", "b"])).toEqual(["own", "own", "own", "own"]);
  expect(await survey(CROWD)).toEqual([1, 1, 1]);
});

it("serves a call only from a list that began after it, unless it says since when it has waited", async () => {
  const { clock, survey } = createProject();
  await survey(CROWD);
  expect(await survey(["a"])).toEqual(["own"]);
  await clock.advance(5_000);
  expect([await survey(["d"], 5_001), await survey(["d"], 5_000)]).toEqual([[1], ["own"]]);
  await clock.advance(25_000);
  expect(await survey(["d"], Number.POSITIVE_INFINITY)).toEqual(["own"]);
});

it("keeps a list from a Service that has written since, even without an answer", async () => {
  const { lists, jobOf, survey } = createProject();
  await survey(CROWD);
  await expect(jobOf("a", 1_000).apply(stepOf("create", "member"), undefined)).rejects.toThrow("no answer");
  lists.outdate("balancer");
  expect(await survey(["a", "b", "sharer"], 1_000)).toEqual(["own", 1, "own"]);
});

it.each([
  [stepOf("create", "listener"), 1],
  [stepOf("delete", "member", "interrupts"), 1],
  [stepOf("create", "listener", "interrupts"), "own"],
  [stepOf("update", "load-balancer"), "own"],
  [stepOf("delete", "pool"), "own"],
])("plans %j from the source %s", async (step, source) => {
  const { survey } = createProject({ steps: [stepOf("create", "member"), step] });
  expect(await survey(CROWD)).toEqual([source, source, source]);
});

it("does not keep a large project listed for a few Services", async () => {
  const { survey, reads } = createProject({ size: 1_000 });
  for (let round = 0; round < 100; round++) await survey(CROWD);
  expect(reads()).toBe(2);
});

const unreadable = new CloudError("Unreadable.", { code: "bad-response", hint: "None." });

it.each([
  ["fails", () => Promise.reject(unreadable)],
  ["hangs", () => new Promise(() => {})],
])("goes on without a list that %s, and tries it ever more rarely", async (_, read) => {
  const { clock, survey, reads } = createProject({ read });
  const counts = [];
  for (const pauseMs of [0, 59_000, 1_000, 119_000, 1_000]) {
    await clock.advance(pauseMs);
    expect(await survey(CROWD)).toEqual(["own", "own", "own"]);
    counts.push(reads());
  }
  expect(counts).toEqual([1, 1, 2, 2, 3]);
});

it("sends no further requests when the cloud has asked for a pause", async () => {
  const limited = new CloudError("Slow down.", { code: "rate-limited", hint: "Wait.", retryAfterMs: 90_000 });
  await expect(createProject({ read: () => Promise.reject(limited) }).survey(CROWD)).rejects.toBe(limited);
});

const failing = (mayHaveApplied) => () =>
  Promise.reject(new CloudError("Failed.", { code: "unavailable", hint: "None.", mayHaveApplied }));

it.each([
  ["got no answer", failing(true), "own"],
  ["got no answer while its step was awaited", async () => ({ isDone: failing(true) }), "own"],
  ["was turned away", failing(false), 1],
])("after a write that %s, a later list is used only if nothing can follow", async (_, apply, source) => {
  const { clock, lists, survey } = createProject();
  const job = lists.share({ service: { uid: "d" }, maxAgeMs: 1 }, { apply });
  const sending = job
    .apply(stepOf("create", "member"), undefined)
    .then((pending) => pending.isDone(undefined));
  await expect(sending).rejects.toThrow("Failed.");
  expect(await survey([...CROWD, "d"], 1)).toEqual([1, 1, 1, source]);
  await clock.advance(61_000);
  expect(await survey([...CROWD, "d"], 1)).toEqual([2, 2, 2, 2]);
});
