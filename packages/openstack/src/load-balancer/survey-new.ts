import { type Backends, invalidService } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Context } from "./context.ts";
import type { Features } from "./features.ts";
import type { Candidate } from "./find.ts";
import { goalOf, type Order, placingOf } from "./goal.ts";
import { requireCertificate } from "./observe/certificate.ts";
import { observeFloatingOptions } from "./observe/floating-ips.ts";
import { observeGroupSituation } from "./observe/groups.ts";
import type { Tree } from "./observe/tree.ts";
import { planCreation } from "./plan/create.ts";
import { planFloatingIP, planSpareRelease } from "./plan/floating-ip.ts";
import { holdAddress, holdGroup, holdPorts } from "./plan/holds.ts";
import { choosePlacement } from "./plan/placement.ts";
import { planGroup } from "./plan/security-group.ts";
import { combine, noting, type Part, postponed } from "./plan/step.ts";
import { rosterOf } from "./plan/wanted-members.ts";

/** Plans a balancer that does not exist yet, and checks all that it will need before anything is made. */
export async function surveyNew(
  context: Context,
  order: Order,
  backends: Backends<OpenStackServer>,
  features: Features,
  signal: Signal,
  predecessor?: { candidate: Candidate; tree: Tree },
): Promise<Part> {
  const { apis, subnets } = context;
  const { spec, service } = order;
  const draft = rosterOf(backends, [], placingOf(goalOf(order, features, service.families)));
  const nodeSubnetID = draft.members.find(({ subnetID }) => subnetID)?.subnetID;
  const subnetID = spec.vip.subnetID ?? nodeSubnetID;
  const named = subnetID ? [subnetID] : [];
  // An IPv6 subnet is searched for, so no ID tells whether the cached list lacks it.
  const known = await subnets(service.families.includes("IPv6") ? "fresh" : named, signal);
  const placement = choosePlacement(spec, nodeSubnetID, known, features);

  let goal = goalOf(order, features, placement.families);
  if (predecessor)
    goal = holdPorts(predecessor.candidate, predecessor.tree, holdAddress(predecessor.candidate, goal));
  const present = [...(predecessor?.tree.members.values() ?? [])].flat();
  const { members, skipped } = rosterOf(backends, present, placingOf(goal));
  const [groups, observed] = await Promise.all([
    observeGroupSituation(context, members, backends, goal, signal),
    observeFloatingOptions(apis.neutron, undefined, goal, signal),
    requireCertificate(apis, undefined, goal, signal),
  ]);
  if (predecessor) goal = holdGroup(predecessor.candidate, predecessor.tree, groups, members, goal);
  // The predecessor's address comes free when it goes.
  const floating = observed && {
    ...observed,
    existing: observed.existing.map((item) =>
      predecessor && item.port_id === predecessor.candidate.balancer.vip_port_id
        ? { ...item, port_id: null }
        : item,
    ),
  };
  const exposing = floating?.existing.find(
    ({ port_id }) => goal.spec.internal && port_id && port_id === spec.vip.portID,
  );
  if (exposing) {
    throw invalidService(
      service,
      `is internal, but its port has the floating IP ${exposing.floating_ip_address}`,
      "Detach that address, or name another port in port-id.",
    );
  }
  const group = planGroup(groups, members, backends, goal);
  return combine(
    planSpareRelease(floating, goal),
    planCreation(placement, members, goal),
    group.opening,
    postponed(combine(group.closing, planFloatingIP(undefined, floating, goal))),
    noting({ skipped, warnings: goal.warnings }),
  );
}
