import type { Clock } from "../async/clock.ts";
import { ExpiringMap } from "../async/expiring-map.ts";
import type { Pending } from "../async/poll.ts";
import { LONGEST_SHARING_MS, SharedRead } from "../async/shared-read.ts";
import { Shortcut } from "../async/shortcut.ts";
import { isCloudError } from "../errors/cloud-error.ts";
import type { Step } from "../loop/job.ts";
import type { BalancerJob, EnsureRequest, Stage } from "./driver.ts";

type Signal = AbortSignal | undefined;

/** Fewer Services than this are better off with reads of their own. */
const LEAST_SERVICES = 3;
/**
 * Each survey that asks for a list pays for this many of its items, so a few busy Services never keep a large project
 * listed. Enough for several readings can be saved up, as one change to the Nodes needs that many in a row.
 */
const BUDGET = { itemsPerAsk: 5, savedLists: 4 };
/** A write that got no answer may still take effect. Every list that began before it had time to has expired by then. */
const DOUBT_MS = 2 * LONGEST_SHARING_MS;

/** What makes a list fresh for one survey. */
interface Need {
  /** The Service's UID, and whatever else it shares with others. The list began after the last write to any of them. */
  readonly keys: readonly [uid: string, ...others: string[]];
  readonly since: number;
}

/** One list of the project, read only when enough Services ask for it that it saves requests. */
export class SharedList<T> {
  readonly #clock: Clock;
  readonly #shortcut: Shortcut;
  readonly #read: SharedRead<T | undefined>;
  /** By key, the last round that began before a write. Any list that old has expired by the time that this does. */
  readonly #staleRounds: ExpiringMap<number>;
  /** The Services that have lately found no fresh list. */
  #unserved: ExpiringMap<true>;
  /** In items. */
  #budget = 0;
  #size = 0;

  constructor(read: (signal: AbortSignal) => Promise<T>, clock: Clock) {
    this.#clock = clock;
    this.#shortcut = new Shortcut(clock);
    this.#staleRounds = new ExpiringMap(clock, LONGEST_SHARING_MS);
    this.#unserved = new ExpiringMap(clock, LONGEST_SHARING_MS);
    this.#read = new SharedRead(async (signal) => {
      this.#unserved = new ExpiringMap(clock, LONGEST_SHARING_MS);
      this.#budget -= this.#size;
      const value = await this.#shortcut.take(() => read(signal), signal);
      if (value !== undefined) this.#size = Array.isArray(value) ? value.length : 1;
      return value;
    }, clock);
  }

  /** How many items it had when it was last read. */
  get size(): number {
    return this.#size;
  }

  outdate(key: string): void {
    if (this.#read.rounds > 0) this.#staleRounds.set(key, this.#read.rounds);
  }

  /** `undefined` if the Service is to send a request of its own. */
  async get({ keys, since }: Need, signal: Signal): Promise<T | undefined> {
    const maxAgeMs = () => Math.min(LONGEST_SHARING_MS, this.#clock.now() - since);
    const round = () => Math.max(...keys.map((key) => this.#staleRounds.get(key) ?? 0));
    this.#budget = Math.min(this.#budget + BUDGET.itemsPerAsk, BUDGET.savedLists * this.#size);
    if (!this.#read.has(maxAgeMs(), round())) {
      this.#unserved.set(keys[0], true);
      // Calls that were started together are all counted before one of them decides.
      await Promise.resolve();
      if (!this.#read.has(maxAgeMs(), round()) && !this.#isWorthReading()) return undefined;
    }
    return this.#read.get(maxAgeMs(), signal, round());
  }

  #isWorthReading(): boolean {
    return this.#unserved.size >= LEAST_SERVICES && this.#budget >= this.#size && !this.#shortcut.isResting;
  }
}

/** One survey's access to the shared lists. */
export interface ListReader {
  /** The list, if there is a fresh one or it is worth reading. Otherwise, send a request for the Service alone. */
  get<T>(list: SharedList<T>): Promise<T | undefined>;
  /** From now on, only lists that began after the last write under this key are fresh. */
  dependOn(key: string): void;
  /** Whether the caller accepts what was read before the call, as far as a fresh list confirms it. */
  readonly acceptsEarlier: boolean;
}

/** A job whose survey can be served from shared lists. */
export interface ListingJob<T extends Step> extends BalancerJob<T> {
  survey(signal: Signal, lists?: ListReader): Promise<Stage<T>>;
}

const onFailure = (pending: Pending, handle: (error: unknown) => never): Pending => ({
  get subject() {
    return pending.subject;
  },
  timing: pending.timing,
  isDone: (signal) => pending.isDone(signal).catch(handle),
  needsSurvey: () => pending.needsSurvey?.() ?? false,
});

const isAddition = ({ change }: Step) => change.action === "create" && change.impact === undefined;

/**
 * The lists of a project that its Services share. One is fresh for a call if it began after the call was asked for,
 * and after our last write for that Service. Only additions and changes to backends are planned from them.
 */
export class SharedLists<T extends Step> {
  readonly #clock: Clock;
  readonly #changesBackends: (step: T) => boolean;
  readonly #lists: SharedList<unknown>[] = [];
  /** The Services that have lately sent a write and not learnt what became of it. */
  readonly #inDoubt: ExpiringMap<true>;

  constructor(clock: Clock, changesBackends: (step: T) => boolean) {
    this.#clock = clock;
    this.#changesBackends = changesBackends;
    this.#inDoubt = new ExpiringMap(clock, DOUBT_MS);
  }

  add<Value>(read: (signal: AbortSignal) => Promise<Value>): SharedList<Value> {
    const list = new SharedList(read, this.#clock);
    this.#lists.push(list);
    return list;
  }

  /** Call it with the Service's UID, or a key that surveys depend on, whenever the cloud has finished a write. */
  outdate(key: string): void {
    for (const list of this.#lists) list.outdate(key);
  }

  /** Lets the job's surveys use the lists, and keeps the lists from before each of its writes from its Service. */
  share(
    { service: { uid }, maxAgeMs }: Pick<EnsureRequest<never>, "maxAgeMs"> & { service: { uid: string } },
    job: ListingJob<T>,
  ): BalancerJob<T> {
    if (!maxAgeMs) this.outdate(uid);
    const since = this.#clock.now() - (maxAgeMs || LONGEST_SHARING_MS);

    const survey = async (signal: Signal) => {
      if (this.#inDoubt.get(uid)) return job.survey(signal);
      const keys: [string, ...string[]] = [uid];
      let isListed = false;
      const stage = await job.survey(signal, {
        async get(list) {
          const value = await list.get({ keys, since }, signal);
          isListed ||= value !== undefined;
          return value;
        },
        dependOn: (key) => void keys.push(key),
        acceptsEarlier: Boolean(maxAgeMs),
      });
      const isRoutine = stage.steps.every((step) => isAddition(step) || this.#changesBackends(step));
      return isListed && !isRoutine ? job.survey(signal) : stage;
    };
    const noteDoubt = (error: unknown): never => {
      if (!isCloudError(error) || error.mayHaveApplied) this.#inDoubt.set(uid, true);
      throw error;
    };
    return {
      ...job,
      survey: async (signal) => {
        const stage = await survey(signal);
        // After the wait, these lists would only show the same again.
        if (stage.pending) this.outdate(uid);
        return stage;
      },
      apply: async (step, signal) => {
        const pending = await job
          .apply(step, signal)
          .catch(noteDoubt)
          .finally(() => this.outdate(uid));
        // A step of several writes sends the later ones while it is awaited.
        return pending && onFailure(pending, noteDoubt);
      },
    };
  }
}
