import type { Stage } from "@mooring/core/driver";
import type { Build } from "../apply/send.ts";
import { needsFloatingIP } from "../desired/balancer.ts";
import type { Reader } from "../observe/cloud.ts";
import { observeFloatingIPs } from "../observe/floating-ips.ts";
import { observeGroups } from "../observe/security-groups.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { planDuringBuild } from "../plan/create.ts";
import { planFloatingIP } from "../plan/floating-ips.ts";
import { type OpenStackPlan, type OpenStackStep, type PlanInput, withFields } from "../plan/step.ts";

// The call that has made a balancer knows what is on it, so its next two surveys read only what they write to. Neither
// gives a status: that comes from a survey of everything, which also finishes whatever they have left.

/** A balancer that the running call has made, and what it was made from. */
export interface Creation {
  readonly input: PlanInput;
  readonly build: Build;
}

export async function surveyDuringBuild(
  reader: Reader,
  { input, build }: Creation,
): Promise<Stage<OpenStackStep>> {
  const { desired, backends } = input;
  if (!desired.config.manageSecurityGroups) return { steps: [], pending: build };
  const security = await observeGroups(reader, desired, backends);
  return { ...planDuringBuild({ ...input, ...security }), pending: build };
}

/**
 * Plans the floating IP of a balancer that lacks nothing else, or gives `undefined`. It is not attached during the
 * build, because a balancer in ERROR that has one is taken to have clients.
 */
export async function surveyAfterBuild(
  reader: Reader,
  { input, build }: Creation,
  [candidate, twin]: readonly Candidate[],
): Promise<OpenStackPlan | undefined> {
  const { desired } = input;
  const isUp =
    candidate?.balancer.id === build.balancerID && candidate.balancer.provisioning_status === "ACTIVE";
  // Source ranges must have been seen in place before anything is reachable.
  const mayExpose = build.isWhole && desired.sourceRanges.length === 0 && needsFloatingIP(desired);
  if (!isUp || twin || !mayExpose) return undefined;
  const floatingIPs = await observeFloatingIPs(reader, desired, candidate);
  const { steps } = planFloatingIP({ ...input, floatingIPs }, candidate);
  return steps.length > 0 ? withFields({ steps, later: [] }, { endsFailures: true }) : undefined;
}
