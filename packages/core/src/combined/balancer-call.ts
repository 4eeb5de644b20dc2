import { allEnded } from "../async/limiter.ts";
import type { NodeLike, ServiceLike } from "../contract/kubernetes.ts";
import type { BalancerOptions, BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import type { Plan, Skipped } from "../contract/plan.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import { readServiceIdentity, type ServiceIdentity, unsupportedService } from "../kubernetes/service.ts";
import { readCallOptions } from "../provider/call-options.ts";
import type { Backends } from "./backends.ts";
import type { Holders } from "./holders.ts";
import { type Member, type Outcome, PROVIDER_KEY, type Signal } from "./member.ts";
import { isSameProject, joinPlans } from "./move.ts";
import { nominalMember, recordOf } from "./target.ts";

/** What all calls share. */
export interface BalancerContext {
  /** Those that may have balancers. */
  members(): Member[];
  readonly holders: Holders;
  readonly backends: Backends;
}

export const onlySkipped = (...skipped: Skipped[]): BalancerResult => ({
  changes: [],
  skipped,
  warnings: [],
  done: true,
  annotations: {},
});

/** One call's Service, and what can be done with its balancer in any one member. */
export class BalancerCall {
  readonly input: ServiceLike;
  readonly service: ServiceIdentity;
  readonly options: BalancerOptions | undefined;
  readonly signal: Signal;
  readonly #context: BalancerContext;

  constructor(context: BalancerContext, input: ServiceLike, options: BalancerOptions | undefined) {
    this.input = input;
    this.service = readServiceIdentity(input);
    this.options = options;
    this.signal = readCallOptions(options).signal;
    this.#context = context;
  }

  /** The members that have a balancer of the Service. If none is known to, those that might have an unmarked one. */
  async present(maxAgeMs?: number) {
    const { input, service, signal } = this;
    const { holders, unsure } = await this.#context.holders.find(input, service, signal, maxAgeMs);
    if (holders.length > 0) return { members: holders, unsure };
    const all = this.#context.members();
    const likely =
      all.find(({ name }) => name === recordOf(service)?.provider) ?? nominalMember(service, all);
    return { members: likely ? [likely] : all, unsure };
  }

  async balancersOf(member: Member): Promise<LoadBalancer> {
    const { value, error } = await member.attempt(async ({ loadBalancer }) => loadBalancer, this.signal);
    if (error) throw member.failed(`Service ${this.service.key} cannot be served`, error);
    if (value) return value;
    throw unsupportedService(
      this.service,
      `is for the provider ${member.name}, which has no balancers`,
      `Name another in the annotation ${PROVIDER_KEY}.`,
    );
  }

  async get(member: Member) {
    return (await this.balancersOf(member)).get(this.input, this.options);
  }

  async update(member: Member, all: readonly NodeLike[]): Promise<BalancerResult> {
    const balancers = await this.balancersOf(member);
    const { nodes, explain } = await this.#context.backends.of(member, all, this.options);
    return explain(await balancers.update(this.input, nodes, this.options));
  }

  /** Updates the backends in each of `members` that has a balancer, or may have one, and gives a result for each. */
  async follow(members: readonly Member[], all: readonly NodeLike[]): Promise<BalancerResult[]> {
    const results = await allEnded(
      members.map(async (member) => {
        const { value, error } = await this.#beside(member, () => this.update(member, all));
        if (!error || error.code === "not-found") return value ?? [];
        return onlySkipped({
          ...member.down(`Some backends of Service ${this.service.key} are left as they are`, error),
          retryable: true,
        });
      }),
    );
    return results.flat();
  }

  async planDelete(member: Member): Promise<Plan> {
    return (await (await this.balancersOf(member)).planDelete?.(this.input, this.options)) ?? joinPlans([]);
  }

  async delete(member: Member): Promise<BalancerResult> {
    const result = await (await this.balancersOf(member)).delete(this.input, this.options);
    if (result.done && !result.skipped.some(({ retryable }) => retryable))
      this.#context.holders.remove(member, this.service.uid);
    return result;
  }

  async planRetirement(member: Member): Promise<Plan> {
    const { value, error } = await this.#beside(member, () => this.planDelete(member));
    return error ? this.stillThere(member, error) : value;
  }

  /** Deletes the balancer that the Service has moved away from. */
  async retire(member: Member, successor: Member): Promise<BalancerResult> {
    const { value: isSame, error } = await isSameProject(member, successor, this.signal);
    if (error) return this.stillThere(member, error);
    if (isSame) return onlySkipped();
    const outcome = await this.#beside(member, () => this.delete(member));
    return outcome.error ? this.stillThere(member, outcome.error) : outcome.value;
  }

  stillThere(member: Member, error: CloudError): BalancerResult {
    return onlySkipped({
      ...member.down(`A balancer of Service ${this.service.key} cannot be deleted yet`, error),
      retryable: true,
    });
  }

  /** Works in a member whose failure must not stop the call. The work may rightly be slow, so a quick read comes first. */
  async #beside<T>(member: Member, work: () => Promise<T>): Promise<Outcome<T>> {
    const { input, signal } = this;
    const probe = await member.promptly(
      "balancers",
      async ({ loadBalancer }) => loadBalancer?.get(input, { signal }),
      signal,
    );
    return probe.error?.retryable ? { error: probe.error } : member.attempt(work, signal);
  }
}
