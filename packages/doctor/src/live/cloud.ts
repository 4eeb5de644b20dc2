import {
  type CloudError,
  type CloudProvider,
  isCloudError,
  type Lookup,
  type MarkedResource,
  type Plan,
  type Route,
} from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Evidence } from "../evidence.ts";
import { SUBJECTS } from "../subjects.ts";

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
  readonly marked: readonly MarkedResource[] | undefined;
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
  { signal, onProgress }: { signal: AbortSignal | undefined; onProgress: (step: string) => void },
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

  async function planPending(balancers: NonNullable<typeof loadBalancer>) {
    const limiter = new Limiter(PLANS_AT_ONCE);
    const plans = new Map<string, Plan | CloudError>();
    const pending = [...evidence.services.values()].filter(
      (service) => service.wantsBalancer && service.pending && !service.loadBalancerClass,
    );
    const plan = async ({ key, object }: (typeof pending)[number]) => {
      const outcome = await balancers.plan(object, objects, { signal }).catch((error: unknown) => {
        if (isCloudError(error, ...REFUSALS)) return error;
        throw error;
      });
      plans.set(key, outcome);
    };
    await allEnded(pending.map((service) => limiter.run(() => plan(service), signal)));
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
    const lacking = whyNoLeakCheck(provider, evidence);
    if (lacking) return void evidence.skip(SUBJECTS.leaks, lacking);
    return attempt(SUBJECTS.leaks, async () => loadBalancer?.listMarked?.({ signal }));
  }

  const marked = await readMarked();
  const lookups = await attempt(SUBJECTS.servers, () => instances.lookupAll(objects, { signal }));
  if (nodes.length === 0) evidence.skip(SUBJECTS.servers, "There are no Nodes to compare them with.");
  if (!routes) evidence.skip(SUBJECTS.routes, "The cloud's settings name no router or network for them.");
  const plans = loadBalancer && (await attempt(SUBJECTS.balancers, () => planPending(loadBalancer)));
  return {
    lookups: new Map(lookups?.map((lookup, i) => [nodes[i]?.name ?? "", lookup])),
    hasBalancers: loadBalancer !== undefined,
    balancerPlans: plans ?? new Map(),
    routes: routes && (await attempt(SUBJECTS.routes, () => readRoutes(routes))),
    marked,
  };
}

function whyNoLeakCheck(
  { loadBalancer }: CloudProvider,
  { complete, clusterID }: Evidence,
): string | undefined {
  if (!loadBalancer?.listMarked) return "The provider has no load balancers to list.";
  if (!complete.has("Service")) return "Only a live cluster shows for certain that a Service is gone.";
  return clusterID === undefined ? "The cluster's ID is not known." : undefined;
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
