import { setImmediate } from "node:timers/promises";
import { SharedRead } from "@mooring/core/driver";
import { expect, it } from "vitest";

/** Each read stays open until the test settles it. */
function arrange() {
  const reads = [];
  const clock = { time: 1_000, now: () => clock.time };
  const read = (signal) => new Promise((resolve, reject) => reads.push({ signal, resolve, reject }));
  const shared = new SharedRead(read, clock);
  async function settle(how, value) {
    await setImmediate();
    reads.at(-1)[how](value);
  }
  const getting = async (value, maxAgeMs) =>
    (await Promise.all([shared.get(maxAgeMs), settle("resolve", value)]))[0];
  return { shared, reads, clock, settle, getting };
}

it("gives concurrent callers one read, even those who want it fresh", async () => {
  const { shared, reads, settle } = arrange();
  const callers = Promise.all([shared.get(0), shared.get(0), shared.get(50)]);
  await settle("resolve", "a");
  expect([await callers, reads.length]).toEqual([["a", "a", "a"], 1]);
});

it("counts a value's age from when its read began", async () => {
  const { shared, clock, settle, getting } = arrange();
  const slow = shared.get(100);
  await setImmediate();
  clock.time += 99;
  await settle("resolve", "old");
  await slow;
  expect(await getting("unused", 100)).toBe("old");
  clock.time += 1;
  expect(await getting("new", 100)).toBe("new");
});

it("never answers maxAgeMs 0 from a read that began before the call", async () => {
  const { shared, reads, settle } = arrange();
  const early = shared.get(0);
  await setImmediate();
  const late = Promise.all([shared.get(0), shared.get(0)]);
  await settle("resolve", "before");
  await settle("resolve", "after");
  expect([await early, await late, reads.length]).toEqual(["before", ["after", "after"], 2]);
});

it("does not cache a failure", async () => {
  const { shared, settle, getting } = arrange();
  await Promise.all([expect(shared.get(100)).rejects.toBe("down"), settle("reject", "down")]);
  expect(await getting("up", 100)).toBe("up");
});

it("cancels a read only when its last caller has left", async () => {
  const { shared, reads, getting } = arrange();
  const controllers = [new AbortController(), new AbortController()];
  const outcomes = controllers.map(({ signal }) => shared.get(100, signal).catch((reason) => reason));
  await setImmediate();
  for (const [i, controller] of controllers.entries()) {
    controller.abort(i);
    expect([await outcomes[i], reads[0].signal.aborted]).toEqual([i, i === 1]);
  }
  reads[0].resolve("abandoned");
  expect(await getting("wanted", 100)).toBe("wanted");
});

it("reads again when the clock is set back", async () => {
  const { clock, getting } = arrange();
  await getting("a", 100);
  clock.time -= 1;
  expect(await getting("b", 100)).toBe("b");
});

it("discards only the value that was seen to fail", async () => {
  const { shared, getting } = arrange();
  await getting("a", 100);
  shared.discard("a");
  await getting("b", 100);
  shared.discard("a");
  expect(await getting("c", 100)).toBe("b");
});

it("gives a caller after a change nothing from a read that began before it", async () => {
  const finish: (() => void)[] = [];
  const read = () => new Promise((resolve) => finish.push(() => resolve(finish.length)));
  const shared = new SharedRead(read, { now: () => 0, sleep: async () => {} });
  const before = shared.get(1_000);
  await expect.poll(() => finish, { interval: 1 }).toHaveLength(1);
  shared.invalidate();
  const after = shared.get(1_000);
  finish[0]();
  expect(await before).toBe(1);
  const later = shared.get(1_000);
  await expect.poll(() => finish, { interval: 1 }).toHaveLength(2);
  finish[1]();
  expect([await after, await later]).toEqual([2, 2]);
});
