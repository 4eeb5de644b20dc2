import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import type { Clock } from "./clock.ts";

/** Work that the cloud has accepted and not yet finished. */
export interface Pending {
  /** What is awaited, for the message if it never ends. */
  readonly subject: string;
  /** Asks the cloud once. Throws if the work has failed. */
  isDone(signal: AbortSignal | undefined): Promise<boolean>;
  /** Asked once a balancer's step is done. If it has turned out otherwise than planned, there is another survey. */
  needsSurvey?(): boolean;
  /** With this, a balancer's wait polls when the work is likely to end. Without it, the gaps double. */
  readonly timing?: Timing | undefined;
  /** In place of `timing`, for waits that keep time with each other: how long until `isDone` is to be asked. */
  delayMs?(): number;
}

/** What is known of when some work will end. */
export interface Timing {
  /** Work of one kind takes about equally long. A provider remembers each kind, so there must be few. */
  readonly kind: string;
  /** When the cloud accepted it. */
  readonly since: number;
  /** The gap between polls, until the work has taken so long that a longer one is hardly felt. */
  readonly gapMs: number;
}

/** How long to wait, and on which clock. A `Connection` fits. */
export interface Patience {
  readonly clock: Clock;
  readonly waitTimeoutMs: number;
}

/** A delay that doubles from `firstMs` up to `maxMs`. */
export interface Backoff {
  readonly firstMs: number;
  readonly maxMs: number;
}

/** The delay before the next try, after `tries` in a row that did not succeed. */
export function doublingDelayMs({ firstMs, maxMs }: Backoff, tries: number): number {
  return Math.min(maxMs, firstMs * 2 ** (tries - 1));
}

/** Short work is noticed soon, and long work costs few requests. */
export function pollDelayMs(pollsSoFar: number, backoff: Backoff = { firstMs: 500, maxMs: 10_000 }): number {
  return doublingDelayMs(backoff, pollsSoFar + 1);
}

export function waitedTooLong(subject: string, waitTimeoutMs: number): CloudError {
  return new CloudError(`Gave up after ${waitTimeoutMs / 1000} s of waiting for ${subject}.`, {
    code: "timeout",
    hint: "The cloud may still finish it, and the next call goes on from there. Raise waitTimeoutMs on a slow cloud.",
  });
}

/** Polls until the work is done, or throws a `timeout` error. */
export async function waitFor(pending: Pending, { clock, waitTimeoutMs }: Patience, signal?: AbortSignal) {
  const deadline = clock.now() + waitTimeoutMs;
  for (let polls = 0; clock.now() < deadline; polls++) {
    await clock.sleep(pollDelayMs(polls), signal);
    if (await pending.isDone(signal)) return;
  }
  throw waitedTooLong(pending.subject, waitTimeoutMs);
}

/** Repeats a write for as long as the cloud says that it is busy with another. */
export async function whenNotBusy<T>(
  write: () => Promise<T>,
  { clock, waitTimeoutMs }: Patience,
  signal?: AbortSignal,
): Promise<T> {
  const deadline = clock.now() + waitTimeoutMs;
  for (let polls = 0; ; polls++) {
    try {
      return await write();
    } catch (error) {
      if (!isCloudError(error, "busy") || clock.now() >= deadline) throw error;
    }
    await clock.sleep(pollDelayMs(polls), signal);
  }
}
