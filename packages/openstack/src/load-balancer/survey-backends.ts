import { isCloudError } from "@mooring/core";
import {
  type Backends,
  canonicalIP,
  type EnsureRequest,
  isOwned,
  likePresent,
  noBalancerToUpdate,
  type ServiceIdentity,
  type Stage,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Context } from "./context.ts";
import { featuresOf } from "./features.ts";
import { type Candidate, familiesOf, findLeniently } from "./find.ts";
import { observeGroups, observePredecessorGroups } from "./observe/groups.ts";
import { observeTree } from "./observe/tree.ts";
import { planBackends } from "./plan/backends.ts";
import { mayHold } from "./plan/holds.ts";
import { portName } from "./plan/members.ts";
import type { OpenStackStep } from "./plan/step.ts";
import { presentSubnetRule } from "./plan/wanted-members.ts";
import { nodeSelectorOf } from "./spec.ts";
import { inError, isBeingDeleted, isBroken, isPending, settling } from "./states.ts";
import { annotationsOf, servedStatusOf } from "./status.ts";

type Request = EnsureRequest<OpenStackServer>;

/** Reads the cloud once for `update`. It goes by what the balancer has, so nothing in the Service can stop it. */
export async function surveyBackends(
  context: Context,
  request: Request,
  config: LoadBalancerConfig,
  signal: Signal,
): Promise<Stage<OpenStackStep>> {
  const selection = readSelection(request.service, config);
  const [{ annotations, candidates }, backends] = await Promise.all([
    findLeniently(context, request, signal),
    request.backends.resolve(selection?.selector, signal),
  ]);
  const own = candidates.filter(
    ({ ownership, balancer }) => (isOwned(ownership) || ownership === "allowed") && !isBeingDeleted(balancer),
  );
  if (!own[0]) throw noBalancerToUpdate(request);
  const writable = own.filter(({ balancer }) => !isBroken(balancer));
  if (writable.length === 0) throw inError(own[0].balancer);

  async function surveyOne(candidate: Candidate): Promise<Stage<OpenStackStep>> {
    const { balancer } = candidate;
    if (isPending(balancer))
      return { steps: [], pending: settling(context.apis.octavia, balancer.id, false) };
    const { tree, ...observed } = await observe(context, request, candidate, backends, config, signal);
    const present = [...tree.members.values()].flat();
    const addresses = new Set(present.map(({ address }) => canonicalIP(address)));
    const eligible: Backends<OpenStackServer> = selection
      ? backends
      : likePresent(backends, ({ node, server }) =>
          [...node.ips, ...server.instance.addresses.map(({ address }) => address)].some((ip) =>
            addresses.has(ip),
          ),
        );
    const ownSubnetIDs = eligible.found.flatMap(({ server }) =>
      server.ports.flatMap(({ fixed_ips }) => fixed_ips.map(({ subnet_id }) => subnet_id)),
    );
    const subnets = await context.subnets(observed.group ? ownSubnetIDs : [], signal);
    const placing = {
      family: familiesOf(balancer, request.service)[0],
      subnetID: presentSubnetRule(tree, subnets),
    };
    const { refusals } = context;
    const situation = { ...observed, tree, subnets, placing, backends: eligible, refusals };
    const status = servedStatusOf(candidate, tree, request.service, annotations, config);
    return {
      ...planBackends(situation, request.service, config),
      ...(status && { status, annotations: annotationsOf(candidate) }),
    };
  }

  // A restored Service has two balancers for a while, and clients may know either.
  const stages = await Promise.all(writable.map(surveyOne));
  const busy = stages.find(({ steps, pending }) => pending || steps.length > 0);
  return busy && stages.length > 1 ? { ...busy, later: [] } : (stages[0] ?? { steps: [] });
}

/** `undefined` if the selector cannot be read. */
function readSelection(service: ServiceIdentity, config: LoadBalancerConfig) {
  try {
    return { selector: nodeSelectorOf(service, config) };
  } catch (error) {
    if (isCloudError(error)) return undefined;
    throw error;
  }
}

async function observe(
  { apis, version }: Context,
  request: Request,
  candidate: Candidate,
  backends: Backends<OpenStackServer>,
  config: LoadBalancerConfig,
  signal: Signal,
) {
  const features = featuresOf(await version(signal), candidate.balancer.provider);
  const slots = request.service.ports.map(portName);
  const [tree, [group]] = await Promise.all([
    observeTree(apis, candidate, { slots, features, forBackends: true }, signal),
    config.manageSecurityGroups || mayHold(candidate) ? observeGroups(apis.neutron, request, signal) : [],
  ]);
  if (group?.security_group_rules.some(({ direction }) => direction === "ingress"))
    return { features, tree, group };
  // Until a takeover has given the Service a group of its own, its predecessor's says who gets in.
  const earlier = await observePredecessorGroups(apis.neutron, candidate, tree, backends, request, signal);
  return { features, tree, group: earlier.groups[0] ?? group };
}
