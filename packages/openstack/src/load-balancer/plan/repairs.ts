import { CloudError, type Notice } from "@mooring/core";
import { canonicalIP, listSome, skippedBy } from "@mooring/core/driver";
import {
  isBroken,
  isOperating,
  octaviaWrites,
  type WireListener,
  type WireMember,
  type WirePool,
} from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import type { DesiredMember } from "../desired/members.ts";
import { portName, portNameOf } from "../marks.ts";
import type { ObservedBalancer, ObservedListeners, ObservedPool } from "../observe/listeners.ts";
import { failingIfDown, isForgotten, type Part } from "../observe/settling.ts";
import { type MemberOptions, type MemberPort, planMembers } from "./members.ts";
import {
  change,
  combine,
  type EnsureInput,
  inTurn,
  NOTHING,
  type OpenStackPlan,
  planWrite,
  REWRITE,
  withFields,
} from "./step.ts";

// A part in ERROR often serves as it did before the change that failed. So it is first written again as it is, which
// makes Octavia apply it once more. It is replaced only if that fails too, or if it serves nobody.

type RepairInput = Pick<EnsureInput, "observed" | "refusals" | "partFailures">;

/** After this many failures, a call reports the part and leaves it to the next call. */
export const TRIES_PER_PART = 2;

/** A member that is made again has another ID. */
export const failureKey = ({ id, address }: Part, poolID?: string) =>
  address ? `${canonicalIP(address)} in ${poolID}` : id;

const LOG_HINT = "ask the cloud's operator to look at Octavia's log.";

export function endedInError(part: string): CloudError {
  return new CloudError(`Octavia has left ${part} in ERROR.`, {
    code: "action-failed",
    hint: `Undo the last change to the Service, or ${LOG_HINT}`,
  });
}

/** Adds a warning that names the Service's parts in ERROR. It goes with a step, since the last survey sees none. */
export function withErrorsNamed(observed: ObservedBalancer, plan: OpenStackPlan): OpenStackPlan {
  const names = observed.own.flatMap((listener) => {
    const pool = observed.pools.get(listener.default_pool_id ?? "");
    const parts = Object.entries({ listener, pool, monitor: pool?.monitor });
    const members = pool?.members.map((member) => [`member ${member.address}`, member] as const) ?? [];
    return [...parts, ...members].flatMap(([name, part]) =>
      part && isBroken(part) ? `the ${name} of ${portNameOf(listener)}` : [],
    );
  });
  if (names.length === 0) return plan;
  const warning: Notice = {
    code: "part-in-error",
    message: `Octavia had left a part of the balancer of Service ${observed.claimant.service.key} in ERROR: ${listSome(names)}.`,
    hint: `ensure repairs such parts. If this keeps happening, ${LOG_HINT}`,
  };
  const bearer = plan.steps.find((step) => !step.warning && step.kind !== "report");
  if (!bearer) return combine(plan, { warnings: [warning] });
  return { ...plan, steps: plan.steps.map((step) => (step === bearer ? { ...step, warning } : step)) };
}

// Listeners and pools

export function planListenerRewrite(input: RepairInput, listener: WireListener): OpenStackPlan {
  const { id, default_pool_id } = listener;
  const isUnfinished =
    isForgotten(input.observed.balancer, listener) || (isBroken(listener) && isOperating(listener));
  if (!default_pool_id || !isUnfinished) return NOTHING;
  const write = octaviaWrites.listener.update(id, { default_pool_id });
  return planRewrite(input, id, write, "listener", portNameOf(listener));
}

/** A forgotten pool takes no change to its members or monitor. OVN reports on it when a listener is pointed at it. */
export function planPoolRelease(observed: ObservedListeners, pool: WirePool): OpenStackPlan {
  const listener = observed.listeners.find(({ default_pool_id }) => default_pool_id === pool.id);
  if (!listener || !isForgotten(observed.balancer, pool)) return NOTHING;
  const write = octaviaWrites.listener.update(listener.id, { default_pool_id: pool.id });
  return inTurn(
    planWrite(
      observed,
      write,
      change("update", "listener", portNameOf(listener), "its pool is still pending"),
    ),
  );
}

/** A pool in ERROR takes no change to its members. */
export function planPoolRewrite(input: RepairInput, pool: ObservedPool, name: string): OpenStackPlan {
  // OVN reports a pool that it has failed to make as ACTIVE after any update, and it still takes no members.
  const mayBeUnmade =
    input.observed.balancer.provider === "ovn" && !isOperating(pool) && pool.members.length === 0;
  if (!isBroken(pool) || mayBeUnmade) return NOTHING;
  const write = octaviaWrites.pool.update(pool.id, { admin_state_up: pool.admin_state_up ?? true });
  return planRewrite(input, pool.id, write, "pool", name);
}

function planRewrite(
  input: RepairInput,
  id: string,
  write: Write,
  resource: string,
  name: string,
): OpenStackPlan {
  const subject = `rewrite of ${id}`;
  if (input.partFailures.has(id) || input.refusals.has(subject)) return NOTHING;
  const plan = planWrite(input.observed, write, change("update", resource, name, REWRITE));
  return inTurn(withFields(plan, { attempt: { subject }, isTentative: true }));
}

// Members

/** `planMembers`, which also sees to the members that are in ERROR, or that must go before they can be made again. */
export function planPoolMembers(
  { observed, partFailures }: RepairInput,
  listed: ObservedPool,
  desired: readonly DesiredMember[],
  port: MemberPort,
  options: MemberOptions,
): OpenStackPlan {
  const desiredOf = ({ address }: WireMember) =>
    desired.find((member) => member.address === canonicalIP(address));
  const stays = (member: WireMember) => desiredOf(member) && member.protocol_port === port.nodePort;
  const failuresOf = (member: WireMember) => partFailures.get(failureKey(member, listed.id)) ?? 0;
  const members = listed.members.map((member) =>
    failuresOf(member) > 0 && !listed.healthmonitor_id ? failingIfDown(member) : member,
  );
  const pool = { ...listed, members };
  const hasSound = pool.members.some((member) => stays(member) && !isBroken(member));
  const staying = new Set(pool.members.filter(stays).map(desiredOf));
  // When OVN deletes a member, it drops its address from all monitored pools until a member is made for it again.
  const dropsAddress =
    observed.balancer.provider === "ovn" &&
    [...observed.pools.values()].some((other) => other.healthmonitor_id);

  function needsReplacing(member: WireMember): boolean {
    // Only its member keeps a Node in doubt.
    if (!desiredOf(member)?.port || failuresOf(member) >= TRIES_PER_PART) return false;
    if (!stays(member)) return dropsAddress && !staying.has(desiredOf(member));
    return isBroken(member) && (!isOperating(member) || (failuresOf(member) > 0 && hasSound));
  }
  const replaced = pool.members.filter(needsReplacing);
  const givenUp = pool.members.filter(
    (member) =>
      isBroken(member) &&
      !replaced.includes(member) &&
      failuresOf(member) >= (stays(member) ? 1 : TRIES_PER_PART),
  );
  const apart = [...replaced, ...givenUp];
  if (apart.length === 0) return planMembers(observed, pool, desired, port, options);

  // A batch would touch the members that are set apart.
  const oneByOne = (from: readonly WireMember[], to: readonly DesiredMember[]) =>
    planMembers(observed, { ...pool, members: from }, to, port, { ...options, serialAPICalls: true });
  const settled = new Set([...replaced, ...givenUp.filter(stays)].map(desiredOf));
  const rest = oneByOne(
    pool.members.filter((member) => !apart.includes(member)),
    desired.filter((member) => !settled.has(member)),
  );
  const removals = rest.steps.filter(({ change }) => change.action === "delete");
  const hasSuccessor = desired.length > givenUp.filter(stays).length || desired.length === 0;
  return combine(
    { ...rest, steps: rest.steps.filter((step) => !removals.includes(step)) },
    ...replaced.flatMap((member) => [oneByOne([member], []), oneByOne([], [desiredOf(member) ?? []].flat())]),
    hasSuccessor && { steps: removals },
    {
      skipped: givenUp.map((member) =>
        skippedBy(endedInError(`the member ${member.address} of ${portName(port)}`), desiredOf(member)?.name),
      ),
    },
  );
}
