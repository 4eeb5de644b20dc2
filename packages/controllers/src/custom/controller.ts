import { CloudError, isCloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { groupOf, type KubeObject } from "@mooring/core/internal";
import type { Cache } from "../cluster/cache.ts";
import { Events, noticeOfFailure } from "../cluster/events.ts";
import { type Subscription, subscribe } from "../cluster/informer.ts";
import { copyOf } from "../cluster/nesting.ts";
import { keyOf } from "../cluster/objects.ts";
import { type Key, nameOf } from "../cluster/selectors.ts";
import { FailureLog } from "../runtime/failure-log.ts";
import { runnable, workWhenListed } from "../runtime/run.ts";
import { type JobResult, WorkQueue } from "../runtime/work-queue.ts";
import { Caches } from "./caches.ts";
import { contextFor, readerOf } from "./context.ts";
import { Finalizer } from "./finalizer.ts";
import { Session, StaleWrite } from "./session.ts";
import { readDefinition, type Settings } from "./settings.ts";
import type {
  Controller,
  ControllerDefinition,
  ControllerStatus,
  ReconcileContext,
  ReconcileResult,
  Watch,
} from "./types.ts";

/**
 * Sets up a controller of any kind, and starts nothing.
 *
 * @example
 * const controller = createController({
 *   name: "pools", kubernetes, for: Pools, watches: [{ kind: kinds.Node, keysOf: (_, { list }) => list(Pools) }],
 *   async reconcile(pool, { list, patchStatus }) {
 *     await patchStatus({ ready: list(kinds.Node).length });
 *   },
 * });
 * await controller.run(signal);
 */
export function createController<T, Watched extends readonly unknown[] = unknown[]>(
  definition: ControllerDefinition<T, Watched>,
): Controller {
  const settings = readDefinition(definition);
  return runnable<ControllerStatus>({ synced: false, queued: 0 }, (life) => new Run(settings, life));
}

/** The change that wakes an object. */
const changeOf = (object: KubeObject | undefined) =>
  object ? `${object.metadata.uid} ${object.metadata.resourceVersion}` : "deleted";

class Run {
  readonly #settings: Settings;
  readonly #own: Subscription<Cache<KubeObject>>;
  readonly #others: (Subscription<Cache<KubeObject>> & Pick<Watch<unknown>, "keysOf">)[];
  readonly #finalizer: Finalizer | undefined;
  /** The objects that have the finalizer's label, whether or not they are still selected. */
  readonly #held: Subscription<Cache<KubeObject>> | undefined;
  /** Those that have left `#held`, as they last were. */
  readonly #unlabelled = new Map<string, KubeObject>();
  readonly #caches: Caches;
  readonly #events: Events;
  readonly #queue: WorkQueue;
  /** One mistake in a `keysOf` fails for every object, so these are not told apart by key. */
  readonly #keysOfFailures: FailureLog;
  /** For each running job, the changes that have come for it. The watch can bring a write before its answer does. */
  readonly #heldBack = new Map<string, Set<string>>();
  #refusal: CloudError | undefined;
  #synced = false;

  constructor(settings: Settings, life: AbortController) {
    const { name, clock, logger, concurrency } = settings;
    const endsRun = (error: unknown, hasEverWatched: boolean) => {
      if (hasEverWatched || !isCloudError(error) || error.retryable) return false;
      this.#refusal ??= error;
      life.abort(error);
      return true;
    };
    this.#settings = settings;
    this.#own = subscribe(settings.source, settings, life.signal, endsRun);
    this.#others = settings.watches.map(({ source, keysOf }) => ({
      ...subscribe(source, settings, life.signal, endsRun),
      keysOf,
    }));
    this.#finalizer = settings.finalizer ? new Finalizer(settings.finalizer, settings.source) : undefined;
    this.#held = this.#finalizer?.held && subscribe(this.#finalizer.held, settings, life.signal, endsRun);
    const readable = [this.#own, ...this.#others].map(({ cache }) => cache);
    this.#caches = new Caches(readable, this.#held?.cache);
    this.#events = new Events(settings);
    this.#keysOfFailures = new FailureLog({ controller: name, loop: "keysOf" }, settings);
    const failures = new FailureLog({ controller: name }, settings);
    this.#queue = new WorkQueue({
      clock,
      concurrency,
      handle: async (key, signal) => {
        const result = await this.#work(key, signal);
        failures.end(key);
        return result;
      },
      onError(error, key) {
        if (error instanceof StaleWrite) logger.debug({ controller: name, key }, error.message);
        else failures.note(error, key);
      },
    });
  }

  async until(signal: AbortSignal): Promise<void> {
    const watches = [this.#own, ...this.#others, ...(this.#held ? [this.#held] : [])];
    await workWhenListed(watches, signal, () => this.#start(signal));
    if (this.#refusal) throw this.#refusal;
  }

  status(): ControllerStatus {
    return { synced: this.#synced, queued: this.#queue.size };
  }

  #start(signal: AbortSignal): Promise<void>[] {
    const { name, logger } = this.#settings;
    this.#own.cache.onChange((before, after) => {
      if (before && !after) this.#finalizer?.onUnselected(before);
      const object = after ?? (before && this.#objectFor(keyOf(before)));
      if (object) this.#wake(keyOf(object), object);
    }, signal);
    this.#held?.cache.onChange((before, after) => {
      if (after?.metadata.deletionTimestamp) this.#wake(keyOf(after), after);
      if (after || !before) return;
      this.#unlabelled.set(keyOf(before), before);
      this.#queue.add(keyOf(before));
    }, signal);
    for (const { cache, keysOf = (object: KubeObject) => this.#ownersOf(object) } of this.#others) {
      cache.onChange((before, after) => {
        for (const key of [before, after].flatMap((object) => (object ? this.#keysFor(object, keysOf) : [])))
          this.#wake(key, after);
      }, signal);
    }
    for (const object of [...this.#own.cache.all(), ...(this.#held?.cache.all() ?? [])])
      this.#wake(keyOf(object), object);
    this.#synced = true;
    logger.info({ controller: name }, "The controller has started.");
    return [this.#events.queue.run(signal), this.#queue.run(signal)];
  }

  #ownersOf({ metadata }: KubeObject): Key[] {
    const own = this.#settings.for;
    const owners = metadata.ownerReferences?.filter(
      (owner) => owner.kind === own.kind && groupOf(owner) === groupOf(own),
    );
    return owners?.map(({ name }) => name) ?? [];
  }

  /** A failure here must not reach the watch, which other controllers may share. */
  #keysFor(object: KubeObject, keysOf: NonNullable<Watch<unknown>["keysOf"]>): string[] {
    const kind = this.#settings.for;
    const namespace = object.metadata.namespace ?? this.#settings.namespace ?? "default";
    try {
      const keys = keysOf(object, readerOf(this.#caches, namespace));
      if (!Array.isArray(keys))
        throw misreturned("keysOf", keys, 'Return a list such as ["default/web"], and not a promise.');
      return keys.flatMap((key) => (key ? keyOf({ metadata: nameOf(kind, key, namespace) }) : []));
    } catch (error) {
      this.#keysOfFailures.note(error, undefined, { kind: object.kind, object: keyOf(object) });
      return [];
    }
  }

  #wake(key: string, cause: KubeObject | undefined): void {
    const heldBack = this.#heldBack.get(key);
    if (heldBack) heldBack.add(changeOf(cause));
    else if (this.#objectFor(key)) this.#queue.add(key);
  }

  /** An object that is no longer selected is left alone, until it is deleted. */
  #objectFor(key: string): KubeObject | undefined {
    const held = this.#held?.cache.get(key);
    return this.#own.cache.get(key) ?? (held?.metadata.deletionTimestamp ? held : undefined);
  }

  /** A watch says only that an object has lost the label, and not whether another controller has taken it over. */
  async #relabel(key: string, last: KubeObject, finalizer: Finalizer, signal: AbortSignal): Promise<void> {
    const session = new Session(this.#settings.client, this.#caches, signal, () => {});
    const object = await session.read(this.#settings.for, last.metadata);
    if (object?.metadata.uid === last.metadata.uid)
      await session.patch(this.#settings.for, object, finalizer.relabel);
    if (this.#unlabelled.get(key) === last) this.#unlabelled.delete(key);
  }

  async #work(key: string, signal: AbortSignal): Promise<JobResult> {
    const [settings, events] = [this.#settings, this.#events];
    const unlabelled = this.#unlabelled.get(key);
    if (unlabelled && this.#finalizer) await this.#relabel(key, unlabelled, this.#finalizer, signal);
    const object = this.#objectFor(key);
    if (!object) return {};
    const [changes, ownWrites] = [new Set<string>(), new Set<string>()];
    this.#heldBack.set(key, changes);
    const context = contextFor(object, { settings, caches: this.#caches, events }, signal, (written) => {
      if (written.metadata.uid === object.metadata.uid) ownWrites.add(changeOf(written));
    });
    const isDeleted = Boolean(object.metadata.deletionTimestamp);
    try {
      const delayMs = await (isDeleted ? this.#finalize(object, context) : this.#reconcile(object, context));
      const soonestMs = Math.min(delayMs ?? Infinity, settings.resyncMs ?? Infinity);
      // With no pause at all, a reconcile that sends nothing would starve the process.
      return soonestMs === Infinity ? {} : { requeueAfterMs: Math.max(1, soonestMs) };
    } catch (error) {
      if (!signal.aborted && !(error instanceof StaleWrite)) {
        const reason = isDeleted ? "FinalizeFailed" : "ReconcileFailed";
        const what = noticeOfFailure(error);
        events.record({ kind: object, component: settings.name, type: "Warning", reason }, object, what);
      }
      throw error;
    } finally {
      this.#heldBack.delete(key);
      if ([...changes].some((change) => !ownWrites.has(change))) this.#queue.add(key);
    }
  }

  async #reconcile(object: KubeObject, context: ReconcileContext<unknown>): Promise<number | undefined> {
    const [finalizer, { reconcile }] = [this.#finalizer, this.#settings];
    const current = finalizer?.add(object) ? await context.patch(finalizer.add) : copyOf(object);
    // The patch may have found it deleted, or no longer selected.
    if (!current || current.metadata.deletionTimestamp || !this.#own.cache.get(keyOf(current)))
      return undefined;
    finalizer?.onAdded(current);
    return delayOf("reconcile", await reconcile(current, context));
  }

  async #finalize(object: KubeObject, context: ReconcileContext<unknown>): Promise<number | undefined> {
    const [finalizer, { finalize }] = [this.#finalizer, this.#settings];
    if (!finalizer?.isOn(object)) return undefined;
    const delayMs = delayOf("finalize", await finalize?.(copyOf(object), context));
    if (delayMs !== undefined) return delayMs;
    await context.patch(finalizer.remove);
    return undefined;
  }
}

function delayOf(handler: string, result: ReconcileResult): number | undefined {
  const { requeueAfterMs: delayMs } = result ?? {};
  if (delayMs === undefined || (typeof delayMs === "number" && !Number.isNaN(delayMs))) return delayMs;
  throw misreturned(
    `${handler}'s requeueAfterMs`,
    delayMs,
    "Give a number of milliseconds, or leave it out.",
  );
}

function misreturned(what: string, value: unknown, hint: string): CloudError {
  return new CloudError(`${what} gave ${quote(String(value))}.`, { code: "invalid-argument", hint });
}
