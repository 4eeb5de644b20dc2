import type { BalancerOwner, LoadBalancer, MarkedResource } from "../contract/load-balancer.ts";
import type { Notice, Plan } from "../contract/plan.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { BALANCER_KIND, isService, keyOf, ownerOfMark } from "../kubernetes/balancer-for.ts";
import { describeOwner } from "../kubernetes/owner.ts";
import { readServiceIdentity, type ServiceIdentity } from "../kubernetes/service.ts";

/** What Mooring records on a cloud resource. */
export interface Mark {
  readonly clusterID: string;
  /** Absent for a Service. For any other owner it is such as `Gateway.gateway.networking.k8s.io`, and fits a label. */
  readonly kind?: string | undefined;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
}

/** Such as `Service default/web of the cluster 4711`. */
export function describeMark(mark: Mark): string {
  return `${describeOwner({ name: mark.name, ...ownerOfMark(mark) })} of the cluster ${mark.clusterID}`;
}

/** The fields of a `MarkedResource` that say whose it is. */
export function markedFor(
  marks: readonly (Pick<Mark, "uid"> & { readonly [K in keyof Mark]?: string | undefined })[],
): Required<Pick<MarkedResource, "serviceUIDs" | "serviceKeys" | "owners">> {
  return whose(marks.map(ownerOfMark));
}

function whose(owners: readonly BalancerOwner[]) {
  // Of two marks with one UID, the one that names another kind is the later: its owner once posed as a Service.
  const detail = (owner: BalancerOwner) => (isService(owner) ? 0 : 10) + Object.keys(owner).length;
  const best = [
    ...new Map(owners.toSorted((a, b) => detail(a) - detail(b)).map((owner) => [owner.uid, owner])).values(),
  ];
  return {
    serviceUIDs: [...new Set(owners.map(({ uid }) => uid))],
    serviceKeys: [...new Set(best.filter(({ name }) => name).map(keyOf))],
    owners: best,
  };
}

/** Gives each resource its `owners`, with all that any resource's mark says of each. */
export function withOwners(resources: readonly MarkedResource[]): MarkedResource[] {
  const ownersOf = ({ owners, serviceUIDs, serviceKeys = [] }: MarkedResource) =>
    owners ??
    serviceUIDs.map((uid, i) => {
      const [namespace, name] =
        serviceKeys.length === serviceUIDs.length ? (serviceKeys[i]?.split("/") ?? []) : [];
      return ownerOfMark({ uid, namespace, name });
    });
  const known = new Map(whose(resources.flatMap(ownersOf)).owners.map((owner) => [owner.uid, owner]));
  return resources.map((resource) => {
    const owners = ownersOf(resource).map((owner) => known.get(owner.uid) ?? owner);
    return owners.every(isService) ? { ...resource, owners } : { ...resource, ...whose(owners) };
  });
}

/** Quoted text, or the word "Service" with its article and with a key that follows. */
const MENTION =
  /"(?:[^"\\]|\\.)*"|\b([Aa] |NodePort |first |\d+ )?Service(s?)\b( [^\s/]+\/[^\s,']*[^\s,'.:;])?/g;

/**
 * Drivers call whatever a balancer belongs to a Service. This puts the owner's kind in its place, so that a driver
 * speaks rightly of every owner without knowing of them. A Service that is named by its own key stays one.
 */
export function speakOfOwner(text: string, { owner, key }: ServiceIdentity): string {
  if (!owner) return text;
  return text.replace(MENTION, (whole, before = "", plural, named) => {
    const isArticle = /^a $/i.test(before);
    if (whole.startsWith('"') || (before && !isArticle) || (named && named !== ` ${key}`)) return whole;
    const article = isArticle && /^[AEIOU]/.test(owner.kind) ? `${before.trim()}n ` : before;
    return article + (named ? describeOwner(owner) : owner.kind + plural);
  });
}

/** Applies `speakOfOwner` to all that the calls say. */
export function speakingOfOwners(balancers: LoadBalancer): LoadBalancer {
  function speaking<Rest extends unknown[], Input, Result>(
    call: (input: Input, ...rest: Rest) => Promise<Result>,
    reword: (result: Result, service: ServiceIdentity) => Result,
  ) {
    return async (input: Input, ...rest: Rest): Promise<Result> => {
      if (Object(input).kind !== BALANCER_KIND) return call(input, ...rest);
      const service = readServiceIdentity(input);
      try {
        return reword(await call(input, ...rest), service);
      } catch (error) {
        if (!isCloudError(error)) throw error;
        const { message, hint } = inNotice(error, service);
        throw new CloudError(message, { ...error, hint, cause: error.cause });
      }
    };
  }
  const { get, plan, ensure, update, planDelete } = balancers;
  return {
    ...balancers,
    get: speaking(get, (status) => status),
    plan: speaking(plan, inPlan),
    ensure: speaking(ensure, inPlan),
    update: speaking(update, inPlan),
    delete: speaking(balancers.delete, inPlan),
    ...(planDelete && { planDelete: speaking(planDelete, inPlan) }),
  };
}

function inNotice<T extends Notice>(notice: T, service: ServiceIdentity): T {
  return {
    ...notice,
    message: speakOfOwner(notice.message, service),
    hint: speakOfOwner(notice.hint, service),
  };
}

function inPlan<T extends Plan>(plan: T, service: ServiceIdentity): T {
  return {
    ...plan,
    changes: plan.changes.map((change) => ({ ...change, summary: speakOfOwner(change.summary, service) })),
    skipped: plan.skipped.map((notice) => inNotice(notice, service)),
    warnings: plan.warnings.map((notice) => inNotice(notice, service)),
  };
}
