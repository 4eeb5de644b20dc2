import type { ServiceLike } from "../contract/kubernetes.ts";
import type { BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import type { Plan, Skipped } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import type { ServiceIdentity } from "../kubernetes/service.ts";
import { distinct, type Member, type Outcome, PROVIDER_KEY, type Signal } from "./member.ts";

/** The Nodes that would take the Service's traffic in a member. */
export function servingNodes(
  balancers: LoadBalancer,
  input: ServiceLike,
  own: readonly NodeFacts[],
): NodeFacts[] {
  const selector = balancers.nodeSelectorOf?.(input);
  return own.filter(
    ({ excludedFromBalancers, labels }) => !excludedFromBalancers && (selector?.(labels) ?? true),
  );
}

export function nowhereToGo({ key }: ServiceIdentity, target: Member): CloudError {
  return new CloudError(
    `Service ${key} cannot move to the provider ${target.name}, which has no Node that could be its backend.`,
    {
      code: "invalid-service",
      hint: `Add a Node there, or put ${PROVIDER_KEY} back. Its present balancer keeps serving meanwhile.`,
    },
  );
}

/** Why a new balancer cannot take the old one's place yet, if that is so. */
export function objectionTo(
  { status, skipped }: BalancerResult,
  serving: readonly NodeFacts[],
): string | undefined {
  if (!status?.ingress.length) return "has no address";
  if (skipped.some(({ node }) => node === undefined)) return "lacks something that the Service asks for";
  const left = new Set(skipped.map(({ node }) => node));
  return serving.some(({ name }) => !left.has(name)) ? undefined : "has no backend";
}

export function moveHeld({ key }: ServiceIdentity, target: Member, objection: string): Skipped {
  return {
    code: "move-held",
    message: `Service ${key} keeps its earlier balancer, because the one in ${target.name} ${objection}.`,
    hint: `See to what else is reported for the Service, or put ${PROVIDER_KEY} back, which removes the new balancer.`,
    retryable: true,
  };
}

export function awaitingStatus({ key }: ServiceIdentity, target: Member): Skipped {
  return {
    code: "move-under-way",
    message: `Service ${key} has its new balancer in ${target.name}, and the earlier one stays until its status shows the new address.`,
    hint: "The controllers see to that. A program of your own stores the status, and calls ensure again.",
    retryable: true,
  };
}

/** Two members for one project would each take the other's balancer for one that is left over. */
export async function isSameProject(
  old: Member,
  successor: Member,
  signal: Signal,
): Promise<Outcome<boolean>> {
  if (old.provider?.name !== successor.provider?.name) return { value: false };
  const serversOf = async ({ provider }: Member) =>
    (await provider?.instances.list({ signal }))?.map(({ providerID, name }) => `${providerID} ${name}`) ??
    [];
  async function sharesServer() {
    const known = new Set(await serversOf(old));
    return (await serversOf(successor)).some((server) => known.has(server));
  }
  return old.promptly("instances", sharesServer, signal);
}

export function joinPlans(plans: readonly Plan[]): Plan {
  return {
    changes: plans.flatMap(({ changes }) => changes),
    skipped: distinct(plans.flatMap(({ skipped }) => skipped)),
    warnings: distinct(plans.flatMap(({ warnings }) => warnings)),
  };
}

/** Several members' results as one, which is done once all are. */
export function joinResults(results: readonly (Plan & { done: boolean; retryAfterMs?: number })[]) {
  const pauses = results.flatMap(({ retryAfterMs }) => retryAfterMs ?? []);
  return {
    ...joinPlans(results),
    done: results.every(({ done }) => done),
    ...(pauses.length > 0 && { retryAfterMs: Math.min(...pauses) }),
  };
}
