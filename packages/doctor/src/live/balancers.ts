import {
  type BalancerInspection,
  type CloudError,
  isCloudError,
  type LoadBalancer,
  type LoadBalancerStatus,
  type Plan,
} from "@mooring/core";
import { allEnded, groupBy, Limiter } from "@mooring/core/driver";
import { type EndpointSlice, readSlice, SERVICE_NAME_LABEL, servingNodes } from "@mooring/core/internal";
import { at } from "../objects/fields.ts";
import type { Service } from "../objects/service.ts";
import { type Snapshot, SUBJECTS } from "../snapshot.ts";
import { ClusterCollector, type ClusterReader } from "./cluster.ts";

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
  cluster: ClusterReader | undefined,
  signal: AbortSignal | undefined,
): Promise<void> {
  const nodes = Array.from(snapshot.nodes.values(), ({ object }) => object);
  const refusalOf = (error: unknown) =>
    isCloudError(error) && !isCloudError(error, ...OUTAGES) ? (error as CloudError) : Promise.reject(error);

  let slices: ReturnType<typeof listSlices> | undefined;

  /** With none, the members stay as they are, so what is not known raises no alarm. */
  async function endpointNodes(key: string) {
    slices ??= listSlices(cluster, snapshot, signal);
    return servingNodes((await slices).get(key)?.map(readSlice) ?? []);
  }

  async function observe({ key, object }: Service) {
    const status = await balancers.get(object, { signal }).catch(refusalOf);
    // A forbidden plan is the Service's fault only if balancers can be read at all.
    if (isCloudError(status, "forbidden")) throw status;
    if (isCloudError(status))
      return void found.set(key, { plan: status, status: undefined, inspection: undefined });
    const plan = await balancers
      .plan(object, nodes, { signal, immutableNodes: true, endpointNodes: () => endpointNodes(key) })
      .catch(refusalOf);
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

/** By the key of their Service. Empty unless all of them could be read. */
async function listSlices(
  cluster: ClusterReader | undefined,
  snapshot: Snapshot,
  signal: AbortSignal | undefined,
) {
  const subject = "The Nodes that have a Service's pods";
  const slices: EndpointSlice[] = [];
  if (!cluster) snapshot.skip(subject, "Only a live cluster shows them.");
  const collector = cluster && new ClusterCollector(cluster, "cluster", snapshot, signal);
  const take = (slice: unknown) => void slices.push(slice as EndpointSlice);
  const isListed = await collector?.list(
    subject,
    "EndpointSlice",
    "/apis/discovery.k8s.io/v1/endpointslices",
    "",
    take,
  );
  const serviceOf = (slice: EndpointSlice) =>
    `${at(slice, "metadata", "namespace")}/${at(slice, "metadata", "labels", SERVICE_NAME_LABEL)}`;
  return groupBy(isListed ? slices : [], (slice) => [serviceOf(slice)]);
}

export const knowsNodes = ({ nodes, complete }: Snapshot) => nodes.size > 0 || complete.has("Node");
