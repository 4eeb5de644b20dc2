import type { MarkedResource } from "@mooring/core";
import { canonicalIP, familyOf, groupBy, quote } from "@mooring/core/driver";
import { describeOwner } from "@mooring/core/internal";
import type { CheckContext } from "../context.ts";
import { type Marked, type MarkScope, otherOwnersOf } from "../live/marked.ts";
import type { Service } from "../objects/service.ts";
import type { Diagnostic } from "../report.ts";

/** A Service that relies on a resource which is not marked for it, and how that shows. */
interface Reference {
  readonly service: Service;
  readonly how: string;
}

/** Cloud resources with this cluster's mark and no Service's UID. Only those that nobody can miss get a command. */
export function* checkLeaks({ observed }: CheckContext): Generator<Diagnostic> {
  const marked = observed?.marked;
  if (!marked) return;
  const references = referencesTo(marked);
  for (const item of marked.unowned) {
    const reference = references.get(item);
    const about = { object: `${item.resource}/${item.id}`, severity: "warning" } as const;
    const diagnostic = reference ? named(item, reference, marked) : unnamed(item, marked);
    yield { ...about, variant: diagnostic.fix, ...diagnostic };
  }
}

const describe = ({ resource, name, id }: MarkedResource) => `${resource} ${quote(name)} (${id})`;
const belongTogether = (a: MarkedResource, b: MarkedResource) =>
  a.serviceUIDs.some((uid) => uid !== "" && b.serviceUIDs.includes(uid));
const balancerOf = (item: MarkedResource, { unowned }: Marked) =>
  [item, ...unowned.filter((other) => belongTogether(other, item))].find(
    ({ resource }) => resource === "load-balancer",
  );

/** A floating IP's name is its address. */
const addressesOf = ({ addresses = [], name }: MarkedResource) =>
  (familyOf(name) ? [name, ...addresses] : addresses).map(canonicalIP);

function referencesTo({ unowned, services }: Marked): Map<MarkedResource, Reference> {
  const byKey = new Map(services.map((service) => [service.key, service]));
  const byMention = groupBy(services, (service) => service.mentions());
  const references = new Map<MarkedResource, Reference>();
  for (const item of unowned) {
    // A Service with the UID in the mark is no successor: it has changed its type, and given the balancer up.
    const namesake = item.serviceKeys
      ?.map((key) => byKey.get(key))
      .find((service) => service && !item.serviceUIDs.includes(String(service.uid)));
    const word = [item.id, ...addressesOf(item), item.name].find((text) => byMention.has(text));
    const service = namesake ?? (word === undefined ? undefined : byMention.get(word)?.[0]);
    const how = namesake ? "has the namespace and name in its mark" : `refers to ${quote(word ?? "")}`;
    if (service) references.set(item, { service, how });
  }
  // A balancer goes with its address, group and certificates. The loop also visits the entries that it adds.
  for (const [known, { service }] of references) {
    for (const item of unowned) {
      if (!references.has(item) && belongTogether(item, known))
        references.set(item, { service, how: `relies on the ${describe(known)}, which it belongs with` });
    }
  }
  return references;
}

function named(item: MarkedResource, { service, how }: Reference, marked: Marked) {
  const isInUse =
    marked.served.has(service) && addressesOf(item).some((ip) => service.published.includes(ip));
  return {
    code: "resource-named",
    severity: isInUse ? "info" : "warning",
    message: `The ${describe(item)} is not marked for any present Service's balancer, but Service ${service.key} ${how}.`,
    fix: isInUse
      ? "Keep it: the Service is reached at its address."
      : `Keep it. ${wayBack(item, service, marked)}`,
    explains: marked.served.has(service) ? [] : [`service:${service.key}`],
  } satisfies Partial<Diagnostic>;
}

function wayBack(item: MarkedResource, service: Service, marked: Marked): string {
  const { key } = service;
  if (!service.isBalancerType) return `Service ${key} can have it again only with the type LoadBalancer.`;
  const balancer = balancerOf(item, marked);
  const keys = (balancer ?? item).serviceKeys ?? [];
  if (marked.served.has(service) && !(balancer && keys.includes(key)))
    return `Service ${key} has another balancer already. Find out whether that one, DNS or any client still uses this.`;
  if (!balancer && addressesOf(item).length > 0)
    return `Service ${key} gets this address if its spec.loadBalancerIP names it.`;
  const owner = keys.includes(key) ? key : (keys[0] ?? key);
  const first =
    owner === key ? "" : `It can go back only to a Service named ${owner}, so create that first. `;
  const alone = marked.isOwnID ? ` For this one alone, set adopt: ["${owner}"].` : "";
  return first + restoreStep(marked) + alone;
}

function restoreStep({ clusterID, isOwnID }: Marked): string {
  const condition = isOwnID
    ? "If this cluster was restored from a backup"
    : `If this cluster was restored from ${clusterID}, and that one's controller has stopped for good`;
  return `${condition}, set restoredFrom: "${clusterID}" on the controller, and every Service gets its balancer back (see docs/restoring.md).`;
}

function unnamed(item: MarkedResource, marked: Marked) {
  const doubt = reasonToKeep(item, marked);
  const [other] = otherOwnersOf(item);
  const uids = item.serviceUIDs.join(" or ");
  const missing = other
    ? `its owner, ${describeOwner({ name: "of unknown name", ...other })} with the UID ${other.uid}, is gone`
    : `no Service of type LoadBalancer has the UID ${uids}`;
  return {
    code: "resource-orphaned",
    message: `The ${describe(item)} has this cluster's mark, but ${missing}.`,
    fix:
      doubt ??
      "No Service names it. If none is still to be restored from a backup, and nothing else uses it, delete it.",
    command: doubt ? undefined : item.deleteCommand,
  } satisfies Partial<Diagnostic>;
}

/** Why an owner of this kind that is missing may yet come back, or be elsewhere. */
export function reasonToWait(
  kind: string,
  isReplaced: boolean,
  { isOwnID, isRestoring }: MarkScope,
): string | undefined {
  if (isReplaced)
    return `Another ${kind} may have taken its owner's place, as after a restore from a backup. Find out whether that one needs it.`;
  if (isRestoring)
    return `Its ${kind} may not have been restored yet. Once all are, take restoredFrom off the controller and check again.`;
  if (!isOwnID)
    return `The ID in its mark is not that of the cluster that was read, so its ${kind} may be in another, or not restored yet. Look there first.`;
  return undefined;
}

function reasonToKeep(item: MarkedResource, marked: Marked): string | undefined {
  const { services, served } = marked;
  const balancer = balancerOf(item, marked);
  // keep-floatingip leaves an address with its mark, just as a leak does.
  if (!balancer && addressesOf(item).length > 0)
    return "It may have been kept on purpose. A Service gets it by naming it in spec.loadBalancerIP. Once released, an address cannot be had again.";
  const [other] = otherOwnersOf(item);
  const doubt = reasonToWait(other?.kind ?? "Service", marked.replaced.has(item), marked);
  if (doubt || other) return doubt;
  if (!balancer || balancer.serviceKeys?.length) return undefined;
  const waiting = services.find(
    (service) => service.wantsBalancer && !service.loadBalancerClass && !served.has(service),
  );
  return (
    waiting &&
    `Its mark does not give its Service's name, and Service ${waiting.key} has no balancer. ${restoreStep(marked)}`
  );
}
