import { CloudError } from "@mooring/core";
import { isBroken, octaviaWrites, type WireListener } from "../../api/octavia.ts";
import type { DesiredPort } from "../desired/ports.ts";
import { cut, portName, type Trial, trialFields } from "../marks.ts";
import type { ObservedBalancer, ObservedPool } from "../observe/listeners.ts";
import type { Candidate } from "../ownership/candidate.ts";
import {
  listenerBody,
  narrowedRanges,
  planListenerCreation,
  planListenerDeletion,
  planNarrowing,
  planPoolSwitch,
  whyListenerUnfit,
} from "./listeners.ts";
import {
  forecastContents,
  planPool,
  planPoolCreation,
  planPoolNaming,
  planPoolRemoval,
  poolOf,
  whyPoolUnfit,
} from "./pools.ts";
import { endedInError } from "./repairs.ts";
import {
  attempted,
  change,
  combine,
  type EnsureInput,
  inTurn,
  isOverQuota,
  NOTHING,
  type OpenStackPlan,
  type PortInput,
  planWrite,
  type Refusal,
  subjectOf,
  withFields,
} from "./step.ts";

// Some settings of a listener or a pool cannot be changed. While its port serves, it is exchanged for a new one.

/**
 * Builds the new listener or pool beside the old one, and switches once the cloud has accepted all of it.
 * The old pool is then a stray one, and goes with the next survey.
 */
export function planExchange(input: PortInput, listener: WireListener): OpenStackPlan {
  const { observed, port, pool, target, trial } = input;
  const flaw = whyListenerUnfit(input);
  const isTried = flaw && trial && isTrialOf(trial, listener, port);
  const giveUp = (resource: string, removal: OpenStackPlan) =>
    inTurn(
      withFields(removal, {
        gaveUp: { subject: subjectOf(input), error: endedInError(`the new ${resource}, or a part of it,`) },
      }),
    );
  if (trial && trial.former.id !== listener.id && isBroken(listener))
    return giveUp("listener", planListenerDeletion(observed, listener, "ended in ERROR"));
  if (isTried && isBroken(trial.listener)) return giveUp("listener", planTrialRemoval(observed, trial));
  if (target && target !== pool && hasError(target)) return giveUp("pool", planStandbyRemoval(input));

  const trying = combine(trial && planTrialRemoval(observed, trial), flaw && planTrial(input, listener));
  // Octavia allows one listener on a port, so the old one must go first.
  const switching = flaw
    ? combine(planListenerDeletion(observed, listener, flaw), planListenerCreation(input))
    : planPoolSwitch(input, listener);
  const poolFlaw = pool && whyPoolUnfit(input, pool);
  const trialRemoval = change("delete", "trial-listener", portName(port), "has served its purpose");
  const stages = inTurn(
    !isTried && trying,
    target !== pool && planStandby(input),
    combine(planPoolNaming(input, pool), switching),
    flaw && { later: [trialRemoval] },
    poolFlaw && planPoolRemoval(observed, pool, portName(port), poolFlaw, true),
  );
  return withFields(stages, { isTentative: true });
}

function planStandby(input: PortInput): OpenStackPlan {
  if (!input.target) return combine(planPoolCreation(input), { later: forecastContents(input) });
  const { settings, contents } = planPool(input, input.target);
  // A Node that is refused must not be missing when the pool takes over.
  return withFields(combine(settings, contents), { node: undefined, attempt: undefined });
}

function planStandbyRemoval({ desired, observed, pool, target }: PortInput): OpenStackPlan {
  if (!target || target === pool) return NOTHING;
  return planPoolRemoval(observed, target, target.id, "was never put to use", desired.config.cascadeDelete);
}

const hasError = (pool: ObservedPool) => [pool, pool.monitor ?? [], pool.members].flat().some(isBroken);

// The trial listener

const HIGHEST_PORT = 65_535;

function planTrial(input: PortInput, former: WireListener): OpenStackPlan {
  const { desired, observed, port } = input;
  const taken = new Set([
    ...observed.listeners.map(({ protocol_port }) => protocol_port),
    ...desired.ports.map(({ port }) => port),
  ]);
  let spare = HIGHEST_PORT;
  while (taken.has(spare)) spare -= 1;
  const write = octaviaWrites.listener.create({
    ...listenerBody(port, input),
    loadbalancer_id: observed.balancer.id,
    protocol_port: spare,
    // OVN never forgets a disabled listener that is deleted. Without a pool, an enabled one lets nobody in there.
    admin_state_up: desired.features.ovn,
    ...trialFields(former),
    ...narrowedRanges(former, port),
  });
  const summary = `${port.listenerProtocol}, closed and on a spare port`;
  return planWrite(observed, write, change("create", "trial-listener", portName(port), summary));
}

const isTrialOf = ({ listener, former }: Trial, observed: WireListener, port: DesiredPort) =>
  former.id === observed.id &&
  former.default_pool_id === observed.default_pool_id &&
  listener.protocol === port.listenerProtocol &&
  (listener.default_tls_container_ref || undefined) === port.listener.default_tls_container_ref;

export function planTrialRemoval(observed: Candidate, { listener, standsFor }: Trial): OpenStackPlan {
  const what = change("delete", "trial-listener", standsFor, `has served its purpose (${listener.id})`);
  return planWrite(observed, octaviaWrites.listener.delete(listener.id), what);
}

// After a refusal

/** While the old listener is there: removes what was built, and reports. */
export function planRetreat(input: PortInput, refusal: Refusal): OpenStackPlan {
  const { observed, trial, port } = input;
  return combine(
    trial && planTrialRemoval(observed, trial),
    planNarrowing(input),
    planStandbyRemoval(input),
    refusedExchange(port, { ...refusal, error: keepsServing(refusal.error, port) }),
  );
}

/** Once the old listener is gone: makes that again, as `record` has it. */
export function planReturn(input: PortInput, record: Trial, refusal: Refusal): OpenStackPlan {
  const { observed, refusals, port, trial } = input;
  // Someone else has taken the old listener's share of the quota. The trial's share is left.
  if (trial && isOverQuota(refusal))
    return inTurn(withFields(planTrialRemoval(observed, trial), { makesRoomFor: [refusal.subject] }));
  // While a listener names a certificate that is gone, any other write leaves the balancer pending for good.
  if (trial?.listener.default_tls_container_ref && /certificate|PKCS12/i.test(refusal.error.message))
    return inTurn(withFields(planTrialRemoval(observed, trial), { gaveUp: { ...refusal, trial } }));
  const rollback = inTurn(planRollback(observed, record));
  return combine(refusedExchange(port, refusal), attempted(rollback, subjectOf(input, "rollback"), refusals));
}

/** Whether an old listener is known only from a refusal, and has yet to be made again. */
export const isRollingBack = ({ desired, observed, refusals }: EnsureInput) =>
  desired.ports.some((port) => refusals.get(subjectOf({ observed, port }))?.trial);

/** Makes the old listener again, with its protocol, certificate, source ranges and pool. */
export function planRollback(observed: ObservedBalancer, { former, standsFor }: Trial): OpenStackPlan {
  const { id, description, provisioning_status, operating_status, loadbalancers, ...fields } = former;
  const write = octaviaWrites.listener.create({
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)),
    name: cut(poolOf(observed, former)?.name?.replace(/^pool/, "listener") ?? ""),
    loadbalancer_id: observed.balancer.id,
  });
  return planWrite(observed, write, change("create", "listener", standsFor, `${former.protocol}, as it was`));
}

const refusedExchange = (port: DesiredPort, refusal: Refusal) => ({
  refused: [{ ...refusal, change: change("update", "listener", portName(port), "replace it or its pool") }],
});

function keepsServing(error: CloudError, port: DesiredPort): CloudError {
  const room =
    "The new listener or pool is built before the old one goes, so the quota needs room for both. Raise it, or free some of it.";
  return new CloudError(`${error.message} The port ${portName(port)} stays as it was.`, {
    ...error,
    hint: error.code === "quota-exceeded" ? room : error.hint,
  });
}
