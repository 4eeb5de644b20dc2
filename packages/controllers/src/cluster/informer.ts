import { isDeepStrictEqual } from "node:util";
import { type Clock, CloudError, isCloudError, type Logger } from "@mooring/core";
import { isSameKind, withSignals } from "@mooring/core/internal";
import { FailureLog } from "../runtime/failure-log.ts";
import { afterDelay, backoffMs, pause, whenAborted } from "../runtime/time.ts";
import { Cache, type Fed, load, type Source } from "./cache.ts";
import type { Client } from "./client.ts";
import type { Identified } from "./objects.ts";

/** The API server ends each watch after this long, so a longer silence is a dead connection. */
const WATCH_SECONDS = 60;
const STALL_MS = (WATCH_SECONDS + 15) * 1_000;
/** Bounds the harm of an event that was lost unnoticed. */
const RELIST_MS = 1_800_000;
const BACKOFF = { firstMs: 500, maxMs: 15_000 };

interface Settings {
  readonly client: Client;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** One controller's share in an informer. */
export interface Subscription<C = unknown> {
  readonly name: string;
  readonly cache: C;
  /** Resolves once the cache is full, or the signal has aborted. */
  readonly listed: Promise<void>;
  /** Resolves once the first try to fill the cache has succeeded or failed. */
  readonly tried: Promise<void>;
  /** Resolves once the signal has aborted and, if nobody else needs it, the watch has ended. */
  readonly ended: Promise<void>;
  /** When the API server last gave anything but an error. */
  lastContactAt(): number;
  /** Why the cache is not being kept current, if a failure is the reason. */
  failure(): unknown;
}

interface Subscriber {
  readonly cache: Fed;
  onListed(): void;
  /** A list that works does not show that a failure has ended, since the watch may be what fails. */
  onWatched(): void;
  onFailure(error: unknown, hasEverWatched: boolean): void;
}

const informers = new WeakMap<Client, Set<Informer>>();

/**
 * Keeps a cache current until the signal aborts. Subscribers to the same objects share one watch, and those that trim
 * them alike share the cache too. Failures are retried, and logged unless `handles` says that it has seen to them.
 */
export function subscribe<T extends Identified>(
  source: Source<T>,
  { client, clock, logger }: Settings,
  signal: AbortSignal,
  handles?: (error: unknown, hasEverWatched: boolean) => boolean,
): Subscription<Cache<T>> {
  const running = informers.get(client) ?? new Set();
  const informer =
    [...running].find((one) => one.serves(source, clock)) ?? new Informer(client, source, clock);
  informers.set(client, running.add(informer));

  const name = `watch-${source.kind.plural}`;
  const cache = informer.cacheFor(source);
  let onListed = () => {};
  const filled = new Promise<void>((resolve) => {
    onListed = resolve;
  });
  let onFailed = () => {};
  const failed = new Promise<void>((resolve) => {
    onFailed = resolve;
  });
  const failures = new FailureLog({ loop: name }, { logger, clock });
  const onFailure = (error: unknown, hasEverWatched: boolean) => {
    onFailed();
    if (!handles?.(error, hasEverWatched)) failures.note(error);
  };
  const subscriber = { cache, onListed, onWatched: () => failures.end(), onFailure };
  informer.add(subscriber);
  const aborted = whenAborted(signal);
  const ended = aborted.then(() => informer.remove(subscriber, () => running.delete(informer)));
  return {
    name,
    cache,
    listed: Promise.race([filled, aborted]),
    tried: Promise.race([filled, failed, aborted]),
    ended,
    lastContactAt: () => informer.lastContactAt,
    failure: () => informer.failure,
  };
}

/** Feeds the caches of one kind and selection: it lists, watches, and lists again after any failure. */
class Informer {
  lastContactAt: number;
  failure: unknown;
  readonly #client: Client;
  readonly #source: Source<unknown>;
  readonly #clock: Clock;
  readonly #subscribers = new Set<Subscriber>();
  #caches: readonly Fed[] = [];
  #stop = new AbortController();
  #ended: Promise<unknown> = Promise.resolve();
  #failures = 0;
  #isCurrent = false;
  #hasEverWatched = false;

  constructor(client: Client, source: Source<unknown>, clock: Clock) {
    this.#client = client;
    this.#source = source;
    this.#clock = clock;
    this.lastContactAt = clock.now();
  }

  serves({ kind, selection }: Source<unknown>, clock: Clock): boolean {
    const own = this.#source;
    return clock === this.#clock && isSameKind(kind, own.kind) && isDeepStrictEqual(selection, own.selection);
  }

  cacheFor<T extends Identified>(source: Source<T>): Cache<T> {
    const shared = this.#caches.find((cache) => cache.source.trim === source.trim);
    return (shared as Cache<T> | undefined) ?? new Cache(this.#client, source);
  }

  add(subscriber: Subscriber): void {
    this.#subscribers.add(subscriber);
    if (this.#caches.includes(subscriber.cache)) {
      if (this.#isCurrent) subscriber.onListed();
      return;
    }
    // A new cache needs a list, and the watch has to go on from that.
    this.#caches = [...this.#caches, subscriber.cache];
    this.#isCurrent = false;
    this.#stop.abort("restarted");
    this.#stop = new AbortController();
    this.#ended = Promise.all([this.#ended, this.#run(this.#stop.signal)]);
  }

  async remove(subscriber: Subscriber, onIdle: () => void): Promise<void> {
    this.#subscribers.delete(subscriber);
    this.#caches = [...new Set([...this.#subscribers].map(({ cache }) => cache))];
    if (this.#subscribers.size > 0) return;
    onIdle();
    this.#stop.abort("stopped");
    await this.#ended;
  }

  async #run(signal: AbortSignal): Promise<void> {
    const clock = this.#clock;
    // Controllers that start together share the first list.
    await Promise.resolve();
    while (!signal.aborted) {
      try {
        let version = await load(this.#client, this.#source, this.#caches, signal);
        signal.throwIfAborted();
        const listedAt = clock.now();
        this.lastContactAt = listedAt;
        this.#isCurrent = true;
        this.failure = undefined;
        for (const { onListed } of this.#subscribers) onListed();
        while (clock.now() - listedAt < RELIST_MS) version = await this.#watch(version, signal);
      } catch (error) {
        if (signal.aborted) return;
        this.#isCurrent = false;
        const isRoutine = isCloudError(error) && error.status === 410;
        if (!isRoutine) this.failure = error;
        if (!isRoutine) for (const { onFailure } of this.#subscribers) onFailure(error, this.#hasEverWatched);
        await pause(clock, backoffMs(++this.#failures, BACKOFF, error), signal);
      }
    }
  }

  /** Follows one watch to its end, and gives the version to resume from. */
  #watch(since: string, signal: AbortSignal): Promise<string> {
    const [clock, { kind, selection }] = [this.#clock, this.#source];
    return withSignals([signal], async (watch) => {
      const startedAt = clock.now();
      afterDelay(clock, STALL_MS, watch.signal, () => watch.abort(this.#stalled()));
      const options = { resourceVersion: since, timeoutSeconds: WATCH_SECONDS };
      let version = since;
      try {
        for await (const event of this.#client.watch(kind, selection, options, watch.signal)) {
          watch.signal.throwIfAborted();
          for (const cache of this.#caches) cache.apply(event);
          version = event.object.metadata.resourceVersion ?? version;
          this.lastContactAt = clock.now();
        }
        watch.signal.throwIfAborted();
      } finally {
        watch.abort("ended");
      }
      this.#failures = 0;
      this.#hasEverWatched = true;
      for (const { onWatched } of this.#subscribers) onWatched();
      this.lastContactAt = clock.now();
      // A proxy that closes every watch at once must not make us spin.
      if (this.lastContactAt - startedAt < BACKOFF.firstMs) await clock.sleep(BACKOFF.firstMs, signal);
      return version;
    });
  }

  #stalled(): CloudError {
    return new CloudError(`Kubernetes: the watch of ${this.#source.kind.plural} has stalled.`, {
      code: "timeout",
      hint: "It is listed again. If this repeats, look for a proxy that drops idle connections.",
    });
  }
}
