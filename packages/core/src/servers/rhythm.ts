import type { Pending } from "../async/poll.ts";
import type { Waiting, Work } from "../async/tasks.ts";

// All waits keep to one beat, whenever each began. Those that one poll ends then go on together, and share the list
// that gives their results. Each period is twice the one before, so a slow beat always falls on a quick one.

/** No server is built in less time than the first, and a poll can be a list of the whole project. */
export const POLLING = { firstMs: 2_000, maxMs: 16_000 };
/** Each further wait puts the polls this much further apart, up to `maxMs`. */
const EACH_MS = 2_000;
/** In a crowd they also get a share of the time waited, so that slow work costs few more polls than quick work. */
const CROWD = { size: 10, share: 1 / 3, longestMs: 64_000 };

/** The longest period that fits into `ms`, or else the shortest. */
function periodOf(ms: number): number {
  return POLLING.firstMs * 2 ** Math.floor(Math.log2(Math.max(1, ms / POLLING.firstMs)));
}

/** A poll serves until the next beat. */
export function pollMaxAgeMs({ crowd, waitedMs, commonMs }: Waiting): number {
  if (crowd === 1) return 0;
  const stretchedMs = crowd < CROWD.size ? 0 : Math.min(CROWD.longestMs, waitedMs * CROWD.share);
  const periodMs = periodOf(Math.max(stretchedMs, Math.min(POLLING.maxMs, EACH_MS * (crowd - 1))));
  return (commonMs % periodMs) + 1;
}

function untilNextBeatMs({ waitedMs, commonMs }: Waiting): number {
  const periodMs = periodOf(Math.min(POLLING.maxMs, waitedMs));
  return periodMs - (commonMs % periodMs);
}

/** Waits for the cloud to end all of `works`. */
export function pendingOn(subject: string, works: readonly Work[]): Pending {
  return {
    subject,
    isDone: async (signal) => (await Promise.all(works.map((work) => work.check(signal)))).every(Boolean),
    delayMs: () => Math.min(...works.map(({ waiting }) => untilNextBeatMs(waiting))),
  };
}
