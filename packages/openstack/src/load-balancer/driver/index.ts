import { type BalancerDriver, type Claimant, isOwned, type Patience } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { isBeingDeleted } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { inspect } from "../../inspect/balancer.ts";
import { listUnmarked } from "../../inspect/unmarked.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { readLeniently } from "../annotations.ts";
import { silentFamiliesOf } from "../desired/families.ts";
import { featuresOf } from "../desired/features.ts";
import { nodeSelectorOf } from "../desired/service.ts";
import { findBalancers } from "../observe/balancers.ts";
import type { Apis } from "../observe/cloud.ts";
import { observeBalancer } from "../observe/listeners.ts";
import { listMarked } from "../observe/marked.ts";
import { listGroups } from "../observe/security-groups.ts";
import { mayHold, ownListeners } from "../ownership/candidate.ts";
import { observedReach, speaksProxy, statusOf } from "../status.ts";
import { type Context, openContext } from "./context.ts";
import { deleteJob } from "./delete.ts";
import { ensureJob } from "./ensure.ts";
import { updateJob } from "./update.ts";

export async function createBalancerDriver(
  apis: Apis,
  config: LoadBalancerConfig,
  patience: Patience,
  connecting: Signal,
): Promise<BalancerDriver<OpenStackServer>> {
  const context = await openContext(apis, config, patience, connecting);
  const { clock, lists, readerFor } = context;
  return {
    ensure: (request) =>
      lists.share(request, (request.backendsOnly ? updateJob : ensureJob)(context, request)),
    delete: (claimant) => lists.share(claimant, deleteJob(context, claimant)),
    get: (claimant, signal) => readStatus(context, claimant, signal),
    listMarked: (clusterID, signal) => listMarked(apis, clusterID, signal),
    listUnmarked: (clusterName, signal) => listUnmarked(apis, clusterName, signal),
    inspect: (claimant, signal) => inspect(readerFor(claimant, signal), config, clock.now()),
    nodeSelectorOf: (service) => nodeSelectorOf(service, config),
  };
}

async function readStatus({ config, readerFor }: Context, claimant: Claimant, signal: Signal) {
  const reader = readerFor(claimant, signal);
  const annotations = readLeniently(claimant.service);
  const { candidates } = await findBalancers(reader, "lenient");
  const owned = candidates.find(({ ownership, balancer }) => isOwned(ownership) && !isBeingDeleted(balancer));
  if (!owned) return undefined;
  if (!mayHold(owned) && !owned.balancer.additional_vips?.length)
    return statusOf(owned, annotations, config, []);
  // Only the pools can say whether a second address answers, and whether PROXY is spoken where that may be held.
  const features = featuresOf(await reader.version(), owned.balancer.provider);
  const [observed, [group]] = await Promise.all([
    observeBalancer(reader, owned, { ports: [], features, backendsOnly: true }),
    features.ovn ? listGroups(reader) : [],
  ]);
  const silent = silentFamiliesOf(observedReach(observed, features, group));
  const served = { ...observed, own: ownListeners(observed.listeners, owned, "any") };
  return statusOf(owned, annotations, config, silent, mayHold(owned) ? speaksProxy(served) : undefined);
}
