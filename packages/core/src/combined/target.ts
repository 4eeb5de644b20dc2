import { z } from "zod";
import type { ServiceLike } from "../contract/kubernetes.ts";
import type { LoadBalancerStatus } from "../contract/load-balancer.ts";
import { invalidService, type ServiceIdentity } from "../kubernetes/service.ts";
import { canonicalIP } from "../net/ip.ts";
import { quote } from "../text/format.ts";
import { isPublished, type Whereabouts } from "./holders.ts";
import { choicesFor, type Member, PROVIDER_KEY, type Signal } from "./member.ts";

/** Written on a Service once a member serves it. The marks in the clouds decide where its balancers are, not this. */
export const SERVED_BY = "mooring.served-by";

const recordSchema = z.object({
  provider: z.string(),
  /** The Service named that member, so taking the annotation off asks for the default. */
  named: z.boolean(),
  /** What that member has written on the Service, which means nothing to another. */
  annotations: z.record(z.string(), z.string().nullable()),
});

type Ingress = NonNullable<NonNullable<ServiceLike["status"]>["loadBalancer"]>["ingress"];
type Annotated = Pick<ServiceIdentity, "annotations">;
type ServedBy = z.output<typeof recordSchema>;

export const nameAskedBy = ({ annotations }: Annotated) => annotations[PROVIDER_KEY]?.trim() || undefined;

export function recordFor(
  member: Member,
  service: ServiceIdentity,
  annotations: ServedBy["annotations"],
): string {
  return JSON.stringify({
    provider: member.name,
    named: nameAskedBy(service) !== undefined,
    annotations,
  } satisfies ServedBy);
}

export function recordOf({ annotations }: Annotated): ServedBy | undefined {
  try {
    return recordSchema.parse(JSON.parse(annotations[SERVED_BY] ?? ""));
  } catch {
    return undefined;
  }
}

/** The member that a Service's annotations ask for, and the one that has served it last. */
export function memberNamedBy(annotations: Annotated["annotations"]) {
  return { asked: nameAskedBy({ annotations }), recorded: recordOf({ annotations })?.provider };
}

/** The member that a Service names, or else the default. `balancers` are the members that may have balancers. */
export function nominalMember(service: ServiceIdentity, balancers: readonly Member[]): Member | undefined {
  const asked = nameAskedBy(service);
  return balancers.find(({ name }) => name === (asked ?? name));
}

/**
 * The member that should serve a Service. One that has never named any stays where it is, so that a new order of the
 * members moves no address.
 */
export async function targetOf(
  { input, service, hasNamed }: { input: ServiceLike; service: ServiceIdentity; hasNamed: boolean },
  balancers: readonly Member[],
  { holders, unsure }: Whereabouts,
  signal: Signal,
): Promise<Member> {
  const [asked, nominal] = [nameAskedBy(service), nominalMember(service, balancers)];
  if (!nominal) {
    const problem = asked
      ? `has the annotation ${PROVIDER_KEY}: ${quote(asked)}, and no provider with balancers has that name`
      : "can have no balancer, because no provider has any";
    const hint =
      asked && balancers.length > 0
        ? choicesFor(asked, balancers)
        : "Switch on the balancers of one provider.";
    throw invalidService(service, problem, hint);
  }
  if (asked || hasNamed) return nominal;
  const [first, second] = holders;
  const recorded = recordOf(service)?.provider;
  const settled = second ? holders.find(({ name }) => name === recorded) : first;
  if (settled) return settled;
  if (!first) {
    const suspect = [...unsure].find(([{ name }]) => (recorded ? name === recorded : isPublished(service)));
    if (suspect)
      throw suspect[0].failed(`The balancer of Service ${service.key} cannot be found`, suspect[1]);
    // After a restore the marks are an earlier Service's, and only the record leads to them.
    return balancers.find(({ name }) => name === recorded) ?? nominal;
  }
  const statuses = await Promise.all(
    holders.map(async ({ provider }) => provider?.loadBalancer?.get(input, { signal })),
  );
  return holders.find((_, i) => shows(input, statuses[i])) ?? holders.find((_, i) => statuses[i]) ?? first;
}

/** Whether the Service's status has these addresses and no other. */
export function shows({ status: own }: ServiceLike, status: LoadBalancerStatus | undefined): boolean {
  const addressesOf = (ingress: Ingress) =>
    ingress?.map(({ ip, hostname }) => (ip ? canonicalIP(ip) : (hostname ?? ""))) ?? [];
  const [published, offered] = [addressesOf(own?.loadBalancer?.ingress), addressesOf(status?.ingress)];
  return published.length > 0 && published.every((address) => offered.includes(address));
}

/** Whether clients may be using a balancer in another member than `target`. */
export function isMovingTo(
  target: Member,
  service: ServiceIdentity,
  { holders, unsure }: Whereabouts,
): boolean {
  const recorded = recordOf(service)?.provider;
  if (recorded === target.name) return false;
  if (holders.some((holder) => holder !== target)) return true;
  const mayServe = (member: Member) =>
    recorded ? member.name === recorded : member !== target && holders.length === 0;
  return isPublished(service) && [...unsure.keys()].some(mayServe);
}

/** The Service as `target` should see it, and the annotations of an earlier member that were taken off for that. */
export function seenBy(
  target: Member,
  input: ServiceLike,
  service: ServiceIdentity,
  { holders, unsure }: Whereabouts,
) {
  const record = recordOf(service);
  // A member that has only been renamed is still the one holder.
  const isAlone =
    holders.length === 1 &&
    holders[0] === target &&
    ![...unsure.keys()].some(({ name }) => name === record?.provider);
  if (!record || record.provider === target.name || isAlone) return { input, dropped: {} };
  const isLeftOver = (key: string) => record.annotations[key] === service.annotations[key];
  const keys = Object.keys(service.annotations);
  const annotations = Object.fromEntries(
    Object.entries(service.annotations).filter(([key]) => !isLeftOver(key)),
  );
  return {
    input: { ...input, metadata: { ...input.metadata, annotations }, status: {} },
    dropped: Object.fromEntries(keys.filter(isLeftOver).map((key) => [key, null])),
  };
}
