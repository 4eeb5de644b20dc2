import type { Clock } from "../async/clock.ts";
import { allEnded } from "../async/limiter.ts";
import { Turns } from "../async/urgency.ts";
import type { NodeLike, ServiceLike } from "../contract/kubernetes.ts";
import type { BalancerOptions, BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import type { CallOptions, Plan, Skipped } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import {
  readService,
  readServiceIdentity,
  type ServiceIdentity,
  unsupportedService,
} from "../kubernetes/service.ts";
import { speakingOfOwners } from "../load-balancer/owners.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { Backends } from "./backends.ts";
import { Holders, isPublished } from "./holders.ts";
import type { Locator } from "./locator.ts";
import { fromAll, type Member, type Outcome, PROVIDER_KEY, type Signal } from "./member.ts";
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

/** One call's Service. */
interface Call {
  readonly input: ServiceLike;
  readonly service: ServiceIdentity;
  readonly options: BalancerOptions | undefined;
  readonly signal: Signal;
}

/** A deletion is the last chance to notice a balancer. */
const MARKS_MAX_AGE_FOR_DELETION_MS = 10_000;

const onlySkipped = (...skipped: Skipped[]): BalancerResult => ({
  changes: [],
  skipped,
  warnings: [],
  done: true,
  annotations: {},
});

export function combineBalancers(members: readonly Member[], locator: Locator, clock: Clock): LoadBalancer {
  const balancers = new CombinedBalancers(members, locator, clock);
  const turns = new Turns();
  const callOf = (input: ServiceLike, options: CallOptions | undefined): Call => ({
    input,
    service: readServiceIdentity(input),
    options,
    signal: readCallOptions(options).signal,
  });
  const alone = <T>(call: Call, work: (call: Call) => Promise<T>) =>
    turns.run(
      readCallOptions(call.options),
      (signal) => work({ ...call, signal, options: { ...call.options, signal } }),
      call.service.uid,
    );
  const allHave = (method: keyof LoadBalancer) =>
    members.every(({ provider }) => !provider?.loadBalancer || provider.loadBalancer[method]);

  return speakingOfOwners({
    get: async (input, options) => balancers.get(callOf(input, options)),
    plan: async (input, nodes, options) => balancers.plan(callOf(input, options), nodes),
    ensure: async (input, nodes, options) =>
      alone(callOf(input, options), (call) => balancers.ensure(call, nodes)),
    update: async (input, nodes, options) =>
      alone(callOf(input, options), (call) => balancers.update(call, nodes)),
    delete: async (input, options) => alone(callOf(input, options), (call) => balancers.delete(call)),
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
class CombinedBalancers {
  readonly #members: readonly Member[];
  readonly #holders: Holders;
  readonly #backends: Backends;
  /** The UIDs of Services that have named a member, for as long as their record may not say so. */
  readonly #haveNamed = new Set<string>();

  constructor(members: readonly Member[], locator: Locator, clock: Clock) {
    this.#members = members;
    this.#holders = new Holders(members, clock);
    this.#backends = new Backends(locator);
  }

  members(): Member[] {
    return this.#members.filter((member) => member.mayHave("loadBalancer"));
  }

  async get(call: Call) {
    const { members } = await this.#present(call);
    const statuses = await Promise.all(
      members.map(async (member) => (await this.#of(member, call)).get(call.input, call.options)),
    );
    return statuses.find((status) => shows(call.input, status)) ?? statuses.find(Boolean);
  }

  /** During a move, the balancer whose address the Service shows is the one that carries its traffic. */
  async inspect(call: Call) {
    const { members } = await this.#present(call);
    const holders = await Promise.all(members.map((member) => this.#of(member, call)));
    const statuses =
      holders.length > 1 ? await Promise.all(holders.map((each) => each.get(call.input, call.options))) : [];
    const serving = holders.find((_, i) => shows(call.input, statuses[i])) ?? holders[0];
    const inspection = await serving?.inspect?.(call.input, call.options);
    return inspection ?? { busy: false, warnings: [] };
  }

  async plan(call: Call, all: readonly NodeLike[]): Promise<Plan> {
    const { balancers, seen, backends, others } = await this.#prepare(call, all);
    const plan = backends.explain(await balancers.plan(seen.input, backends.nodes, call.options));
    const removals = others.map(async (other) => {
      const { value, error } = await this.#beside(other, call, (old) => planOfDeletion(old, call));
      return error ? stillThere(other, error, call) : value;
    });
    return joinPlans([plan, ...(await allEnded(removals))]);
  }

  async ensure(call: Call, all: readonly NodeLike[]): Promise<BalancerResult> {
    const { input, service, options } = call;
    const { target, balancers, seen, backends, others, serving } = await this.#prepare(call, all);
    if (nameAskedBy(service)) this.#haveNamed.add(service.uid);
    this.#holders.add(target, service.uid);
    const result = backends.explain(await balancers.ensure(seen.input, backends.nodes, options));
    if (!result.done) return result;

    const objection = serving && objectionTo(result, serving);
    const kept = objection ? await this.#follow(others, call, all) : [];
    // An earlier member that has refused the Service has nothing to keep.
    if (objection && (kept.length > 0 || others.length === 0))
      return {
        ...joinResults([result, ...kept, onlySkipped(moveHeld(service, target, objection))]),
        annotations: {},
      };
    const isAwaited = others.length > 0 && isPublished(service) && !shows(input, result.status);
    const rest = isAwaited
      ? [...(await this.#follow(others, call, all)), onlySkipped(awaitingStatus(service, target))]
      : await allEnded(others.map((other) => this.#retire(other, target, call)));
    const joined = joinResults([result, ...rest]);
    if (!joined.done) return { ...joined, annotations: {} };
    // Until the old balancer is gone, the Service must not be taken for one that stays where it is.
    if (!nameAskedBy(service) && this.#holders.known(service.uid).length === 1)
      this.#haveNamed.delete(service.uid);
    const annotations = {
      ...seen.dropped,
      ...result.annotations,
      [SERVED_BY]: recordFor(target, service, result.annotations),
    };
    return { ...result, ...joined, annotations };
  }

  /** Whatever the annotation says, every balancer that the Service has follows its member's Nodes. */
  async update(call: Call, all: readonly NodeLike[]): Promise<BalancerResult> {
    const { members } = await this.#present(call);
    const [only, second] = members;
    if (only && !second) return this.#update(only, await this.#of(only, call), call, all);
    const results = await this.#follow(members, call, all);
    if (results.length > 0) return { ...joinResults(results), annotations: {} };
    throw new CloudError(`Service ${call.service.key} has no balancer whose backends could be updated.`, {
      code: "not-found",
      hint: "Call ensure, which creates it.",
    });
  }

  async planDelete(call: Call): Promise<Plan> {
    const { members, unsure } = await this.#present(call, MARKS_MAX_AGE_FOR_DELETION_MS);
    const plans = await allEnded(
      members.map(async (member) => planOfDeletion(await this.#of(member, call), call)),
    );
    return joinPlans([...plans, ...[...unsure].map(([member, error]) => stillThere(member, error, call))]);
  }

  async delete(call: Call): Promise<BalancerResult> {
    const { service } = call;
    const { members, unsure } = await this.#present(call, MARKS_MAX_AGE_FOR_DELETION_MS);
    const results = await allEnded(
      members.map(async (member) => this.#delete(member, await this.#of(member, call), call)),
    );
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
      [this.#holders.known(service.uid), recorded, nominalMember(service, this.members()) ?? []].flat(),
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
  async #prepare(call: Call, all: readonly NodeLike[]) {
    const { input, service, options, signal } = call;
    readService(input);
    const whereabouts = await this.#holders.find(input, service, signal);
    const hasNamed = this.#haveNamed.has(service.uid) || recordOf(service)?.named === true;
    const target = await targetOf({ input, service, hasNamed }, this.members(), whereabouts, signal);
    const balancers = await this.#of(target, call);
    const backends = await this.#backends.of(target, all, options);
    const others: Member[] = [];
    for (const other of whereabouts.holders.filter((holder) => holder !== target)) {
      if ((await isSameProject(other, target, signal)).value) this.#holders.remove(other, service.uid);
      else others.push(other);
    }
    const isMoving = isMovingTo(target, service, {
      ...whereabouts,
      holders: this.#holders.known(service.uid),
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

  /** The members that have a balancer of the Service. If none is known to, those that might have an unmarked one. */
  async #present({ input, service, signal }: Call, maxAgeMs?: number) {
    const { holders, unsure } = await this.#holders.find(input, service, signal, maxAgeMs);
    if (holders.length > 0) return { members: holders, unsure };
    const recorded = this.members().find(({ name }) => name === recordOf(service)?.provider);
    const likely = recorded ?? nominalMember(service, this.members());
    return { members: likely ? [likely] : this.members(), unsure };
  }

  async #of(member: Member, { service, signal }: Call): Promise<LoadBalancer> {
    const { value, error } = await member.attempt(async ({ loadBalancer }) => loadBalancer, signal);
    if (error) throw member.failed(`Service ${service.key} cannot be served`, error);
    if (value) return value;
    throw unsupportedService(
      service,
      `is for the provider ${member.name}, which has no balancers`,
      `Name another in the annotation ${PROVIDER_KEY}.`,
    );
  }

  /** Works in a member whose failure must not stop the call. The work may rightly be slow, so a quick read comes first. */
  async #beside<T>(
    member: Member,
    call: Call,
    work: (balancers: LoadBalancer) => Promise<T>,
  ): Promise<Outcome<T>> {
    const { input, signal } = call;
    const probe = await member.promptly(
      "balancers",
      async ({ loadBalancer }) => loadBalancer?.get(input, { signal }),
      signal,
    );
    return probe.error?.retryable
      ? { error: probe.error }
      : member.attempt(async () => work(await this.#of(member, call)), signal);
  }

  async #update(member: Member, balancers: LoadBalancer, { input, options }: Call, all: readonly NodeLike[]) {
    const { nodes, explain } = await this.#backends.of(member, all, options);
    return explain(await balancers.update(input, nodes, options));
  }

  /** Gives a result for each of `members` that has a balancer, or may have one. */
  async #follow(members: readonly Member[], call: Call, all: readonly NodeLike[]): Promise<BalancerResult[]> {
    const results = await allEnded(
      members.map(async (member) => {
        const { value, error } = await this.#beside(member, call, (balancers) =>
          this.#update(member, balancers, call, all),
        );
        if (!error || error.code === "not-found") return value ?? [];
        return onlySkipped({
          ...member.down(`Some backends of Service ${call.service.key} are left as they are`, error),
          retryable: true,
        });
      }),
    );
    return results.flat();
  }

  async #delete(member: Member, balancers: LoadBalancer, { input, service, options }: Call) {
    const result = await balancers.delete(input, options);
    if (result.done && !result.skipped.some(({ retryable }) => retryable))
      this.#holders.remove(member, service.uid);
    return result;
  }

  async #retire(member: Member, successor: Member, call: Call): Promise<BalancerResult> {
    const { value: isSame, error } = await isSameProject(member, successor, call.signal);
    if (error) return stillThere(member, error, call);
    if (isSame) return onlySkipped();
    const outcome = await this.#beside(member, call, (balancers) => this.#delete(member, balancers, call));
    return outcome.error ? stillThere(member, outcome.error, call) : outcome.value;
  }
}

async function planOfDeletion(balancers: LoadBalancer, { input, options }: Call): Promise<Plan> {
  return (await balancers.planDelete?.(input, options)) ?? joinPlans([]);
}

function stillThere(member: Member, error: CloudError, { service }: Call): BalancerResult {
  return onlySkipped({
    ...member.down(`A balancer of Service ${service.key} cannot be deleted yet`, error),
    retryable: true,
  });
}
