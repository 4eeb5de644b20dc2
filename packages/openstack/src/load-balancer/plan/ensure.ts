import { postpone, type Stage, withTwinRemoval } from "@mooring/core/driver";
import type { WireListener } from "../../api/octavia.ts";
import { hasDesiredAddress, needsFloatingIP } from "../desired/balancer.ts";
import { silentAddressWarnings, silentFamiliesOf } from "../desired/families.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { statusOf } from "../status.ts";
import { planTwinRemoval } from "./delete.ts";
import {
  planFloatingIP,
  planFloatingIPMarks,
  planFloatingIPSuccession,
  planSpareRelease,
  planWithdrawal,
} from "./floating-ips.ts";
import { planListenerDeletion } from "./listeners.ts";
import { planMarks } from "./marks.ts";
import { leavingAddresses } from "./members.ts";
import { isProxied } from "./port-settings.ts";
import { planPorts } from "./ports.ts";
import { withErrorsNamed } from "./repairs.ts";
import { planGroup, planGroupRemoval } from "./security-groups.ts";
import { checkSharing, settingWarnings } from "./settings.ts";
import {
  combine,
  type EnsureInput,
  forecastAfter,
  inTurn,
  type NetworkInput,
  NOTHING,
  type OpenStackPlan,
  type OpenStackStep,
  reporting,
  withFields,
} from "./step.ts";

interface Input extends EnsureInput, NetworkInput {
  readonly candidates: readonly Candidate[];
  /** What an earlier Service of this name left. */
  readonly earlierGroups: ObservedGroups;
  /** Listeners that are to go, and whose certificate is gone. */
  readonly lostCertificates: readonly WireListener[];
}

/** Plans each resource of a balancer that exists, and orders the changes so that it serves throughout. */
export function planEnsure(input: Input): Stage<OpenStackStep> {
  const { desired, observed, earlierGroups } = input;
  const leaving = leavingAddresses(observed, desired.members);
  const group = planGroup(input, leaving);
  const ports = afterUnblocking(input, planPorts(input));
  if (!observed.isOwner) checkSharing(input);

  // Only a balancer's first Service decides on its floating IP.
  const exposure = observed.isOwner && planFloatingIP(input, observed);
  const withdrawal = observed.isOwner ? planWithdrawal(input) : NOTHING;
  const keepsAddress =
    observed.isOwner && needsFloatingIP(desired) && hasDesiredAddress(observed.floatingIPs, desired);
  const succession = planFloatingIPSuccession(observed);
  const leftover = planGroupRemoval(earlierGroups, "was made for an earlier Service of this name");

  const isRefused = Boolean(ports.refused?.length);
  const hasWork = isRefused || [ports, leftover, succession].some(({ steps }) => steps.length > 0);
  const marks = planMarks(input, hasWork, earlierGroups);
  // The marks lead to the `leftover`, so they wait with it.
  const closing = combine(group.last, leftover);
  const mustWait = leaving.length > 0 && closing.steps.length > 0;
  // The address comes last, so that nothing is reachable before its restrictions are in place.
  const last = mustWait
    ? combine(exposure, forecastAfter(ports, combine(closing, marks.last)))
    : combine(group.last, exposure, leftover, marks.last);
  const changes = combine(
    // Until the balancer is marked, its address may be all that proves it ours.
    observed.ownership === "inherited" ? combine(marks.first, withdrawal) : combine(withdrawal, marks.first),
    withdrawal.steps.length === 0 && succession,
    planSpareRelease(input),
    keepsAddress && planFloatingIPMarks(input, observed.floatingIPs),
    group.first,
    ports,
    ports.later || group.first?.later ? postpone(last) : !isRefused && last,
    {
      skipped: desired.skipped,
      warnings: [...settingWarnings(input), ...desired.warnings, ...silentAddressWarnings(desired)],
    },
  );

  const plan = withTwinRemoval(
    reporting(withErrorsNamed(observed, changes)),
    planTwinRemoval(input, input.candidates),
  );
  const proxied = desired.held.has("proxy-protocol") ? desired.ports.some(isProxied) : Boolean(desired.proxy);
  return {
    ...withFields(plan, { endsFailures: true }),
    status: statusOf(observed, desired.annotations, desired.config, silentFamiliesOf(desired), proxied),
  };
}

/** While a listener names a certificate that is gone, any other write would leave the balancer pending for good. */
function afterUnblocking({ observed, lostCertificates }: Input, plan: OpenStackPlan): OpenStackPlan {
  const reason = "has lost its certificate";
  const deletions = lostCertificates.map((listener) => planListenerDeletion(observed, listener, reason));
  return deletions.length > 0 ? inTurn(combine(...deletions), plan) : plan;
}
