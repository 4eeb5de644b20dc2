import { type Clock, isCloudError } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import { kinds, type Lease, type Stored } from "@mooring/core/internal";
import type { Client } from "../cluster/client.ts";
import { startTimer } from "../runtime/time.ts";

export interface LockSettings {
  readonly name: string;
  readonly namespace: string;
  readonly identity: string;
  readonly leaseDurationMs: number;
  readonly clock: Clock;
}

/** The API server refuses a Lease's times unless they have exactly six fractional digits. */
const microTime = (ms: number) => new Date(ms).toISOString().replace("Z", "000Z");

/** One candidate's dealings with the Lease, by the rules of the Go controllers. */
export class LeaseLock {
  readonly #client: Client;
  readonly #settings: LockSettings;
  /** Another holder's record, and whether it has stood unchanged for its whole duration. */
  #observed: { record: string; isExpired: boolean; cancel(): void } | undefined;

  constructor(client: Client, settings: LockSettings) {
    this.#client = client;
    this.#settings = settings;
  }

  /** Takes or renews the Lease if it may, and gives the holder. `undefined` means that someone else wrote first. */
  async acquire(signal: AbortSignal): Promise<string | undefined> {
    const { name, namespace, identity, leaseDurationMs, clock } = this.#settings;
    const lease = await this.#read(signal);
    const holder = lease?.spec?.holderIdentity;
    if (lease && holder && holder !== identity && !this.#hasExpired(lease)) return holder;

    const now = microTime(clock.now());
    const renewal = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseDurationMs / 1_000),
      renewTime: now,
    };
    const takeover = {
      acquireTime: now,
      leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
    const spec = { ...lease?.spec, ...renewal, ...(holder === identity ? {} : takeover) };
    try {
      if (lease) await this.#client.replace(kinds.Lease, { ...lease, spec }, signal);
      else await this.#client.create(kinds.Lease, { metadata: { name, namespace }, spec }, signal);
      return identity;
    } catch (error) {
      if (isCloudError(error, "conflict")) return undefined;
      throw error;
    }
  }

  /** Lets the next candidate in at once, if the Lease is still ours. */
  async release(signal: AbortSignal): Promise<void> {
    const lease = await this.#read(signal);
    if (lease?.spec?.holderIdentity !== this.#settings.identity) return;
    const spec = {
      ...lease.spec,
      holderIdentity: "",
      leaseDurationSeconds: 1,
      renewTime: microTime(this.#settings.clock.now()),
    };
    await this.#client.replace(kinds.Lease, { ...lease, spec }, signal);
  }

  stopObserving(): void {
    this.#observed?.cancel();
    this.#observed = undefined;
  }

  #read(signal: AbortSignal): Promise<Stored<Lease> | undefined> {
    const { name, namespace } = this.#settings;
    return unlessNotFound(this.#client.get(kinds.Lease, { name, namespace }, signal));
  }

  /** Timed here, and never read from the record: the holder's clock may be wrong, and ours may be set. */
  #hasExpired({ spec }: Lease): boolean {
    const record = JSON.stringify(spec);
    if (this.#observed?.record === record) return this.#observed.isExpired;
    this.stopObserving();
    const durationMs = (spec?.leaseDurationSeconds ?? 0) * 1_000 || this.#settings.leaseDurationMs;
    const expire = () => Object.assign(observed, { isExpired: true });
    const observed = {
      record,
      isExpired: false,
      cancel: startTimer(this.#settings.clock, durationMs, expire),
    };
    this.#observed = observed;
    return false;
  }
}
