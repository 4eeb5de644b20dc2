import type { Clock } from "../async/clock.ts";
import { ExpiringMap } from "../async/expiring-map.ts";
import type { Patience, Pending } from "../async/poll.ts";
import { SharedRead } from "../async/shared-read.ts";
import { Tasks, type Work } from "../async/tasks.ts";
import type { Instance } from "../contract/instances.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { Doubt, Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import type { ServerIndex } from "../instances/server-index.ts";
import { quote } from "../text/format.ts";
import type { Accepted, Leftover, Leftovers, ServerDriver, ServerFacts } from "./driver.ts";
import { keyOf, type Labels, MarkFormat, type ServerMark } from "./marks.ts";
import { pendingOn, pollMaxAgeMs } from "./rhythm.ts";
import { isIn, isOwners, type Scope } from "./scope.ts";

type Signal = AbortSignal | undefined;

/** How long a write is remembered, unless a call may wait for longer. */
const MEMORY_MS = 600_000;
/** A server that shows no sign of its deletion after this time, and the lag of the list, is deleted again. */
const DELETION_SHOWS_MS = 30_000;
/** Leftovers come from deletions, and ours outdate the reading for their server. */
const LEFTOVERS_MAX_AGE_MS = 60_000;

/** A server as a survey sees it, with our own writes counted in. */
export interface ObservedServer<S extends Server = Server> extends ServerFacts {
  readonly server: S;
  readonly instance: Instance;
  readonly labels: Labels;
  readonly mark: ServerMark | undefined;
  /** Its mark is still that of the owner from before a restore. */
  readonly isInherited?: boolean;
}

/** What a scope has in the cloud. */
export interface Observation<S extends Server> {
  readonly servers: readonly ObservedServer<S>[];
  /** The reading that they are from, with every server of the project. */
  readonly index: ServerIndex<S>;
  /** A create was sent, and it is too early to say that the list would show its server. */
  readonly isIncomplete: boolean;
}

/**
 * Who asks. A `fresh` reading is one that begins now, which anything that deletes must go by. `get` is the only one that
 * may use a reading twice.
 */
type Reader = "get" | "plan" | "ensure" | "fresh";

/** The server that a write was about. */
interface Subject {
  readonly id: string;
  readonly mark: ServerMark | undefined;
}

const isAbout = (target: Scope | string, { id, mark }: Subject) =>
  typeof target === "string" ? id === target : isIn(target, mark);

/** A create or a delete that the cloud has accepted, and whose end we have not seen. */
interface Write extends Subject {
  readonly kind: "create" | "delete";
  readonly sentAt: number;
  readonly work: Work;
}

/** Why a build failed, kept until its server is removed and a caller has been told. */
export interface FailedBuild {
  readonly mark: ServerMark;
  readonly fault: CloudError | undefined;
}

/** Makes the loop pause, and then survey again. */
export const nextSurvey = (subject: string): Pending => ({ subject, isDone: async () => true });

/**
 * Every read of a survey, and the memory of recent writes that lists may not show yet.
 *
 * Surveys share the provider's cached list, but none uses a reading that an earlier survey of the same server has used.
 * So a pass over many servers costs one list, and so does each poll of many builds.
 */
export class Observer<S extends Server> {
  readonly marks: MarkFormat;
  readonly tasks: Tasks;
  /** By `keyOf` their mark. */
  readonly failedBuilds: ExpiringMap<FailedBuild>;
  readonly #driver: ServerDriver<S>;
  readonly #resolver: Resolver<S>;
  readonly #clock: Clock;
  readonly #leftovers: SharedRead<Leftovers>;
  readonly #markOf = new WeakMap<S, ServerMark | undefined>();
  /** By server ID. */
  readonly #writes: ExpiringMap<Write>;
  /** The creates that have no answer, by `keyOf` their mark. */
  readonly #unanswered: ExpiringMap<{ readonly mark: ServerMark; readonly sentAt: number }>;
  /** For each reader, the last round of a shared read that is of no more use to it. */
  readonly #used: ExpiringMap<number>;
  /** The servers that we have had the cloud delete, by ID. */
  readonly #deleted: ExpiringMap<Subject>;
  /** The UIDs of the owners that `ensure` has been called for. */
  readonly #ensured: ExpiringMap<true>;
  /** When the first survey began. An earlier process may have been at work until then. */
  #activeSince: number | undefined;

  constructor(driver: ServerDriver<S>, resolver: Resolver<S>, patience: Patience) {
    const { clock } = patience;
    const memoryMs = Math.max(MEMORY_MS, patience.waitTimeoutMs, driver.rules.listLagMs);
    this.marks = new MarkFormat(driver.rules.markPrefix);
    this.tasks = new Tasks(driver, pollMaxAgeMs, patience);
    this.failedBuilds = new ExpiringMap(clock, memoryMs);
    this.#driver = driver;
    this.#resolver = resolver;
    this.#clock = clock;
    this.#leftovers = new SharedRead(
      async (signal) => (await driver.leftovers?.(signal)) ?? { found: [] },
      clock,
    );
    this.#writes = new ExpiringMap(clock, memoryMs);
    this.#unanswered = new ExpiringMap(clock, memoryMs);
    this.#used = new ExpiringMap(clock, memoryMs);
    this.#ensured = new ExpiringMap(clock, memoryMs);
    this.#deleted = new ExpiringMap(clock, memoryMs);
  }

  // Reads

  markOf(server: S): ServerMark | undefined {
    if (!this.#markOf.has(server)) this.#markOf.set(server, this.marks.read(labelsOf(server)));
    return this.#markOf.get(server);
  }

  /** The cloud's work on our writes to a scope or to one server. There is no need to read anything before it ends. */
  workOn(target: Scope | string, kinds: readonly Write["kind"][]): Pending | undefined {
    const writes = this.#writes
      .values()
      .filter((write) => isAbout(target, write) && kinds.includes(write.kind));
    const running = writes.filter(({ work }) => !work.hasEnded);
    const [first] = running;
    if (!first) return undefined;
    const subject = `the cloud to ${first.kind} server ${quote(first.mark?.name ?? first.id)}`;
    return pendingOn(
      subject,
      running.map(({ work }) => work),
    );
  }

  async observe(scope: Scope, reader: Reader, signal: Signal): Promise<Observation<S>> {
    this.#activeSince ??= this.#clock.now();
    if (reader === "ensure") this.#ensured.set(scope.owner.uid, true);
    const key = keyOf(scope);
    const own = reader === "plan" ? `plan ${key}` : key;
    const used = Math.max(this.#used.get(key) ?? 0, this.#used.get(own) ?? 0);
    const index = await this.#resolver.indexAfter(reader === "fresh" ? this.#resolver.rounds : used, signal);
    if (reader !== "get") this.#used.set(own, this.#resolver.rounds);

    const listed = index.servers.filter((server) => isIn(scope, this.markOf(server)));
    const unlisted = this.#writes.values().filter(({ id, mark }) => isIn(scope, mark) && !index.byID(id));
    // To wait for the list costs less than to ask for each new server.
    const canWait = (write: Write) =>
      reader !== "fresh" && write.kind === "create" && !write.work.failure && this.#mayBeUnlisted(write);
    const found = await Promise.all([
      ...listed.map((server) => this.#describe(server, signal)),
      ...unlisted.filter((write) => !canWait(write)).map(({ id }) => this.observeOne(id, signal)),
    ]);
    const servers = found
      .filter((server) => server !== undefined)
      .map((server) => ({
        ...server,
        isInherited: server.mark !== undefined && !isOwners(scope, server.mark),
      }));
    for (const { mark, phase } of servers)
      if (mark && phase !== "deleting") this.#unanswered.delete(keyOf(mark));
    return { servers, index, isIncomplete: unlisted.some(canWait) };
  }

  /** Reads one server now. `undefined` is the cloud's own word that it is gone. */
  async observeOne(id: string, signal: Signal): Promise<ObservedServer<S> | undefined> {
    const reading = await this.#resolver.readNow(id, signal);
    if (reading && !("instance" in reading)) throw errorOf(reading);
    return reading ? this.#describe(reading, signal) : this.#noteGone(id);
  }

  /** Whether a create without an answer may have made a server that no list shows yet. */
  hasUnansweredCreate(scope: Scope): boolean {
    return this.#unanswered
      .values()
      .some((create) => isIn(scope, create.mark) && this.#mayBeUnlisted(create));
  }

  /** The same for an earlier process's last create. It can have made one for an owner that we first met as deleted. */
  mayHaveEarlierCreate({ owner }: Scope, ownerDeletedAt: number | undefined): boolean {
    const sentAt = this.#activeSince ?? this.#clock.now();
    const wasDeleted = ownerDeletedAt !== undefined && ownerDeletedAt <= sentAt;
    return wasDeleted && !this.#ensured.get(owner.uid) && this.#mayBeUnlisted({ sentAt });
  }

  hasDeleted(target: Scope | string): boolean {
    return this.#deleted.values().some((server) => isAbout(target, server));
  }

  /** Those that are `isOwn`, from a reading that `reader` has not used, or without a reader from one that begins now. */
  async leftovers(
    reader: Scope | undefined,
    isOwn: (leftover: Leftover) => boolean,
    signal: Signal,
  ): Promise<Leftovers> {
    const key = reader && `leftovers ${keyOf(reader)}`;
    const { found, outage } = await (key
      ? this.#leftovers.get(LEFTOVERS_MAX_AGE_MS, signal, this.#used.get(key))
      : this.#leftovers.get(0, signal));
    if (key) this.#used.set(key, this.#leftovers.rounds);
    const own = found.filter(isOwn);
    const held = await Promise.all(own.map((leftover) => leftover.isHeld?.(signal)));
    return { found: own.filter((_, i) => !held[i]), outage };
  }

  // What our writes tell

  /** Called before the request, since a call that is cancelled meanwhile gets no answer either. */
  noteSending(mark: ServerMark): void {
    this.failedBuilds.delete(keyOf(mark));
    this.#unanswered.set(keyOf(mark), { mark, sentAt: this.#clock.now() });
  }

  noteAnswered(mark: ServerMark): void {
    this.#unanswered.delete(keyOf(mark));
  }

  noteAccepted(kind: Write["kind"], id: string, mark: ServerMark | undefined, accepted: Accepted): void {
    const work = this.tasks.watch(accepted, () => this.noteChanged(mark));
    this.#writes.set(id, { kind, id, mark, sentAt: this.#clock.now(), work });
    if (kind === "create") this.#resolver.expect(id);
    else this.#deleted.set(id, { id, mark });
  }

  /** No reading that began before now will serve a lookup, or a survey of this server. */
  noteChanged(mark: ServerMark | undefined): void {
    this.#resolver.outdateLookups();
    if (!mark) return;
    this.#used.set(keyOf(mark), this.#resolver.rounds);
    this.#used.set(`leftovers ${keyOf(mark)}`, this.#leftovers.rounds);
  }

  #mayBeUnlisted({ sentAt }: { readonly sentAt: number }): boolean {
    return this.#clock.now() - sentAt < this.#driver.rules.listLagMs;
  }

  async #describe(server: S, signal: Signal): Promise<ObservedServer<S> | undefined> {
    const { instance } = server;
    const facts = await this.#driver.factsOf(server, signal);
    if (facts.phase === "deleted") return this.#noteGone(instance.id);
    const known = this.#factsFromWrite(instance.id, facts);
    return { ...facts, ...known, server, instance, labels: labelsOf(server), mark: this.markOf(server) };
  }

  #factsFromWrite(id: string, { phase }: ServerFacts): ServerFacts | undefined {
    const write = this.#writes.get(id);
    if (!write || phase === "deleting") return undefined;
    const { kind, work, sentAt } = write;
    if (kind === "create") return work.failure && { phase: "failed", fault: work.failure };
    const showsBy = sentAt + this.#driver.rules.listLagMs + DELETION_SHOWS_MS;
    if (!work.failure && this.#clock.now() < showsBy) return { phase: "deleting" };
    this.#writes.delete(id);
    if (work.failure) throw work.failure;
    return undefined;
  }

  #noteGone(id: string): undefined {
    const write = this.#writes.get(id);
    this.#writes.delete(id);
    if (!write) return;
    const { kind, mark, work } = write;
    // Some clouds remove a server that they failed to build.
    if (kind === "create" && mark && work.failure)
      this.failedBuilds.set(keyOf(mark), { mark, fault: work.failure });
    if (this.#driver.rules.listLagMs > 0) this.#resolver.forget(id);
    this.#resolver.outdateLookups();
    if (mark) this.#used.set(`leftovers ${keyOf(mark)}`, this.#leftovers.rounds);
  }
}

const labelsOf = ({ instance }: Server): Labels => instance.details?.labels ?? {};

/** A server that is out of our reach must not pass for one that is gone. */
export function errorOf({ kind, code, message, hint }: Doubt): CloudError {
  if (code === "invalid-provider-id") return new CloudError(message, { code, hint });
  if (code === "cloud-part-down") return new CloudError(message, { code: "unavailable", hint });
  return new CloudError(message, { code: kind === "foreign" ? "not-owned" : "unsupported", hint });
}
