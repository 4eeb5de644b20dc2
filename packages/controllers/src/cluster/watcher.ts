import { CloudError, isCloudError } from "@mooring/core";
import { withSignals } from "@mooring/core/internal";
import { backoffMs, pause, startTimer } from "../runtime/time.ts";
import type { Settings } from "../settings.ts";
import type { Cache, Watched } from "./cache.ts";
import { logFailure } from "./events.ts";

/** The API server ends each watch after this long, so a longer silence is a dead connection. */
const WATCH_SECONDS = 60;
const STALL_MS = (WATCH_SECONDS + 15) * 1_000;
/** Bounds the harm of an event that was lost unnoticed. */
const RELIST_MS = 1_800_000;
const BACKOFF = { firstMs: 500, maxMs: 15_000 };

type Fed = Pick<Cache<Watched>, "resource" | "load" | "apply">;

/** Keeps a cache current: it lists, watches, and lists again after any failure. */
export class Watcher {
  /** When the API server last gave anything but an error. */
  lastContactAt: number;
  readonly #cache: Fed;
  readonly #settings: Settings;
  #failures = 0;

  constructor(cache: Fed, settings: Settings) {
    this.#cache = cache;
    this.#settings = settings;
    this.lastContactAt = settings.clock.now();
  }

  get name(): string {
    return `watch-${this.#cache.resource}`;
  }

  /** Runs until the signal aborts. `onListed` is called after each complete list. */
  async run(signal: AbortSignal, onListed: () => void): Promise<void> {
    const { clock, logger } = this.#settings;
    while (!signal.aborted) {
      try {
        let version = await this.#cache.load(signal);
        const listedAt = clock.now();
        this.lastContactAt = listedAt;
        onListed();
        while (clock.now() - listedAt < RELIST_MS) version = await this.#watch(version, signal);
      } catch (error) {
        if (signal.aborted) return;
        const isRoutine = isCloudError(error) && error.status === 410;
        if (!isRoutine) logFailure(logger, { loop: this.name }, error);
        await pause(clock, backoffMs(++this.#failures, BACKOFF, error), signal);
      }
    }
  }

  /** Follows one watch to its end, and gives the version to resume from. */
  #watch(since: string, signal: AbortSignal): Promise<string> {
    const { cluster, clock } = this.#settings;
    return withSignals([signal], async (watch) => {
      const startedAt = clock.now();
      const cancelAlarm = startTimer(clock, STALL_MS, () => watch.abort(this.#stalled()));
      const options = { resourceVersion: since, timeoutSeconds: WATCH_SECONDS };
      let version = since;
      try {
        for await (const event of cluster.watch(this.#cache.resource, options, watch.signal)) {
          this.#cache.apply(event);
          version = event.object.metadata.resourceVersion ?? version;
          this.lastContactAt = clock.now();
        }
      } finally {
        cancelAlarm();
      }
      watch.signal.throwIfAborted();
      this.#failures = 0;
      this.lastContactAt = clock.now();
      // A proxy that closes every watch at once must not make us spin.
      if (this.lastContactAt - startedAt < BACKOFF.firstMs) await clock.sleep(BACKOFF.firstMs, signal);
      return version;
    });
  }

  #stalled(): CloudError {
    return new CloudError(`Kubernetes: the watch of ${this.#cache.resource} has stalled.`, {
      code: "timeout",
      hint: "It is listed again. If this repeats, look for a proxy that drops idle connections.",
    });
  }
}
