import type { Notice } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { ServerIndex } from "../instances/server-index.ts";
import type { Job } from "../loop/job.ts";
import { count, quote } from "../text/format.ts";
import { applyStep, type ServerContext } from "./apply.ts";
import type { Leftover } from "./driver.ts";
import { carriedOver, changedFields, keyOf, type Labels, markFor, type ServerMark } from "./marks.ts";
import { errorOf, type FailedBuild, nextSurvey, type Observation, type ObservedServer } from "./observe.ts";
import {
  chooseKept,
  creation,
  FAILED,
  needsNewServer,
  planLabels,
  planLeftovers,
  planRemoval,
  type ServerStage,
  type ServerStep,
  surplusOf,
  waitingFor,
} from "./plan.ts";
import { type Cluster, isIn, isNamesake, type Scope } from "./scope.ts";
import { type CheckedSpec, invalidArgument } from "./spec.ts";
import { redactUserData, reworded } from "./user-data.ts";

type Signal = AbortSignal | undefined;
type Stage<S extends Server> = ServerStage<ServerStep<S>>;

/** Makes one server exist, with its labels and without twins. A failed build is removed, and then thrown. */
export class EnsureJob<S extends Server> implements Job<Stage<S>> {
  readonly #context: ServerContext<S>;
  readonly #spec: CheckedSpec;
  readonly #mark: ServerMark;
  readonly #scope: Scope;
  readonly #labels: Labels;
  readonly #mode: "plan" | "ensure";
  /** Set by a survey that has no more to do than report it. */
  #failure: CloudError | undefined;
  #hasSeenSurplus = false;

  constructor(context: ServerContext<S>, spec: CheckedSpec, cluster: Cluster, mode: "plan" | "ensure") {
    const { marks } = context.observer;
    this.#context = context;
    this.#spec = spec;
    this.#mode = mode;
    this.#mark = markFor(spec, cluster.clusterID);
    this.#scope = { ...cluster, owner: spec.owner, name: spec.name };
    this.#labels = { ...marks.withLedger(spec.labels), ...marks.write(this.#mark) };
    checkLabelCount(spec, this.#labels, context.driver.rules.maxLabels);
  }

  async survey(signal: Signal): Promise<Stage<S>> {
    const { observer } = this.#context;
    const work = observer.workOn(this.#scope, ["create", "delete"]);
    if (work) return waitingFor(work);
    let observed = await observer.observe(this.#scope, this.#mode, signal);
    if (this.#needsFreshReading(observed)) observed = await observer.observe(this.#scope, "fresh", signal);
    const kept = chooseKept(observed.servers);
    return kept ? this.#keep(kept, observed, signal) : this.#create(observed, signal);
  }

  apply(step: ServerStep<S>, signal: Signal) {
    return applyStep(this.#context, step, signal);
  }

  onDone(): void {
    this.#context.observer.failedBuilds.delete(keyOf(this.#mark));
    if (this.#failure) throw this.#failure;
  }

  /** Nothing is deleted or refused on the word of a cached list. */
  #needsFreshReading({ servers, index }: Observation<S>): boolean {
    if (surplusOf(servers).some(({ phase }) => phase !== "deleting")) return true;
    return (
      servers.length === 0 &&
      this.#context.driver.rules.hasUniqueNames &&
      this.#namesakeIn(index) !== undefined
    );
  }

  async #keep(kept: ObservedServer<S>, { servers }: Observation<S>, signal: Signal): Promise<Stage<S>> {
    const { driver, observer } = this.#context;
    const newMark =
      kept.isInherited && kept.mark ? carriedOver(kept.mark, this.#spec, this.#mark) : undefined;
    const warnings = needsNewServer(
      { ...kept, mark: newMark ?? kept.mark },
      this.#spec,
      this.#mark,
      driver.extras?.fields ?? [],
    );
    const { instance } = kept;
    // Its twins stay meanwhile, in case this is the one that fails.
    if (kept.phase === "building") return { ...this.#waitForBuild(), warnings, instance };

    const { steps, labels } = planLabels(kept, this.#spec, observer.marks, newMark);
    const surplus = surplusOf(servers);
    this.#hasSeenSurplus ||= surplus.length > 0;
    const removal =
      planRemoval(surplus, ({ phase }) => (phase === "failed" ? FAILED : `a twin of ${instance.id}`)) ??
      (this.#hasSeenSurplus ? await this.#planLeftovers(signal) : undefined);
    return {
      ...removal,
      steps: [...steps, ...(removal?.steps ?? [])],
      warnings,
      instance: { ...instance, details: { tags: [], ...instance.details, labels } },
    };
  }

  async #create({ servers, index, isIncomplete }: Observation<S>, signal: Signal): Promise<Stage<S>> {
    const { driver, observer } = this.#context;
    const [spec, mark] = [this.#spec, this.#mark];
    const mayDouble = !driver.rules.hasUniqueNames && observer.hasUnansweredCreate(mark);
    if (isIncomplete || mayDouble) return this.#waitForBuild();

    const failed = servers.find(({ phase }) => phase === "failed") ?? observer.failedBuilds.get(keyOf(mark));
    const failure = failed?.mark && failureOf({ mark: failed.mark, fault: failed.fault }, spec, mark);
    const leftovers = servers.length === 0 ? await this.#planLeftovers(signal) : undefined;
    const removal = planRemoval(servers, () => FAILED) ?? (failure && leftovers);
    if (removal) {
      // A refusal to delete must end the call, and not be skipped.
      const steps = removal.steps.map((step) => ({ ...step, node: undefined }));
      return { ...removal, steps, later: failure ? [] : [creation(spec)] };
    }
    this.#failure = failure;
    if (failure) return { steps: [] };

    // One of the servers that are known only by ID may be this one.
    if (index.outage) throw errorOf(index.outage);
    const namesake = this.#namesakeIn(index);
    const warning = namesake && nameInUse(namesake, observer.markOf(namesake), spec);
    if (warning && driver.rules.hasUniqueNames)
      throw new CloudError(warning.message, { ...warning, code: "not-owned" });
    const { owner: _, ...fields } = spec;
    const redact = (text: string) => redactUserData(text, spec.userData);
    const request = await driver.prepare({ ...fields, labels: this.#labels, redact }, signal);
    const create = { kind: "create", spec, mark, request, change: creation(spec), warning } as const;
    // What an earlier server has left goes first, as it takes up quota. If the cloud refuses that, it is skipped.
    return { steps: [...(leftovers?.steps ?? []), create], later: [] };
  }

  async #planLeftovers(signal: Signal): Promise<Stage<S> | undefined> {
    const { observer } = this.#context;
    const isOwn = ({ labels }: Leftover) => isIn(this.#scope, observer.marks.read(labels));
    return planLeftovers((await observer.leftovers(this.#scope, isOwn, signal)).found, observer.marks);
  }

  #waitForBuild(): Stage<S> {
    return waitingFor(nextSurvey(`the cloud to create server ${quote(this.#spec.name)}`));
  }

  #namesakeIn({ servers }: ServerIndex<S>): S | undefined {
    const isOwn = (server: S) => isIn(this.#scope, this.#context.observer.markOf(server));
    return servers.find((server) => server.instance.name === this.#spec.name && !isOwn(server));
  }
}

/** `undefined` if the spec has changed since, as when the caller tries another type. */
function failureOf(
  { mark: made, fault }: FailedBuild,
  spec: CheckedSpec,
  mark: ServerMark,
): CloudError | undefined {
  const changed = changedFields(made, mark);
  // A caller may well bring a new join token each time, and must still learn of the failure.
  if (changed.some((field) => field !== "userData")) return undefined;
  const summary = `The cloud failed to build server ${quote(spec.name)}, and nothing of it is left.`;
  if (!fault)
    return new CloudError(summary, {
      code: "action-failed",
      hint: "Try again, or try another type or zone.",
    });
  // User data that we no longer have cannot be taken out of the cloud's words.
  return reworded(
    fault,
    changed.length > 0 ? summary : `${summary} ${redactUserData(fault.message, spec.userData)}`,
  );
}

function nameInUse(
  { instance: { name, providerID } }: Server,
  made: ServerMark | undefined,
  { owner }: CheckedSpec,
): Notice {
  const restore =
    made && isNamesake(made.owner, owner)
      ? `If this ${owner.kind} was restored from a backup, set restoredFrom: "${made.clusterID}", and it gets its servers back. `
      : "";
  return {
    code: "name-in-use",
    message: `The server ${providerID} is already named ${quote(name)}, and was not made for this owner and cluster.`,
    hint: `${restore}Two Nodes cannot have the same name, so choose another or delete that server.`,
  };
}

function checkLabelCount({ name, labels }: CheckedSpec, all: Labels, most = Number.POSITIVE_INFINITY): void {
  const [own, total] = [Object.keys(labels).length, Object.keys(all).length];
  if (total <= most) return;
  throw invalidArgument(
    `Server ${quote(name)} would have ${count(own, "label")} and ${total - own} more for its mark, and this cloud takes ${most}.`,
    `Leave out ${count(total - most, "label")}.`,
  );
}
