import { CloudError } from "@mooring/core";
import { octaviaWrites, type WireListener, type WirePool } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import type { Goal } from "../goal.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { isBroken } from "../states.ts";
import { listenerBody, listenerChanges, narrowedRanges } from "./listener-fields.ts";
import { portName, slotOf } from "./members.ts";
import {
  hasBrokenPart,
  planPool,
  planPoolCreation,
  planPoolNaming,
  planPoolRemoval,
  poolContents,
  standbyPools,
  whyUnfit,
} from "./pool.ts";
import {
  attempted,
  change,
  combine,
  inTurn,
  NOTHING,
  noting,
  octaviaPart,
  type Part,
  planFieldUpdate,
  withFields,
} from "./step.ts";
import { isTrialOf, planRollback, planTrial, planTrialRemoval, type Trial } from "./trial.ts";
import type { WantedMember } from "./wanted-members.ts";

/** One port of the Service: what is wanted, and how far the cloud has got. */
export interface PortState {
  readonly tree: Tree;
  readonly claim: Claim;
  readonly goal: Goal;
  readonly members: readonly WantedMember[];
  readonly port: PortShape;
  readonly listener: WireListener | undefined;
  /** The listener's pool. Between two listeners, it is the old one's. */
  readonly pool: WirePool | undefined;
  /** The pool that the port is to have, if that exists. It has no listener while it is being filled. */
  readonly target: WirePool | undefined;
  readonly trial: Trial | undefined;
}

export function portStateOf(
  tree: Tree,
  claim: Claim,
  members: readonly WantedMember[],
  port: PortShape,
  goal: Goal,
): PortState {
  const listener = tree.own.find((other) => slotOf(other) === portName(port));
  const trial = tree.trials.find(({ slot }) => slot === portName(port));
  const pool = tree.pools.get((listener ? listener.default_pool_id : trial?.former.default_pool_id) ?? "");
  const state = { tree, claim, goal, members, port, listener, pool, trial, target: undefined };
  const standbys = standbyPools(state).filter(({ id }) => id !== pool?.id);
  // A standby in ERROR has to be noticed, or it would be made again and again.
  const target = [...(pool ? [pool] : []), ...standbys].find(
    (other) => !whyUnfit(state, other, other !== pool && isServing(state)),
  );
  return { ...state, target };
}

export const isServing = ({ tree, listener, pool }: PortState) =>
  Boolean(listener && tree.members.get(pool?.id ?? "")?.length);

const whyListenerUnfit = (listener: WireListener, { listenerProtocol }: PortShape) =>
  (isBroken(listener) && "is in ERROR") ||
  (listener.protocol !== listenerProtocol && "has another protocol") ||
  undefined;

/** Whether a listener or a pool that serves has to make way for a new one. */
export const needsReplacement = (state: PortState) =>
  isServing(state) &&
  (state.target !== state.pool || Boolean(state.listener && whyListenerUnfit(state.listener, state.port)));

/** Another wish for the port is another subject, so that it is not blamed for an earlier one. */
export const subjectOf = ({ tree, port }: Pick<PortState, "tree" | "port">, concern = "parts") =>
  `${concern} of ${tree.balancerID} ${JSON.stringify(port)}`;

export function planPort(state: PortState): Part {
  const { tree, goal, listener, pool, target, trial, port } = state;
  const subject = subjectOf(state);
  const error = goal.refusals.get(subject);
  if (listener && needsReplacement(state))
    return error
      ? planRetreat(state, error)
      : attempted(planReplacement(state, listener), subject, goal.refusals);
  const record = trial ?? goal.refusals.trialOf(subject);
  if (!listener && error && record && tree.pools.has(record.former.default_pool_id ?? ""))
    return planReturn(state, record, error);
  if (!listener || !pool || pool !== target || whyListenerUnfit(listener, port))
    return attempted(planBuilding(state), subject, goal.refusals);

  const fields = listenerChanges(listener, state.claim, port, goal);
  const update = attempted(
    planFieldUpdate(tree.balancerID, "listener", { id: listener.id, name: portName(port) }, fields),
    subjectOf(state, "listener"),
    goal.refusals,
  );
  const { settings, contents } = planPool(state, pool);
  return combine(
    // The next look removes the old pool, which was kept for a rollback.
    trial ? inTurn(withFields(planTrialRemoval(tree, trial), { makesRoomFor: [subject] })) : NOTHING,
    update,
    update.refused?.length ? planNarrowing(state) : NOTHING,
    attempted(settings, subjectOf(state, "pool"), goal.refusals),
    attempted(contents, subject, goal.refusals),
  );
}

/** Source ranges that shut clients out do not wait for a change that the cloud has refused. */
function planNarrowing(state: PortState): Part {
  const { tree, goal, listener, port } = state;
  if (!listener) return NOTHING;
  const about = { id: listener.id, name: portName(port) };
  const update = planFieldUpdate(tree.balancerID, "listener", about, narrowedRanges(listener, port));
  return attempted(update, subjectOf(state, "ranges"), goal.refusals);
}

function planListenerCreation({ tree, goal, port }: PortState, pool: WirePool | undefined): Part {
  const body = { ...listenerBody(port, goal), loadbalancer_id: tree.balancerID, default_pool_id: pool?.id };
  const what = change("create", "listener", portName(port), port.listenerProtocol);
  return octaviaPart(tree.balancerID, octaviaWrites.listener.create(body), what);
}

/** Leaves its pool behind. */
export const planListenerDeletion = ({ balancerID }: Tree, listener: WireListener, reason: string) =>
  octaviaPart(
    balancerID,
    octaviaWrites.listener.delete(listener.id),
    change("delete", "listener", slotOf(listener), reason),
  );

const planPoolSwitch = ({ tree, port }: PortState, listener: WireListener, pool: WirePool | undefined) =>
  octaviaPart(
    tree.balancerID,
    octaviaWrites.listener.update(listener.id, { default_pool_id: pool?.id }),
    change("update", "listener", portName(port), "switch to the new pool"),
  );

/** For a port that serves nobody, and so has nothing to lose. */
function planBuilding(state: PortState): Part {
  const { tree, goal, listener, pool, target, port, members } = state;
  const unfit = listener && whyListenerUnfit(listener, port);
  const reason = listener && pool && whyUnfit(state, pool);
  const clearing = combine(
    reason ? planPoolRemoval(tree, pool, portName(port), reason, goal.spec.config.cascadeDelete) : NOTHING,
    unfit && pool && !reason ? planPoolNaming(state, pool) : NOTHING,
    unfit ? planListenerDeletion(tree, listener, unfit) : NOTHING,
  );
  const contents = { steps: [], later: target ? [] : poolContents(port, members) };
  if (listener && !unfit) {
    const filling = target ? planPoolSwitch(state, listener, target) : planPoolCreation(state, listener);
    return combine(clearing, filling, contents);
  }
  return inTurn(
    combine(clearing, planListenerCreation(state, target)),
    target ? NOTHING : planPoolCreation(state, undefined),
    contents,
  );
}

/**
 * Builds the new parts beside the old ones, and switches once the cloud has accepted them all.
 * The old pool is then a stray one, and goes with the next look.
 */
function planReplacement(state: PortState, listener: WireListener): Part {
  const { tree, goal, port, pool, target, trial, members } = state;
  const reason = whyListenerUnfit(listener, port);
  const isTried = reason && trial && isTrialOf(trial, listener, port);
  const failure = (part: string, removal: Part) =>
    combine(withFields(removal, { gaveUp: { subject: subjectOf(state), error: endedInError(part) } }), {
      steps: [],
      later: [],
    });
  if (trial && trial.former.id !== listener.id && isBroken(listener))
    return failure("listener", planListenerDeletion(tree, listener, "ended in ERROR"));
  if (isTried && isBroken(trial.listener)) return failure("listener", planTrialRemoval(tree, trial));
  if (target && target !== pool && hasBrokenPart(tree, target))
    return failure("pool", planStandbyRemoval(state));

  const filling = target && planPool(state, target);
  const preparation = filling
    ? // A Node that is refused must not be missing when the pool takes over.
      withFields(combine(filling.settings, filling.contents), { node: undefined, attempt: undefined })
    : combine(planPoolCreation(state, undefined), { steps: [], later: poolContents(port, members) });
  return inTurn(
    combine(
      trial && !isTried ? planTrialRemoval(tree, trial) : NOTHING,
      reason && !isTried ? planTrial(tree, listener, port, goal) : NOTHING,
    ),
    target === pool ? NOTHING : preparation,
    combine(
      pool ? planPoolNaming(state, pool) : NOTHING,
      // Octavia allows one listener on a port, so the old one must go first.
      reason
        ? combine(planListenerDeletion(tree, listener, reason), planListenerCreation(state, target))
        : planPoolSwitch(state, listener, target),
    ),
    reason
      ? { steps: [], later: [change("delete", "trial-listener", portName(port), "has served its purpose")] }
      : NOTHING,
    pool && pool !== target
      ? planPoolRemoval(tree, pool, portName(port), whyUnfit(state, pool) ?? "", true)
      : NOTHING,
  );
}

function planStandbyRemoval({ tree, goal, pool, target }: PortState): Part {
  if (!target || target === pool) return NOTHING;
  return planPoolRemoval(tree, target, target.id, "was never put to use", goal.spec.config.cascadeDelete);
}

const refusalOf = (state: PortState, error: CloudError) => {
  const what = change("update", "listener", portName(state.port), "replace it or its pool");
  return noting({ refused: [{ subject: subjectOf(state), error, change: what }] });
};

/** After a refusal, while the old listener is there: removes what was built, and reports. */
function planRetreat(state: PortState, error: CloudError): Part {
  const { tree, trial, port } = state;
  return combine(
    trial ? planTrialRemoval(tree, trial) : NOTHING,
    planNarrowing(state),
    planStandbyRemoval(state),
    refusalOf(state, keepsServing(error, port)),
  );
}

/** After a refusal, once the old listener is gone: makes that again. */
function planReturn(state: PortState, record: Trial, error: CloudError): Part {
  const { tree, goal, trial } = state;
  const subject = subjectOf(state);
  // Someone else has taken the old listener's share of the quota. The trial's share is left.
  if (trial && error.code === "quota-exceeded")
    return inTurn(withFields(planTrialRemoval(tree, trial), { makesRoomFor: [subject] }));
  // While a listener names a certificate that is gone, any other write leaves the balancer pending for good.
  if (trial?.listener.default_tls_container_ref && /certificate|PKCS12/i.test(error.message))
    return inTurn(withFields(planTrialRemoval(tree, trial), { gaveUp: { subject, error, trial } }));
  return combine(
    refusalOf(state, error),
    attempted(inTurn(planRollback(tree, record)), subjectOf(state, "rollback"), goal.refusals),
  );
}

function endedInError(part: string): CloudError {
  return new CloudError(`Octavia has left the new ${part}, or a part of it, in ERROR.`, {
    code: "action-failed",
    hint: "Undo the last change to the Service, or ask the cloud's operator to look at Octavia's log.",
  });
}

function keepsServing(error: CloudError, port: PortShape): CloudError {
  const room =
    "The new listener or pool is built before the old one goes, so the quota needs room for both. Raise it, or free some of it.";
  return new CloudError(`${error.message} The port ${portName(port)} stays as it was.`, {
    ...error,
    hint: error.code === "quota-exceeded" ? room : error.hint,
  });
}
