import {
  type CloudError,
  type CloudProvider,
  isCloudError,
  type Lookup,
  type Plan,
  type Route,
} from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Evidence } from "../evidence.ts";
import { SUBJECTS } from "../subjects.ts";
import type { ClusterReader } from "./cluster.ts";
import { balancedUIDs, findUnowned, type Marked, type MarkScope } from "./marked.ts";

/** What a cloud says of the cluster. A part that could not be read is missing. */
export interface CloudView {
  /** By Node name. */
  readonly lookups: ReadonlyMap<string, Lookup>;
  readonly hasBalancers: boolean;
  /** For each pending Service, by `namespace/name`: what its balancer needs, or why it can have none. */
  readonly balancerPlans: ReadonlyMap<string, Plan | CloudError>;
  readonly routes:
    | { readonly all: Route[]; readonly plan: Plan; readonly limit: number | undefined }
    | undefined;
  readonly marked: Marked | undefined;
}

/** What one examination has in common. */
export interface Run {
  readonly cluster: ClusterReader | undefined;
  readonly signal: AbortSignal | undefined;
  readonly onProgress: (step: string) => void;
}

const PLANS_AT_ONCE = 4;
/** These say that one Service cannot be served. Any other failure is the cloud's as a whole. */
const REFUSALS = [
  "invalid-service",
  "invalid-config",
  "unsupported",
  "not-owned",
  "not-found",
  "rejected",
] as const;

/** Asks the cloud, and writes nothing. One part that fails leaves the others. */
export async function readCloud(
  provider: CloudProvider,
  evidence: Evidence,
  scope: MarkScope | undefined,
  { cluster, signal, onProgress }: Run,
): Promise<CloudView> {
  const { instances, loadBalancer, routes } = provider;
  const nodes = [...evidence.nodes.values()];
  const objects = nodes.map(({ object }) => object);

  async function attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    onProgress(`Asking the cloud: ${subject.toLowerCase()}`);
    try {
      return await work();
    } catch (error) {
      if (!isCloudError(error)) throw error;
      evidence.skip(subject, error.message);
      // What the credentials may not read is not checked, and is no fault of the cluster.
      if (error.code !== "forbidden") noteCloudFailure(evidence, provider.name, error);
      return undefined;
    }
  }

  /** Plans for the Services that have no address, or no balancer with their mark. */
  async function planUnsettled(balancers: NonNullable<typeof loadBalancer>) {
    const limiter = new Limiter(PLANS_AT_ONCE);
    const plans = new Map<string, Plan | CloudError>();
    const balanced = resources && balancedUIDs(resources);
    const unsettled = [...evidence.services.values()]
      .filter(({ wantsBalancer, loadBalancerClass }) => wantsBalancer && !loadBalancerClass)
      .filter(({ pending, uid }) => pending || (uid && balanced && !balanced.has(uid)));
    const plan = async ({ key, object }: (typeof unsettled)[number]) => {
      const outcome = await balancers.plan(object, objects, { signal }).catch((error: unknown) => {
        if (isCloudError(error, ...REFUSALS)) return error;
        throw error;
      });
      plans.set(key, outcome);
    };
    await allEnded(unsettled.map((service) => limiter.run(() => plan(service), signal)));
    return plans;
  }

  async function readRoutes(table: NonNullable<typeof routes>) {
    return {
      all: await table.list({ signal }),
      plan: await table.plan(objects, { signal }),
      limit: table.limit,
    };
  }

  async function readMarked() {
    const skip = (reason: string) => void evidence.skip(SUBJECTS.leaks, reason);
    if (!loadBalancer?.listMarked) return skip("The provider has no load balancers to list.");
    if (!cluster || !evidence.complete.has("Service"))
      return skip("Only a live cluster shows for certain that a Service is gone.");
    if (!scope) return skip("The cluster's ID is not known.");
    return attempt(SUBJECTS.leaks, async () => loadBalancer.listMarked?.({ signal }));
  }

  const resources = await readMarked();
  const marked =
    resources && scope && cluster && (await findUnowned(resources, scope, { cluster, evidence, signal }));
  const lookups = await attempt(SUBJECTS.servers, () => instances.lookupAll(objects, { signal }));
  if (nodes.length === 0) evidence.skip(SUBJECTS.servers, "There are no Nodes to compare them with.");
  if (!routes) evidence.skip(SUBJECTS.routes, "The cloud's settings name no router or network for them.");
  const plans = loadBalancer && (await attempt(SUBJECTS.balancers, () => planUnsettled(loadBalancer)));
  return {
    lookups: new Map(lookups?.map((lookup, i) => [nodes[i]?.name ?? "", lookup])),
    hasBalancers: loadBalancer !== undefined,
    balancerPlans: plans ?? new Map(),
    routes: routes && (await attempt(SUBJECTS.routes, () => readRoutes(routes))),
    marked,
  };
}

export function noteCloudFailure(evidence: Evidence, cloud: string, error: CloudError): void {
  const { code, message, hint: fix } = error;
  const isSettings = code === "invalid-config" || code === "not-found";
  const finding = isSettings ? "cloud-config-invalid" : "cloud-unreachable";
  if (evidence.troubles.some((other) => other.code === finding && other.fix === fix)) return;
  evidence.troubles.push({
    code: finding,
    severity: "error",
    object: `Cloud/${cloud}`,
    message: message.replaceAll("\n-", ""),
    fix,
    variant: fix,
  });
}
