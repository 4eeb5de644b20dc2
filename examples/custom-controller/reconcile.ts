import { isDeepStrictEqual } from "node:util";
import type { V1Node, V1Service } from "@kubernetes/client-node";
import { type CloudProvider, type Instance, isCloudError, type LoadBalancer, type Plan } from "mooring/core";
import type { Cluster } from "./cluster.ts";

export type Row = [object: string, found: string, done: string];

const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";
const FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

/** One pass over the cluster: Nodes, then routes, then Services. */
export async function reconcile(cloud: CloudProvider, cluster: Cluster): Promise<Row[]> {
  const rows = await reconcileNodes(cloud, cluster);
  const nodes = await cluster.listNodes();
  if (cloud.routes) {
    const result = await cloud.routes.sync(nodes);
    const routed = result.nodes.filter(({ state }) => state === "routed");
    rows.push(["Routes", `${routed.length} of ${nodes.length} Nodes routed`, describe(result)]);
  }
  for (const service of await cluster.listServices()) {
    const row = cloud.loadBalancer && (await reconcileService(cloud.loadBalancer, cluster, service, nodes));
    if (row) rows.push(row);
  }
  return rows;
}

async function reconcileNodes(cloud: CloudProvider, cluster: Cluster): Promise<Row[]> {
  const nodes = await cluster.listNodes();
  // All together and afresh, because a providerID cannot be changed once it is written.
  const lookups = await cloud.instances.lookupAll(nodes, { maxAgeMs: 0 });
  const rows: Row[] = [];
  for (const [i, lookup] of lookups.entries()) {
    const node = nodes[i] ?? {};
    const object = `Node ${node.metadata?.name}`;
    if (lookup.kind === "gone") rows.push([object, "its server is gone", "left alone"]);
    else if (lookup.kind !== "found") rows.push([object, lookup.message, `left alone. ${lookup.hint}`]);
    else {
      const { name, state } = lookup.instance;
      rows.push([
        object,
        `server ${name} (${state}), by ${lookup.matchedBy}`,
        await initialise(cluster, node, lookup.instance),
      ]);
    }
  }
  return rows;
}

async function initialise(cluster: Cluster, node: V1Node, instance: Instance): Promise<string> {
  const { name = "", labels = {} } = node.metadata ?? {};
  const { providerID, taints = [] } = node.spec ?? {};
  const done: string[] = [];
  const hasHostname = instance.addresses.some(({ type }) => type === "Hostname");
  const kept = node.status?.addresses?.filter(({ type }) => type === "Hostname" && !hasHostname) ?? [];
  const addresses = [...instance.addresses, ...kept].map(({ type, address }) => ({ type, address }));
  if (!isSame(addresses, node.status?.addresses)) {
    await cluster.patchNode(name, { status: { addresses } });
    done.push(`set addresses ${addresses.map(({ address }) => address).join(", ")}`);
  }
  const newLabels = Object.entries({
    ...instance.labels,
    "node.kubernetes.io/instance-type": instance.instanceType,
    "topology.kubernetes.io/zone": instance.zone,
    "topology.kubernetes.io/region": instance.region,
  }).filter(([key, value]) => value !== undefined && labels[key] !== value);
  const otherTaints = taints.filter(({ key }) => key !== UNINITIALIZED);
  if (!providerID || newLabels.length > 0 || otherTaints.length < taints.length) {
    const spec = { providerID: providerID || instance.providerID, taints: otherTaints };
    await cluster.patchNode(name, { metadata: { labels: Object.fromEntries(newLabels) }, spec });
    done.push(`set labels and ${spec.providerID}`);
  }
  return done.join("\n") || "nothing to do";
}

async function reconcileService(
  balancers: LoadBalancer,
  cluster: Cluster,
  service: V1Service,
  nodes: V1Node[],
): Promise<Row | undefined> {
  const { namespace, name, finalizers = [], deletionTimestamp, annotations = {} } = service.metadata ?? {};
  const wanted = service.spec?.type === "LoadBalancer" && !deletionTimestamp;
  const claimed = finalizers.includes(FINALIZER);
  if (service.spec?.loadBalancerClass || !(wanted || claimed)) return undefined;
  const object = `Service ${namespace}/${name}`;
  try {
    // The finalizer comes first, so that a balancer never outlives its Service unseen.
    if (!claimed)
      await cluster.patchService(service, { metadata: { finalizers: [...finalizers, FINALIZER] } });
    const result = await (wanted ? balancers.ensure(service, nodes) : balancers.delete(service));
    const ingress = result.status?.ingress ?? [];
    if (Object.entries(result.annotations).some(([key, value]) => (annotations[key] ?? null) !== value)) {
      await cluster.patchService(service, { metadata: { annotations: result.annotations } });
    }
    if (!isSame(ingress, service.status?.loadBalancer?.ingress))
      await cluster.patchService(service, { status: { loadBalancer: { ingress } } });
    if (!wanted)
      await cluster.patchService(service, {
        metadata: { finalizers: finalizers.filter((other) => other !== FINALIZER) },
      });
    return [
      object,
      ingress.map(({ ip, hostname }) => ip ?? hostname).join(", ") || "no address",
      describe(result),
    ];
  } catch (error) {
    // One Service's trouble does not stop the others.
    if (!isCloudError(error)) throw error;
    process.exitCode = 1;
    const isServing = wanted && service.status?.loadBalancer?.ingress?.length;
    const backends = isServing ? `\nIts backends: ${await followNodes(balancers, service, nodes)}` : "";
    return [object, error.message, `failed. ${error.hint}${backends}`];
  }
}

/** A balancer goes dark when its Nodes are replaced, unless it gets the new ones whatever else is refused. */
async function followNodes(balancers: LoadBalancer, service: V1Service, nodes: V1Node[]): Promise<string> {
  try {
    return describe(await balancers.update(service, nodes));
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return error.message;
  }
}

/** The client gives class instances with every unset field spelled out. */
function isSame(wanted: readonly object[], actual: readonly object[] = []): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(actual)), wanted);
}

function describe({ changes, skipped, warnings }: Plan): string {
  const lines = changes.map(({ action, resource, name }) => `${action} ${resource} ${name}`);
  const notes = [
    ...skipped.map(({ node, message }) => `skipped ${node ?? message}`),
    ...warnings.map(({ message }) => `warning: ${message}`),
  ];
  return [...(lines.length > 0 ? lines : ["nothing to do"]), ...notes].join("\n");
}
