import {
  type BalancerDriver,
  type Claimant,
  combinePlans,
  type EnsureRequest,
  isOwned,
  type ListingJob,
  type Patience,
  SharedLists,
  withTwinRemoval,
} from "@mooring/core/driver";
import type { BalancersApi } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerConfig } from "../config/types.ts";
import type { HetznerServer } from "../instances/server.ts";
import { createApplier } from "./apply.ts";
import { nodeSelectorOf, parseService, readLeniently } from "./desired/balancer.ts";
import { inspect, listUnmarked } from "./inspect.ts";
import {
  awaitingAddress,
  findBalancers,
  listCertificatesOf,
  listMarked,
  observeCertificates,
  observeNetwork,
  openCatalog,
  settledBackends,
} from "./observe.ts";
import { chooseToEnsure, chooseToUpdate } from "./ownership.ts";
import { planCreate } from "./plan/create.ts";
import { planDelete, planTwinRemoval } from "./plan/delete.ts";
import { planEnsure, undisturbedPaths } from "./plan/ensure.ts";
import { findHolds } from "./plan/holds.ts";
import { networkToCheck } from "./plan/network.ts";
import type { HetznerStep } from "./plan/step.ts";
import { pathsToKeep, planUpdate } from "./plan/update.ts";
import { annotationsOf, statusOf } from "./status.ts";

type Request = EnsureRequest<HetznerServer>;
type Job = ListingJob<HetznerStep>;

/** A new item then lands on the last page, and moves no other. */
const IN_ID_ORDER = { sort: "id:asc" };

/** Each job parses its Service once. Its `survey` then observes and plans, and `core` has the steps applied. */
export async function createBalancerDriver(
  api: BalancersApi,
  {
    config,
    networkID,
    patience,
  }: { config: HetznerConfig; networkID: number | undefined; patience: Patience },
  connecting: Signal,
): Promise<BalancerDriver<HetznerServer>> {
  const { clock } = patience;
  const observeCatalog = await openCatalog(api, clock, connecting);
  const cluster = { networkID, robotEnabled: config.robot.enabled };
  const lists = new SharedLists<HetznerStep>(clock, ({ change }) => change.resource === "target");
  const allBalancers = lists.add((signal) => api.balancers.list(IN_ID_ORDER, signal));
  const allCertificates = lists.add((signal) => api.certificates.list(IN_ID_ORDER, signal));
  const send = createApplier(api, patience);
  const applyFor =
    ({ service }: Claimant): Job["apply"] =>
    (step, signal) =>
      send(step, () => lists.outdate(service.uid), signal);

  function ensure(request: Request): Job {
    const desired = parseService(request.service, config);
    const [nodes, selector] = [request.backends, desired.nodeSelector];
    return {
      async survey(signal, listed) {
        const { candidates, warnings } = await findBalancers(
          api,
          request,
          signal,
          await listed?.get(allBalancers),
        );
        const chosen = chooseToEnsure(candidates, request);
        const catalog = await observeCatalog(desired, signal);
        const certificates = await observeCertificates(api, chosen, desired, request, signal, async () =>
          listed?.get(allCertificates),
        );
        const common = { ...cluster, request, desired, catalog, certificates, now: clock.now() };
        const notices = { skipped: desired.skipped, warnings: [...desired.warnings, ...warnings] };
        if (!chosen) {
          const backends = await nodes.resolve(selector, signal);
          const network = await observeNetwork(api, networkToCheck(common), signal);
          return combinePlans(notices, planCreate(common, backends, network));
        }

        // Only the servers can tell whether an `ip` target is a Node's, or one that a takeover holds.
        const hasIPTargets = chosen.balancer.targets.some(({ ip }) => ip);
        const resolved = hasIPTargets ? await nodes.resolve(selector, signal) : undefined;
        const input = { ...common, ...chosen, holds: findHolds({ ...common, ...chosen }, resolved) };
        // The servers and the network cost requests, so the planners are asked whether they need them.
        const settled = settledBackends(input, nodes.named(selector), undisturbedPaths(input));
        const backends = resolved ?? settled ?? (await nodes.resolve(selector, signal));
        const network = await observeNetwork(api, networkToCheck(input), signal);

        const { status, ...plan } = planEnsure(input, backends, network);
        return {
          ...withTwinRemoval(combinePlans(notices, plan), planTwinRemoval(candidates, chosen)),
          pending: awaitingAddress(api, chosen.balancer),
          status,
          annotations: annotationsOf(chosen.balancer),
        };
      },
      apply: applyFor(request),
    };
  }

  function update(request: Request): Job {
    const { annotations, unreadable } = readLeniently(request.service, config);
    const [nodes, selector] = [request.backends, annotations["node-selector"]];
    return {
      async survey(signal, listed) {
        const { candidates } = await findBalancers(api, request, signal, await listed?.get(allBalancers));
        const chosen = chooseToUpdate(candidates, request);
        const input = { ...cluster, ...chosen, request, annotations, unreadable, now: clock.now() };
        const settled = settledBackends(input, nodes.named(selector), pathsToKeep(input));
        return planUpdate(input, settled ?? (await nodes.resolve(selector, signal)));
      },
      apply: applyFor(request),
    };
  }

  function remove(claimant: Claimant): Job {
    return {
      async survey(signal) {
        // In this order, or a balancer deleted in between would seem to be someone else's that uses the certificate.
        const { candidates } = await findBalancers(api, claimant, signal);
        const certificates = await listCertificatesOf(api, claimant, signal);
        return planDelete(candidates, certificates, claimant);
      },
      apply: applyFor(claimant),
    };
  }

  return {
    ensure: (request) => lists.share(request, request.backendsOnly ? update(request) : ensure(request)),
    delete: (claimant) => lists.share(claimant, remove(claimant)),
    async get(claimant, signal) {
      const { candidates } = await findBalancers(api, claimant, signal);
      const owned = candidates.find(({ ownership }) => isOwned(ownership));
      return owned && statusOf(owned.balancer, readLeniently(claimant.service, config).annotations);
    },
    listMarked: (clusterID, signal) => listMarked(api, clusterID, signal),
    listUnmarked: (_clusterName, signal) => listUnmarked(api, signal),
    inspect: (claimant, signal) => inspect(api, claimant, networkID, signal),
    nodeSelectorOf,
  };
}
