import type { Notice } from "@mooring/core";
import { namesakeBalancer, type ServiceIdentity, type Stage } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import { keyOf } from "./annotations.ts";
import type { Context } from "./context.ts";
import { featuresOf } from "./features.ts";
import {
  type Candidate,
  chooseBalancer,
  describeBalancer,
  familiesOf,
  findCandidates,
  isTwin,
  refusalOf,
} from "./find.ts";
import { type Goal, goalOf, type Order } from "./goal.ts";
import { planBalancerRemoval } from "./plan/delete.ts";
import { takeOff } from "./plan/floating-ip-steps.ts";
import { combine, noting, type OpenStackStep, type Part, postponed } from "./plan/step.ts";
import { isBeingDeleted, isBroken, isPending, settling } from "./states.ts";
import { addressesOf, annotationsOf, statusOf } from "./status.ts";
import { surveyLive } from "./survey-live.ts";
import { surveyNew } from "./survey-new.ts";
import { isInUse, surveyReplacement } from "./survey-replacement.ts";

/** Reads the cloud once for `ensure` or `plan`, and says what to do next. */
export async function survey(context: Context, order: Order, signal: Signal): Promise<Stage<OpenStackStep>> {
  const { apis, failures } = context;
  const { spec, service } = order;
  const version = await context.version(signal);
  const annotatedID = spec.annotations["load-balancer-id"]?.toLowerCase();
  const hasTags = featuresOf(version, undefined).tags;
  const [{ candidates, namesake }, backends] = await Promise.all([
    findCandidates(context, order, { annotatedID, hasTags }, signal),
    order.backends.resolve(spec.nodeSelector, signal),
  ]);
  const candidate = chooseBalancer(candidates, annotatedID, order);
  const isLive = candidate && !isBeingDeleted(candidate.balancer);

  const pending =
    candidate && isPending(candidate.balancer)
      ? settling(apis.octavia, candidate.balancer.id, false)
      : undefined;
  const isMissing = annotatedID && !candidates.some(({ balancer }) => balancer.id === annotatedID);
  const replaced = noting({ warnings: isMissing ? [balancerReplaced(annotatedID, service)] : [] });
  if (!isLive) {
    if (namesake && hasNamedAddress(namesake, order)) throw refusalOf(namesake, order);
    const creation = await surveyNew(
      context,
      order,
      backends,
      featuresOf(version, spec.config.provider),
      signal,
    );
    const [mark] = namesake?.predecessors ?? [];
    const warning = namesake && mark && namesakeBalancer(describeBalancer(namesake.balancer), mark, order);
    const steps = creation.steps.map((step) => ({ warning, ...step }));
    return { ...combine(replaced, { ...creation, steps }), pending: pending ?? failures.pause(service.uid) };
  }
  const broken =
    (!isInUse(candidate, order) && candidates.find((other) => isInUse(other, order))) || candidate;
  if (isBroken(broken.balancer))
    return surveyReplacement(context, order, broken, candidates, backends, signal);
  const goal = goalOf(
    order,
    featuresOf(version, candidate.balancer.provider),
    familiesOf(candidate.balancer, service),
  );
  if (!pending) failures.forget(service.uid);
  const { update, isProxied } = await surveyLive(context, candidate, backends, goal, signal);
  const twins = candidates.filter(
    (other) => other !== candidate && isTwin(other) && !isPending(other.balancer),
  );
  const removal = combine(...twins.map((twin) => planTwinRemoval(twin, candidate, goal)));
  return {
    ...combine(replaced, update, update.later ? postponed(removal) : removal),
    pending,
    status: statusOf(candidate, spec.annotations, spec.config, isProxied),
    annotations: annotationsOf(candidate),
  };
}

/** A manifest that names an address or port of this balancer points to it as surely as its ID would. */
function hasNamedAddress(candidate: Candidate, { spec: { vip, service } }: Order): boolean {
  const isNamed = (address: string) => address === service.loadBalancerIP;
  return (
    addressesOf(candidate).some(isNamed) ||
    (vip.portID !== undefined && vip.portID === candidate.balancer.vip_port_id)
  );
}

/** A twin's floating IP may be the one that clients know, unless the Service has its own back from a restore. */
function planTwinRemoval(twin: Candidate, { isRestored }: Candidate, goal: Goal): Part {
  const reason = "is a second one for the same Service";
  const releases = isRestored ? twin.floatingIPs.map((floatingIP) => takeOff(floatingIP, reason, goal)) : [];
  return combine({ steps: releases }, planBalancerRemoval(twin, undefined, reason));
}

function balancerReplaced(id: string, service: ServiceIdentity): Notice {
  return {
    code: "balancer-replaced",
    message: `The balancer ${id}, which ${keyOf("load-balancer-id")} of Service ${service.key} names, does not exist, so the Service gets another.`,
    hint: "If the Service was meant to share a balancer, delete it and create it again with the right ID.",
  };
}
