import type { Backends } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Context } from "./context.ts";
import type { Candidate } from "./find.ts";
import { type Goal, placingOf, recordOf } from "./goal.ts";
import { observeLostCertificates, requireCertificate } from "./observe/certificate.ts";
import { observeFloatingOptions } from "./observe/floating-ips.ts";
import { observeGroupSituation, observePredecessorGroups } from "./observe/groups.ts";
import { observeTree } from "./observe/tree.ts";
import { holdAddress, holdGroup, holdMembers, holdPorts, mayHold } from "./plan/holds.ts";
import { portName } from "./plan/members.ts";
import { isProxied } from "./plan/port-settings.ts";
import { planGroup } from "./plan/security-group.ts";
import { combine, noting, type Part } from "./plan/step.ts";
import { planUpdate } from "./plan/update.ts";
import { rosterOf } from "./plan/wanted-members.ts";

/** Reads the parts of a balancer that takes changes, and plans them. */
export async function surveyLive(
  context: Context,
  candidate: Candidate,
  backends: Backends<OpenStackServer>,
  asked: Goal,
  signal: Signal,
): Promise<{ update: Part; isProxied: boolean }> {
  const { apis } = context;
  let goal = holdAddress(candidate, asked);
  // What is held must be seen as it is, and the record of the members says only what they were last given.
  const known = mayHold(candidate) ? { ...candidate, record: undefined } : candidate;
  const [tree, floating] = await Promise.all([
    observeTree(
      apis,
      known,
      { slots: goal.shape.ports.map(portName), features: goal.features, expected: recordOf(goal) },
      signal,
    ),
    observeFloatingOptions(apis.neutron, candidate, goal, signal),
  ]);
  goal = holdPorts(candidate, tree, goal);
  const present = [...tree.members.values()].flat();
  const roster = rosterOf(backends, present, placingOf(goal));
  const { members, goal: placed } = holdMembers(candidate, tree, roster.members, goal);
  const [groups, earlier, lost] = await Promise.all([
    observeGroupSituation(context, members, backends, goal, signal),
    observePredecessorGroups(apis.neutron, candidate, tree, backends, goal.claimant, signal),
    observeLostCertificates(apis, tree, goal, signal),
    requireCertificate(apis, tree, goal, signal),
  ]);
  goal = holdGroup(candidate, tree, groups, members, placed);
  const update = planUpdate(
    {
      candidate,
      tree,
      members,
      group: planGroup(groups, members, backends, goal),
      earlier,
      lost,
      floating,
      subnets: groups.subnets,
    },
    goal,
  );
  return {
    update: combine(update, noting({ skipped: roster.skipped, warnings: goal.warnings })),
    isProxied: goal.held.has("proxy-protocol") ? goal.shape.ports.some(isProxied) : Boolean(goal.spec.proxy),
  };
}
