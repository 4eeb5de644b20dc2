import type { Clock } from "../async/clock.ts";
import { allEnded } from "../async/limiter.ts";
import { Turns } from "../async/urgency.ts";
import type { NodeLike, ServiceLike } from "../contract/kubernetes.ts";
import type { BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import type { CallOptions, Plan } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { readService, readServiceIdentity } from "../kubernetes/service.ts";
import { speakingOfOwners } from "../load-balancer/owners.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { Backends } from "./backends.ts";
import { BalancerCall, type BalancerContext, onlySkipped } from "./balancer-call.ts";
import { Holders, isPublished } from "./holders.ts";
import type { Locator } from "./locator.ts";
import { fromAll, type Member } from "./member.ts";
import {
  awaitingStatus,
  isSameProject,
  joinPlans,
  joinResults,
  moveHeld,
  nowhereToGo,
  objectionTo,
  servingNodes,
} from "./move.ts";
import {
  isMovingTo,
  nameAskedBy,
  nominalMember,
  recordFor,
  recordOf,
  SERVED_BY,
  seenBy,
  shows,
  targetOf,
} from "./target.ts";

/** A deletion is the last chance to notice a balancer. */
const MARKS_MAX_AGE_FOR_DELETION_MS = 10_000;

export function combineBalancers(members: readonly Member[], locator: Locator, clock: Clock): LoadBalancer {
  const balancers = new CombinedBalancers(members, locator, clock);
  const turns = new Turns();
  const callOf = (input: ServiceLike, options: CallOptions | undefined) =>
    new BalancerCall(balancers, input, options);
  const alone = <T>(
    input: ServiceLike,
    options: CallOptions | undefined,
    work: (call: BalancerCall) => Promise<T>,
  ) => {
    const { uid } = readServiceIdentity(input);
    return turns.run(readCallOptions(options), (signal) => work(callOf(input, { ...options, signal })), uid);
  };
  const allHave = (method: keyof LoadBalancer) =>
    members.every(({ provider }) => !provider?.loadBalancer || provider.loadBalancer[method]);

  return speakingOfOwners({
    get: async (input, options) => balancers.get(callOf(input, options)),
    plan: async (input, nodes, options) => balancers.plan(callOf(input, options), nodes),
    ensure: async (input, nodes, options) => alone(input, options, (call) => balancers.ensure(call, nodes)),
    update: async (input, nodes, options) => alone(input, options, (call) => balancers.update(call, nodes)),
    delete: async (input, options) => alone(input, options, (call) => balancers.delete(call)),
    ...(allHave("planDelete") && {
      planDelete: async (input, options) => balancers.planDelete(callOf(input, options)),
    }),
    ...(allHave("nodeSelectorOf") && { nodeSelectorOf: (input) => balancers.nodeSelectorOf(input) }),
    ...(allHave("inspect") && {
      inspect: async (input, options) => balancers.inspect(callOf(input, options)),
    }),
    listUnmarked: async (options) =>
      fromAll(
        balancers.members(),
        "unmarked resources",
        async ({ loadBalancer }, { name }) =>
          (await loadBalancer?.listUnmarked?.(options))?.map((item) => ({ ...item, provider: name })) ?? [],
        readCallOptions(options).signal,
      ),
    ...(allHave("listMarked") && {
      listMarked: async (options) =>
        fromAll(
          balancers.members(),
          "marked resources",
          async ({ loadBalancer }, { name }) =>
            (await loadBalancer?.listMarked?.(options))?.map((item) => ({ ...item, provider: name })) ?? [],
          readCallOptions(options).signal,
        ),
    }),
  });
}

/** Sends each Service to its member, and moves it when that changes: first the new balancer, then the status, then the old one. */
class CombinedBalancers implements BalancerContext {
  readonly #members: readonly Member[];
  readonly holders: Holders;
  readonly backends: Backends;
  /** The UIDs of Services that have named a member, for as long as their record may not say so. */
  readonly #haveNamed = new Set<string>();

  constructor(members: readonly Member[], locator: Locator, clock: Clock) {
    this.#members = members;
    this.holders = new Holders(members, clock);
    this.backends = new Backends(locator);
  }

  members(): Member[] {
    return this.#members.filter((member) => member.mayHave("loadBalancer"));
  }

  async get(call: BalancerCall) {
    const { members } = await call.present();
    const statuses = await Promise.all(members.map((member) => call.get(member)));
    return statuses.find((status) => shows(call.input, status)) ?? statuses.find(Boolean);
  }

  /** During a move, the balancer whose address the Service shows is the one that carries its traffic. */
  async inspect(call: BalancerCall) {
    const { members } = await call.present();
    const holders = await Promise.all(members.map((member) => call.balancersOf(member)));
    const statuses =
      holders.length > 1 ? await Promise.all(holders.map((each) => each.get(call.input, call.options))) : [];
    const serving = holders.find((_, i) => shows(call.input, statuses[i])) ?? holders[0];
    const inspection = await serving?.inspect?.(call.input, call.options);
    return inspection ?? { busy: false, warnings: [] };
  }

  async plan(call: BalancerCall, all: readonly NodeLike[]): Promise<Plan> {
    const { balancers, seen, backends, others } = await this.#prepare(call, all);
    const plan = backends.explain(await balancers.plan(seen.input, backends.nodes, call.options));
    const removals = others.map((other) => call.planRetirement(other));
    return joinPlans([plan, ...(await allEnded(removals))]);
  }

  async ensure(call: BalancerCall, all: readonly NodeLike[]): Promise<BalancerResult> {
    const { input, service, options } = call;
    const { target, balancers, seen, backends, others, serving } = await this.#prepare(call, all);
    if (nameAskedBy(service)) this.#haveNamed.add(service.uid);
    this.holders.add(target, service.uid);
    const result = backends.explain(await balancers.ensure(seen.input, backends.nodes, options));
    if (!result.done) return result;

    const objection = serving && objectionTo(result, serving);
    const kept = objection ? await call.follow(others, all) : [];
    // An earlier member that has refused the Service has nothing to keep.
    if (objection && (kept.length > 0 || others.length === 0))
      return {
        ...joinResults([result, ...kept, onlySkipped(moveHeld(service, target, objection))]),
        annotations: {},
      };
    const isAwaited = others.length > 0 && isPublished(service) && !shows(input, result.status);
    const rest = isAwaited
      ? [...(await call.follow(others, all)), onlySkipped(awaitingStatus(service, target))]
      : await allEnded(others.map((other) => call.retire(other, target)));
    const joined = joinResults([result, ...rest]);
    if (!joined.done) return { ...joined, annotations: {} };
    // Until the old balancer is gone, the Service must not be taken for one that stays where it is.
    if (!nameAskedBy(service) && this.holders.known(service.uid).length === 1)
      this.#haveNamed.delete(service.uid);
    const annotations = {
      ...seen.dropped,
      ...result.annotations,
      [SERVED_BY]: recordFor(target, service, result.annotations),
    };
    return { ...result, ...joined, annotations };
  }

  /** Whatever the annotation says, every balancer that the Service has follows its member's Nodes. */
  async update(call: BalancerCall, all: readonly NodeLike[]): Promise<BalancerResult> {
    const { members } = await call.present();
    const [only, second] = members;
    if (only && !second) return call.update(only, all);
    const results = await call.follow(members, all);
    if (results.length > 0) return { ...joinResults(results), annotations: {} };
    throw new CloudError(`Service ${call.service.key} has no balancer whose backends could be updated.`, {
      code: "not-found",
      hint: "Call ensure, which creates it.",
    });
  }

  async planDelete(call: BalancerCall): Promise<Plan> {
    const { members, unsure } = await call.present(MARKS_MAX_AGE_FOR_DELETION_MS);
    const plans = await allEnded(members.map((member) => call.planDelete(member)));
    return joinPlans([...plans, ...[...unsure].map(([member, error]) => call.stillThere(member, error))]);
  }

  async delete(call: BalancerCall): Promise<BalancerResult> {
    const { service } = call;
    const { members, unsure } = await call.present(MARKS_MAX_AGE_FOR_DELETION_MS);
    const results = await allEnded(members.map((member) => call.delete(member)));
    const joined = joinResults(results);
    if (!joined.done) return { ...joined, annotations: {} };
    // The rest is deleted, but a caller that saw a success would drop its finalizer.
    for (const [member, error] of unsure) {
      if (!members.includes(member))
        throw member.failed(`Service ${service.key} may have a balancer that cannot be deleted yet`, error);
    }
    this.#haveNamed.delete(service.uid);
    const annotations = Object.assign({}, ...results.map((result) => result.annotations));
    return {
      ...joined,
      annotations: SERVED_BY in service.annotations ? { ...annotations, [SERVED_BY]: null } : annotations,
    };
  }

  nodeSelectorOf(input: ServiceLike) {
    const service = readServiceIdentity(input);
    const recorded = this.members().filter(({ name }) => name === recordOf(service)?.provider);
    const concerned = new Set(
      [this.holders.known(service.uid), recorded, nominalMember(service, this.members()) ?? []].flat(),
    );
    const selectors = [...concerned].map(({ provider }) => provider?.loadBalancer?.nodeSelectorOf?.(input));
    const isKnown = [...concerned].every(({ provider }) => provider);
    if (isKnown && (selectors.length === 1 || !selectors.some(Boolean))) return selectors[0];
    throw new CloudError(`Service ${service.key} has no one node selector while its provider is in doubt.`, {
      code: "unavailable",
      hint: "Take any label of a Node to matter.",
    });
  }

  /** All that `plan` and `ensure` have in common. It refuses a move that could not end with a balancer that serves. */
  async #prepare(call: BalancerCall, all: readonly NodeLike[]) {
    const { input, service, options, signal } = call;
    readService(input);
    const whereabouts = await this.holders.find(input, service, signal);
    const hasNamed = this.#haveNamed.has(service.uid) || recordOf(service)?.named === true;
    const target = await targetOf({ input, service, hasNamed }, this.members(), whereabouts, signal);
    const balancers = await call.balancersOf(target);
    const backends = await this.backends.of(target, all, options);
    const others: Member[] = [];
    for (const other of whereabouts.holders.filter((holder) => holder !== target)) {
      if ((await isSameProject(other, target, signal)).value) this.holders.remove(other, service.uid);
      else others.push(other);
    }
    const isMoving = isMovingTo(target, service, {
      ...whereabouts,
      holders: this.holders.known(service.uid),
    });
    const serving = isMoving ? servingNodes(balancers, input, backends.own) : undefined;
    if (serving?.length === 0) throw nowhereToGo(service, target);
    return {
      target,
      balancers,
      backends,
      others,
      serving,
      seen: seenBy(target, input, service, whereabouts),
    };
  }
}
