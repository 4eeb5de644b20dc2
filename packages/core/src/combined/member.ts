import { abortable } from "../async/abort.ts";
import { type Clock, within } from "../async/clock.ts";
import { isUrgent } from "../async/urgency.ts";
import type { Instance } from "../contract/instances.ts";
import type { Notice } from "../contract/plan.ts";
import type { CloudProvider } from "../contract/provider.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { closedError } from "../provider/create-provider.ts";
import { schemeOf } from "../provider-id/parse.ts";
import { quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";

export type Signal = AbortSignal | undefined;

/** The annotation of a Service or an owner, and the label of a Node, that names a member. */
export const PROVIDER_KEY = "mooring.provider";

/** How to connect a member that is not connected yet. */
interface Connector {
  /** Until it is connected, any Node with one of these providerID schemes may be its own. */
  readonly schemes: readonly string[];
  connect(signal: AbortSignal): Promise<CloudProvider>;
}

/** What one member answered, or why it did not. */
export type Outcome<T> =
  | { readonly value: T; readonly error?: undefined }
  | { readonly value?: undefined; readonly error: CloudError };

/** One API's outage says nothing of another's. */
type Api = "connection" | "instances" | "balancers";

/** What is known of how one API answers. */
interface Health {
  slowestMs?: number;
  /** The reads that were given up on and have not ended. */
  readonly overdue: Set<{ readonly isUrgent: boolean }>;
  failure?: { readonly error: CloudError; readonly until: number } | undefined;
}

/** How long the other members' work waits for a read: twice the slowest so far, within these bounds. */
const PATIENCE_MS = { first: 30_000, least: 10_000, most: 60_000 };
/** An overdue read may only be queued by a rate limit. So one urgent read may follow it, and has this long. */
const SECOND_CHANCE_MS = 5_000;
/** A failure stands for ten times as long as it took, so that an outage costs each caller little. */
const FAILURE_STANDS = { factor: 10, mostMs: 15_000 };
/** Refused credentials are tried seldom, since a cloud may lock the account. */
const RECONNECT_MS = { outage: 10_000, refusal: 300_000 };

/** One provider of a combination. It keeps its own outages from holding up the others. */
export class Member {
  readonly name: string;
  readonly #connector: Connector;
  readonly #clock: Clock;
  readonly #closed = new AbortController();
  readonly #health: Record<Api, Health> = {
    connection: { overdue: new Set() },
    instances: { overdue: new Set() },
    balancers: { overdue: new Set() },
  };
  #provider: CloudProvider | undefined;
  #connecting: Promise<CloudProvider> | undefined;
  #reconnectAt = Number.POSITIVE_INFINITY;

  constructor(name: string, source: CloudProvider | Connector, clock: Clock) {
    this.name = name;
    this.#connector = "instances" in source ? { schemes: [], connect: async () => source } : source;
    this.#clock = clock;
    this.#provider = "instances" in source ? source : undefined;
  }

  /** Unset until it is connected. */
  get provider(): CloudProvider | undefined {
    return this.#provider;
  }

  mayHave(capability: "loadBalancer" | "routes" | "servers"): boolean {
    return !this.#provider || this.#provider[capability] !== undefined;
  }

  /** Whether the providerID can name one of its servers. It asks nothing of the cloud. */
  mayHold(providerID: string): boolean {
    const instances = this.#provider?.instances;
    if (instances) return !instances.scopeOf || instances.scopeOf(providerID) !== undefined;
    return this.#connector.schemes.includes(schemeOf(providerID)?.toLowerCase() ?? "");
  }

  async connected(signal: Signal): Promise<CloudProvider> {
    this.#closed.signal.throwIfAborted();
    if (this.#provider) return this.#provider;
    if (!this.#connecting || this.#clock.now() >= this.#reconnectAt) this.#connecting = this.#connect();
    return abortable(this.#connecting, signal);
  }

  /** Waits for as long as `work` takes. Only a failure of the cloud becomes an outcome. */
  async attempt<T>(work: (provider: CloudProvider) => Promise<T>, signal: Signal): Promise<Outcome<T>> {
    try {
      return { value: await work(await this.connected(signal)) };
    } catch (error) {
      signal?.throwIfAborted();
      if (!isCloudError(error) || isCloudError(error, "closed", "invalid-argument")) throw error;
      return { error };
    }
  }

  /** Like `attempt`, for a read that other members' work is waiting for. One that takes too long counts as failed. */
  async promptly<T>(
    api: Api,
    read: (provider: CloudProvider) => Promise<T>,
    signal: Signal,
  ): Promise<Outcome<T>> {
    const health = this.#health[api];
    const { first, least, most } = PATIENCE_MS;
    const patienceMs =
      health.slowestMs === undefined ? first : Math.min(most, Math.max(least, 2 * health.slowestMs));
    const overdue = [...health.overdue];
    if (overdue.some((earlier) => earlier.isUrgent || !isUrgent(signal)))
      return { error: this.#silence(patienceMs) };
    const startedAt = this.#clock.now();
    const reading = this.attempt(read, signal).then((outcome) => {
      const now = this.#clock.now();
      const standsMs = Math.min(FAILURE_STANDS.mostMs, FAILURE_STANDS.factor * (now - startedAt));
      health.failure = outcome.error?.retryable ? { error: outcome.error, until: now + standsMs } : undefined;
      if (!outcome.error) health.slowestMs = Math.max(health.slowestMs ?? 0, now - startedAt);
      return outcome;
    });
    const outcome = await within(
      this.#clock,
      overdue.length > 0 ? SECOND_CHANCE_MS : patienceMs,
      reading,
      signal,
    );
    if (outcome) return outcome;
    const late = { isUrgent: isUrgent(signal) };
    health.overdue.add(late);
    void Promise.allSettled([reading]).then(() => health.overdue.delete(late));
    return { error: this.#silence(patienceMs) };
  }

  /** The outage that a read has just met. Work that can do without this member need not meet it again. */
  recentFailure(api: Api): Outcome<never> | undefined {
    const { failure } = this.#health[api];
    return failure && this.#clock.now() < failure.until ? { error: failure.error } : undefined;
  }

  /** The instance, saying which member has it. */
  labelled(instance: Instance): Instance {
    return { ...instance, provider: this.name };
  }

  /** Says that `consequence`, such as `Node a cannot be looked up`, follows from a failure of this member. */
  down(consequence: string, { message, hint }: CloudError): Notice {
    return {
      code: "provider-down",
      message: `${consequence}, because the provider ${this.name} fails: ${message}`,
      hint,
    };
  }

  /** The same as an error, which keeps the failure's code. */
  failed(consequence: string, error: CloudError): CloudError {
    return new CloudError(this.down(consequence, error).message, { ...error, cause: error });
  }

  async close(): Promise<void> {
    this.#closed.abort(closedError());
    await Promise.allSettled([this.#connecting]);
    await this.#provider?.close();
  }

  async #connect(): Promise<CloudProvider> {
    this.#reconnectAt = Number.POSITIVE_INFINITY;
    try {
      this.#provider = await this.#connector.connect(this.#closed.signal);
      return this.#provider;
    } catch (error) {
      const isOutage = isCloudError(error) && error.retryable;
      this.#reconnectAt = this.#clock.now() + (isOutage ? RECONNECT_MS.outage : RECONNECT_MS.refusal);
      throw error;
    }
  }

  #silence(patienceMs: number): CloudError {
    return new CloudError(`It has not answered within ${Math.round(patienceMs / 1000)} s.`, {
      code: "timeout",
      hint: `Check that the APIs of ${this.name} are up and can be reached from here. The other providers go on meanwhile.`,
    });
  }
}

/** The hint for a name that none of `members` has. */
export function choicesFor(name: string, members: readonly Member[]): string {
  const names = members.map((member) => member.name);
  return `${didYouMean(name, names)}Name one of: ${names.map(quote).join(", ")}.`;
}

/** Asks all of them together, for an answer that would mislead if a part were missing. */
export async function fromAll<T>(
  members: readonly Member[],
  subject: string,
  read: (provider: CloudProvider, member: Member) => Promise<T[]>,
  signal: Signal,
): Promise<T[]> {
  const parts = await Promise.all(
    members.map(async (member) => {
      const { value, error } = await member.attempt((provider) => read(provider, member), signal);
      if (error) throw member.failed(`Not all ${subject} can be listed`, error);
      return value;
    }),
  );
  return parts.flat();
}

/** Members that share a router, or that are told of the same Node, say the same things. */
export function distinct<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
