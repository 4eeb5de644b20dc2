import {
  type BalancerInspection,
  type CloudError,
  isCloudError,
  type LoadBalancer,
  type LoadBalancerStatus,
  type Plan,
} from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/driver";
import type { Service } from "../objects/service.ts";
import { type Snapshot, SUBJECTS } from "../snapshot.ts";

/** What the cloud says of one Service. */
export interface ObservedBalancer {
  /** What its balancer needs, or why the controller could not go on. */
  readonly plan: Plan | CloudError;
  /** `undefined` if it has no balancer. */
  readonly status: LoadBalancerStatus | undefined;
  readonly inspection: BalancerInspection | undefined;
}

const AT_ONCE = 4;
/** These are the cloud's as a whole. Any other failure says that one Service cannot be served. */
const OUTAGES = [
  "unauthorized",
  "rate-limited",
  "unavailable",
  "unreachable",
  "timeout",
  "tls",
  "bad-response",
] as const;

/** Fills `found` by `namespace/name`, so that what was read before an outage is kept. */
export async function observeBalancers(
  balancers: LoadBalancer,
  snapshot: Snapshot,
  found: Map<string, ObservedBalancer>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const nodes = Array.from(snapshot.nodes.values(), ({ object }) => object);
  const refusalOf = (error: unknown) =>
    isCloudError(error) && !isCloudError(error, ...OUTAGES) ? (error as CloudError) : Promise.reject(error);

  async function observe({ key, object }: Service) {
    const status = await balancers.get(object, { signal }).catch(refusalOf);
    // A forbidden plan is the Service's fault only if balancers can be read at all.
    if (isCloudError(status, "forbidden")) throw status;
    if (isCloudError(status))
      return void found.set(key, { plan: status, status: undefined, inspection: undefined });
    const plan = await balancers.plan(object, nodes, { signal, immutableNodes: true }).catch(refusalOf);
    const inspection = await balancers.inspect?.(object, { signal }).catch(async (error) => {
      const { message } = await refusalOf(error);
      return void snapshot.skip(`The backends of Service ${key}`, message);
    });
    found.set(key, { plan, status, inspection });
  }

  if (!balancers.inspect) snapshot.skip("The health of backends", "The provider does not report it.");
  const services = [...snapshot.services.values()].filter(
    (each) => each.wantsBalancer && !each.loadBalancerClass,
  );
  if (services.length > 0 && !knowsNodes(snapshot))
    snapshot.skip(`${SUBJECTS.balancers}, against their Nodes`, "No Node was given.");
  const limiter = new Limiter(AT_ONCE);
  await allEnded(services.map((service) => limiter.run(() => observe(service), signal)));
}

export const knowsNodes = ({ nodes, complete }: Snapshot) => nodes.size > 0 || complete.has("Node");
