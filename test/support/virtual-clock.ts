import { setImmediate } from "node:timers/promises";

/** A fixed start, so that a run can be replayed. */
const START = Date.parse("2030-01-01T00:00:00Z");

let settling: Promise<void> | undefined;

/** Waits until no promise or immediate is left to run. Callers share one wait, or each would wait for the other. */
function settle(): Promise<void> {
  settling ??= (async () => {
    do await setImmediate();
    while (process.getActiveResourcesInfo().includes("Immediate"));
    settling = undefined;
  })();
  return settling;
}

/**
 * A clock for many concurrent loops: a sleeper wakes only when `advance` reaches its time, earliest first.
 * It waits for promises and immediates but not for sockets, so reach an HTTP fake through `inProcess`.
 */
export function createVirtualClock({ start = START } = {}) {
  let now = start;
  /** Latest first, so that the next to wake is popped. */
  const sleepers: { at: number; wake(): void }[] = [];
  const followers: ((ms: number) => void)[] = [];

  function moveTo(time: number) {
    const ms = time - now;
    if (ms <= 0) return;
    now = time;
    for (const follow of followers) follow(ms);
  }

  /** Wakes the sleepers that are due next, if that is no later than `limit`. */
  async function step(limit: number): Promise<boolean> {
    const at = sleepers.at(-1)?.at;
    if (at === undefined || at > limit) return false;
    moveTo(at);
    while (sleepers.at(-1)?.at === at) sleepers.pop()?.wake();
    await settle();
    return true;
  }

  return {
    now: () => now,

    sleep: (ms: number, signal?: AbortSignal) =>
      new Promise<void>((resolve, reject) => {
        signal?.throwIfAborted();
        const cancel = () => {
          sleepers.splice(sleepers.indexOf(sleeper), 1);
          reject(signal?.reason);
        };
        const wake = () => {
          signal?.removeEventListener("abort", cancel);
          resolve();
        };
        const sleeper = { at: now + Math.max(0, ms), wake };
        sleepers.splice(sleepers.findLastIndex(({ at }) => at > sleeper.at) + 1, 0, sleeper);
        signal?.addEventListener("abort", cancel, { once: true });
      }),

    /** Lets `ms` pass, and everything that is due in that time happen. */
    async advance(ms = 0) {
      const end = now + ms;
      await settle();
      while (await step(end));
      moveTo(end);
    },

    /** Lets time pass until `work` settles, and gives its outcome. */
    async finish<T>(work: Promise<T>, limitMs = 3_600_000): Promise<T> {
      let isSettled = false;
      void Promise.allSettled([work]).then(() => {
        isSettled = true;
      });
      const end = now + limitMs;
      await settle();
      while (!isSettled && (await step(end)));
      if (!isSettled) throw new Error(`The work has not ended after ${limitMs} virtual ms`);
      return work;
    },

    /** Keeps a fake cloud's own clock in step. Start the fake with `realTime: false`. */
    drive(fake: { advance(ms: number): void }) {
      followers.push((ms) => fake.advance(ms));
    },

    /** How many sleeps are under way. None are once everything has shut down cleanly. */
    get sleepers() {
      return sleepers.length;
    },
  };
}

/**
 * A `dispatcher` that reaches an HTTP fake without a socket, and logs to its `requests`.
 * `failNext` does not apply. `intercept` can stage faults instead: it may throw, wait, or give another reply.
 */
export function inProcess(fake, intercept = (_request, answer) => answer()) {
  return {
    async request({ path: target, method, headers, body: text, signal }) {
      signal?.throwIfAborted();
      const { pathname: path, searchParams: query } = new URL(target, fake.url);
      const body = text ? JSON.parse(text) : undefined;
      const lowerCased = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
      const request = { method, path, query, body, headers: Object.fromEntries(lowerCased) };
      // Encoded at once, since a reply can share objects with the fake's live records.
      const encoded = (reply) => ({
        ...reply,
        body: typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body),
      });
      const reply = encoded(await intercept({ ...request, signal }, () => encoded(fake.answer(request))));
      fake.requests.push({ method, path, query: query.toString(), body, status: reply.status });
      const replyHeaders = Object.entries(reply.headers ?? {}).map(([name, value]) => [
        name.toLowerCase(),
        value,
      ]);
      return {
        statusCode: reply.status,
        headers: Object.fromEntries(replyHeaders),
        body: [Buffer.from(reply.body ?? "")],
      };
    },
  };
}
