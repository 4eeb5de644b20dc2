import { LONGEST_SHARING_MS } from "../async/shared-read.ts";
import type { Change } from "../contract/plan.ts";
import type { RoutesOptions, RoutesResult } from "../contract/routes.ts";
import { skippedBy } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import type { ServerIndex } from "../instances/server-index.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { describeChange } from "../loop/job.ts";
import { parseCIDR, rangeContains } from "../net/ip.ts";
import type { ProviderSettings } from "../provider/settings.ts";
import { applyRoutes, type RouteOutcome } from "./apply.ts";
import { desiredRoutes, keyOf, type ParsedRoute, type PodRange, parseRoutes } from "./desired.ts";
import type { PodRoute, RouteDriver, RouteTable } from "./driver.ts";
import type { DesiredMarks } from "./marks.ts";
import { noRoomForRoute, tableTooSmall } from "./notices.ts";
import { type Owners, RouteOwnership } from "./ownership.ts";
import {
  changesOf,
  marksChanged,
  newAmong,
  noticesOf,
  planRoutes,
  type RoutePlan,
  stagesOf,
} from "./plan.ts";
import { type Confirmed, judgeUnwanted, type PlanInput, type Unwanted } from "./removals.ts";

type Signal = AbortSignal | undefined;

interface Scope extends Pick<PlanInput<Server>, "allowEmpty" | "onlyDestination" | "isExtraRange"> {
  /** A list of servers that began after this time will do for a plan that only adds. */
  readonly since?: number | undefined;
}

/** One reading of the cloud, and the plan that follows from it. */
interface Run<S extends Server> {
  readonly table: RouteTable<S>;
  readonly input: PlanInput<S>;
  readonly owners: Owners;
  readonly unwanted: Unwanted<S>;
  readonly plan: RoutePlan<S>;
}

type Survey<S extends Server> = Pick<Run<S>, "input" | "owners"> & Unwanted<S>;

/** Whether every Node can have its route, and no route is in question. */
function onlyAdds<S extends Server>({ input, removable, unconfirmed }: Survey<S>): boolean {
  const { skipped, failed } = input.desired;
  return (
    skipped.length + failed.size + removable.length + unconfirmed.unused.size + unconfirmed.vacated.size === 0
  );
}

/** Observes, plans and applies. Its caller lets one write run at a time. */
export class RouteReconciler<S extends Server> {
  readonly #driver: RouteDriver<S>;
  readonly #resolver: Resolver<S>;
  readonly #settings: ProviderSettings;
  readonly #ownership: RouteOwnership;
  /** The routes that met a fault in the last `sync`. They go last, so that they hold up no other. */
  #faulty = new Set<string>();
  /** Those that it was refused. They are not announced, or they would be marked and unmarked in every run. */
  #refused = new Set<string>();
  /** A list that began during the last run may then show a filter entry which that run has taken away. */
  #mayHaveRemoved = false;

  constructor(driver: RouteDriver<S>, resolver: Resolver<S>, settings: ProviderSettings) {
    this.#driver = driver;
    this.#resolver = resolver;
    this.#settings = settings;
    this.#ownership = new RouteOwnership(settings, () => this.log(marksChanged()));
  }

  readonly log = (change: Change): void => this.#settings.logger.info(change, describeChange(change));

  async plan(
    nodes: readonly NodeFacts[],
    { allowEmpty = false, checkTraffic, signal }: RoutesOptions,
  ): Promise<RoutesResult> {
    const run = await this.#prepare(nodes, { allowEmpty }, signal);
    const { table, plan } = run;
    const removals = stagesOf(plan).flatMap(({ remove }) => remove);
    const { skipped, warnings } = noticesOf(run.input, run.unwanted, removals);
    const { limit } = this.#driver;
    const refused = new Set(limit === undefined ? [] : plan.excess);
    if (limit !== undefined) skipped.push(...plan.excess.map((route) => noRoomForRoute(route, limit)));
    else if (table.likelyLimit && plan.excess.length > 0) {
      warnings.push(tableTooSmall(plan.excess.length, table.likelyLimit));
    }
    if (checkTraffic && table.checkTraffic)
      warnings.push(...(await table.checkTraffic(podRoutesOf(run), signal)));
    const changes = this.#changesOnlyMarks(run)
      ? [marksChanged()]
      : stagesOf(plan).flatMap(({ remove, add }) =>
          changesOf({ remove, add: add.filter((route) => !refused.has(route)) }, table.sourceFilter),
        );
    return { changes, skipped: [...plan.skipped, ...skipped], warnings, nodes: statesOf(run, refused) };
  }

  async sync(nodes: readonly NodeFacts[], scope: Scope, signal: Signal): Promise<RoutesResult> {
    return this.#applyAndMark(await this.#prepare(nodes, scope, signal), signal);
  }

  /** The route of a range that is not the Node's own is not marked. */
  async create(node: NodeFacts, cidr: string, signal: Signal): Promise<RoutesResult> {
    const isExtraRange = !node.podCIDRs.some((own) => parseCIDR(own)?.cidr === cidr);
    const scope = { allowEmpty: false, onlyDestination: cidr, isExtraRange };
    const run = await this.#prepare([{ ...node, podCIDRs: [cidr] }], scope, signal);
    if (!isExtraRange) return this.#applyAndMark(run, signal);
    return this.#report(run, await this.#apply(run, signal));
  }

  #apply({ plan, table, unwanted }: Run<S>, signal: Signal): Promise<RouteOutcome<S>> {
    this.#mayHaveRemoved = unwanted.removable.length > 0;
    return applyRoutes(plan, table, this.log, signal);
  }

  async #applyAndMark(run: Run<S>, signal: Signal): Promise<RoutesResult> {
    const { table, plan } = run;
    const changesOnlyMarks = this.#changesOnlyMarks(run);
    const coming = newAmong([...plan.first.add, ...plan.replace.add])
      .filter((route) => !this.#refused.has(keyOf(route)))
      .slice(0, this.#driver.limit);
    await this.#ownership.announce(table.marks, marksAfter(run, coming), signal);

    const outcome = await this.#apply(run, signal);
    const mayComeLate = [...outcome.unrouted.keys()].filter(({ entry }) => outcome.faults.has(entry));
    const refused = [...outcome.unrouted].flatMap(([route, { retryable }]) => (retryable ? [] : route));
    this.#faulty = new Set(mayComeLate.map(keyOf));
    this.#refused = new Set(refused.map(keyOf));

    const marks = marksAfter(run, [...outcome.added, ...mayComeLate], outcome.removed);
    const unmarked = await this.#ownership.record(table.marks, marks, signal);
    if (changesOnlyMarks && !unmarked) outcome.changes.push(marksChanged());
    const result = this.#report(run, outcome);
    if (unmarked) result.skipped.push(unmarked);
    return result;
  }

  async #prepare(nodes: readonly NodeFacts[], { since, ...scope }: Scope, signal: Signal): Promise<Run<S>> {
    // The table is read first, so that the server of every route in it is in a new list.
    const table = await this.#driver.read(signal);
    const surveyBy = (index: ServerIndex<S>) => this.#survey(nodes, table, index, scope, signal);
    const recent = await this.#indexSince(since, signal);
    const early = recent && (await surveyBy(recent));
    const { input, owners, unconfirmed } =
      early && onlyAdds(early) ? early : await surveyBy(await this.#resolver.index({ maxAgeMs: 0, signal }));
    const unwanted = judgeUnwanted(input, await this.#confirm(table, input.servers, unconfirmed, signal));
    const limit = this.#driver.limit ?? table.likelyLimit ?? Number.POSITIVE_INFINITY;
    // A table that holds more has had its limit raised.
    const plan = planRoutes(input, unwanted, table.routes.length <= limit ? limit : undefined);
    return { table, input, owners, unwanted, plan };
  }

  async #indexSince(since: number | undefined, signal: Signal): Promise<ServerIndex<S> | undefined> {
    if (since === undefined || this.#mayHaveRemoved) return undefined;
    return this.#resolver.recentIndex(
      Math.min(LONGEST_SHARING_MS, this.#settings.clock.now() - since),
      signal,
    );
  }

  /** What the Nodes need and which routes may go, by one list of the servers. */
  async #survey(
    nodes: readonly NodeFacts[],
    table: RouteTable<S>,
    index: ServerIndex<S>,
    scope: Scope,
    signal: Signal,
  ): Promise<Survey<S>> {
    const resolutions = await this.#resolver.resolve(nodes, index, signal);
    const observed = parseRoutes(table.routes);
    const desired = desiredRoutes(resolutions, observed, table);
    const isFaulty = (route: ParsedRoute) => Number(this.#faulty.has(keyOf(route)));
    desired.routes.sort((a, b) => isFaulty(a) - isFaulty(b));
    const owners = this.#ownership.judge(table.marks, observed, desired);
    const { servers } = index;
    const { clusterCIDRs } = this.#settings;
    const input = {
      table,
      observed,
      desired,
      ownerOf: owners.of,
      servers,
      resolutions,
      clusterCIDRs,
      ...scope,
    };
    return { input, owners, ...judgeUnwanted(input, { unused: new Set(), vacated: new Set() }) };
  }

  async #confirm(
    table: RouteTable<S>,
    servers: readonly S[],
    { unused, vacated }: Unwanted<S>["unconfirmed"],
    signal: Signal,
  ): Promise<Confirmed> {
    const askUnused = async (hops: string[]) => (hops.length > 0 ? table.unused(hops, servers, signal) : []);
    const serverIDs = new Map([...vacated].map(([hop, node]) => [hop, String(this.#resolver.idOf(node))]));
    const answers = await Promise.all([
      askUnused([...unused]),
      table.vacated && vacated.size > 0 ? table.vacated(serverIDs, signal) : askUnused([...vacated.keys()]),
    ]);
    return { unused: new Set(answers[0]), vacated: new Set(answers[1]) };
  }

  #changesOnlyMarks(run: Run<S>): boolean {
    const isIdle = stagesOf(run.plan).every(({ add, remove }) => add.length + remove.length === 0);
    return isIdle && this.#ownership.isBehind(run.table.marks, marksAfter(run, []));
  }

  #report(run: Run<S>, outcome: RouteOutcome<S>): RoutesResult {
    const { input, unwanted, plan } = run;
    const { changes, removed, unrouted, unremoved, faults } = outcome;
    const { skipped, warnings } = noticesOf(input, unwanted, removed);
    const nodes = statesOf(run, unrouted.keys());
    const [fault] = faults.values();
    // With nothing else to report, a fault is the failure of the call.
    if (fault && changes.length === 0 && !nodes.some(({ state }) => state === "routed")) throw fault;
    return {
      changes,
      skipped: [
        ...plan.skipped,
        ...skipped,
        ...[...unremoved.values()].map((error) => skippedBy(error, undefined)),
        ...[...unrouted].map(([{ node }, error]) => skippedBy(error, node.name)),
      ],
      warnings,
      nodes,
    };
  }
}

function podRoutesOf<S extends Server>({ input }: Run<S>): PodRoute<S>[] {
  return input.desired.routes.map(({ node, server, range, hop }) => ({
    node: node.name,
    server,
    range,
    clusterRange: input.clusterCIDRs.find((cluster) => rangeContains(cluster, range)),
    nextHop: hop,
  }));
}

function marksAfter<S extends Server>(
  { input, owners }: Run<S>,
  added: readonly ParsedRoute[],
  removed: readonly ParsedRoute[] = [],
): DesiredMarks {
  const gone = new Set(removed.map(keyOf));
  const staying = input.observed.filter((route) => owners.of(route) === "ours" && !gone.has(keyOf(route)));
  return owners.marksFor([...staying, ...added]);
}

function statesOf<S extends Server>(
  { input, plan }: Run<S>,
  unrouted: Iterable<PodRange>,
): RoutesResult["nodes"] {
  const failed = new Set([...plan.failed, ...[...unrouted].map(({ node }) => node)]);
  return input.resolutions.map(({ kind, node }) => {
    const state = failed.has(node) ? "failed" : node.podCIDRs.length > 0 ? "routed" : "no-cidr";
    return { name: node.name, state: kind === "foreign" ? kind : state };
  });
}
