import { isDeepStrictEqual } from "node:util";
import { type CallOptions, CloudError } from "@mooring/core";
import { groupBy } from "@mooring/core/driver";
import { servingNodes, withSignals } from "@mooring/core/internal";
import { Cache, load } from "../cluster/cache.ts";
import { type Subscription, subscribe } from "../cluster/informer.ts";
import { pause } from "../runtime/time.ts";
import type { Settings } from "../settings.ts";
import { noSlices, SLICES, type Slice, unreadable } from "./slices.ts";

// Where a Service's pods are, for the providers that ask through the option `endpointNodes`.

/** For a dry run: one list, when the first Service needs it. */
export function endpointsOnce({ client }: Settings, signal: AbortSignal) {
  async function list() {
    const cache = new Cache(client, SLICES);
    await load(client, SLICES, [cache], signal).catch((failure: unknown) => {
      throw unreadable(failure);
    });
    if (!cache.all().some(({ service }) => service)) throw noSlices();
    return groupBy(cache.all(), ({ service }) => [service]);
  }
  let listing: ReturnType<typeof list> | undefined;
  return async (key: string) => {
    listing ??= list();
    return servingNodes((await listing).get(key) ?? []);
  };
}

/** How long a balancer call waits for the first list. It then goes on, and is repeated when the list is in. */
const PATIENCE_MS = 5_000;

/** The EndpointSlices of the cluster, by Service, until `stop`. */
class SliceWatch {
  readonly #life = new AbortController();
  readonly #subscription: Subscription<Cache<Slice>>;
  readonly #byService = new Map<string, Map<string, Slice>>();
  #isListed = false;
  #hasSeenSlice = false;
  /** Resolves when `nodesOf` is worth asking. */
  readonly settled: Promise<unknown>;

  /** `onChange` gets the key of a Service, or none if any may have changed. */
  constructor(settings: Settings, onChange: (key?: string) => void) {
    const { signal } = this.#life;
    // A refusal is told to each Service that it concerns, and the informer keeps trying.
    this.#subscription = subscribe(SLICES, settings, signal, (error) => !unreadable(error).retryable);
    const { cache, listed, tried } = this.#subscription;
    for (const slice of cache.all()) this.#index(undefined, slice);
    cache.onChange((before, after) => {
      const isFirst = !this.#hasSeenSlice;
      this.#index(before, after);
      if (!this.#isListed) return;
      if (isFirst) onChange();
      for (const slice of [before, after]) if (slice) onChange(slice.service);
    }, signal);
    const announced = listed.then(() => {
      this.#isListed = true;
      if (!signal.aborted) onChange();
    });
    const failed = tried.then(() => (this.#subscription.failure() ? undefined : announced));
    this.settled = withSignals([signal], async (waiting) => {
      await Promise.race([announced, failed, pause(settings.clock, PATIENCE_MS, waiting.signal)]);
      waiting.abort("settled");
    });
  }

  /** While the API server is only out of reach, the last state is still the best guess. */
  nodesOf(key: string): string[] | CloudError {
    const failure = this.#subscription.failure();
    const error = failure === undefined ? undefined : unreadable(failure);
    if (error && !(error.retryable && this.#isListed)) return error;
    if (!this.#isListed)
      return new CloudError("Kubernetes has not listed the EndpointSlices yet.", {
        code: "timeout",
        hint: "The members follow them as soon as it has.",
      });
    return this.#hasSeenSlice ? servingNodes([...(this.#byService.get(key)?.values() ?? [])]) : noSlices();
  }

  stop(): Promise<void> {
    this.#life.abort("stopped");
    return this.#subscription.ended;
  }

  #index(before: Slice | undefined, after: Slice | undefined): void {
    if (before) {
      const slices = this.#byService.get(before.service);
      slices?.delete(before.metadata.name);
      if (slices?.size === 0) this.#byService.delete(before.service);
    }
    if (!after?.service) return;
    this.#hasSeenSlice = true;
    const slices = this.#byService.get(after.service) ?? new Map<string, Slice>();
    this.#byService.set(after.service, slices.set(after.metadata.name, after));
  }
}

/** Answers the provider's questions, and watches EndpointSlices only for as long as it has any. */
export class ServiceEndpoints {
  readonly #settings: Settings;
  readonly #onMoved: (key: string) => void;
  /** By Service, what its provider was last told. */
  readonly #told = new Map<string, readonly string[] | "waiting" | "failure">();
  #watch: SliceWatch | undefined;
  #ended: Promise<unknown> = Promise.resolve();

  /** `onMoved` is called for a Service whose provider would get another answer now. */
  constructor(settings: Settings, onMoved: (key: string) => void) {
    this.#settings = settings;
    this.#onMoved = onMoved;
  }

  async nodesOf(key: string, { signal }: CallOptions): Promise<readonly string[]> {
    signal?.throwIfAborted();
    this.#told.set(key, "waiting");
    this.#watch ??= new SliceWatch(this.#settings, (changed) => this.#compare(changed));
    const watch = this.#watch;
    await watch.settled;
    signal?.throwIfAborted();
    const nodes = watch.nodesOf(key);
    this.#told.set(key, Array.isArray(nodes) ? nodes : "failure");
    if (Array.isArray(nodes)) return nodes;
    throw nodes;
  }

  /** Whether a Node that the provider was told of has lost its pod to another, so that its flows are being lost. */
  isLosing(key: string): boolean {
    const [told, nodes] = [this.#told.get(key), this.#told.has(key) && this.#watch?.nodesOf(key)];
    if (typeof told !== "object" || !Array.isArray(nodes) || nodes.length === 0) return false;
    const present = new Set(nodes);
    return told.length === 0 || told.some((name) => !present.has(name));
  }

  /** The Service's provider does not ask any more. */
  forget(key: string): void {
    this.#told.delete(key);
    if (this.#told.size === 0) void this.stop();
  }

  stop(): Promise<unknown> {
    if (this.#watch) this.#ended = Promise.all([this.#ended, this.#watch.stop()]);
    this.#watch = undefined;
    return this.#ended;
  }

  #compare(changed: string | undefined): void {
    for (const key of changed === undefined ? this.#told.keys() : [changed]) {
      const told = this.#told.get(key);
      const nodes = told && told !== "waiting" && this.#watch?.nodesOf(key);
      if (Array.isArray(nodes) && !isDeepStrictEqual(nodes, told)) this.#onMoved(key);
    }
  }
}
