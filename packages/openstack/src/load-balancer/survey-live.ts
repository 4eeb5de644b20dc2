import type { Backends } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Context } from "./context.ts";
import type { Candidate } from "./find.ts";
import { type Goal, placingOf, recordOf } from "./goal.ts";
import { requireCertificate } from "./observe/certificate.ts";
import { observeFloatingOptions } from "./observe/floating-ips.ts";
import { observeGroupSituation } from "./observe/groups.ts";
import { observeTree } from "./observe/tree.ts";
import { portName } from "./plan/members.ts";
import { planGroup } from "./plan/security-group.ts";
import { combine, noting, type Part } from "./plan/step.ts";
import { planUpdate } from "./plan/update.ts";
import { rosterOf, type WantedMember } from "./plan/wanted-members.ts";

/** Reads the parts of a balancer that takes changes, and plans them. */
export async function surveyLive(
  context: Context,
  candidate: Candidate,
  backends: Backends<OpenStackServer>,
  goal: Goal,
  signal: Signal,
): Promise<{ update: Part; members: readonly WantedMember[] }> {
  const { apis, lastMembers } = context;
  const { uid } = goal.spec.service;
  const [tree, floating] = await Promise.all([
    observeTree(
      apis,
      candidate,
      { slots: goal.shape.ports.map(portName), features: goal.features, expected: recordOf(goal) },
      signal,
    ),
    observeFloatingOptions(apis.neutron, candidate, goal, signal),
  ]);
  const present = [...tree.members.values(), lastMembers.get(uid) ?? []].flat();
  const { members, skipped } = rosterOf(backends, present, placingOf(goal));
  const [groups] = await Promise.all([
    observeGroupSituation(context, members, backends, goal, signal),
    requireCertificate(apis, tree, goal, signal),
  ]);
  const group = planGroup(groups, members, backends, goal);
  const update = planUpdate({ candidate, tree, members, group, floating, subnets: groups.subnets }, goal);
  if (update.steps.length === 0) lastMembers.delete(uid);
  return { update: combine(update, noting({ skipped, warnings: goal.warnings })), members };
}
