import type { Notice } from "@mooring/core";
import { type Claimant, type EnsureRequest, type IPFamily, ignoredSetting } from "@mooring/core/driver";
import type { OpenStackServer } from "../instances/server.ts";
import type { Features } from "./features.ts";
import { type MembersRecord, membersTag } from "./marks.ts";
import type { RefusalLog } from "./refusals.ts";
import { type Shape, shapeOf } from "./shape.ts";
import type { BalancerSpec } from "./spec.ts";

/** What every planner is given. */
export interface Goal {
  readonly claimant: Claimant;
  readonly spec: BalancerSpec;
  readonly shape: Shape;
  readonly features: Features;
  /** The family of the balancer's main address, and so of its members. */
  readonly family: IPFamily;
  readonly refusals: RefusalLog;
  /** The settings that stay as they were at a takeover, and the entries that record them. */
  readonly held: ReadonlySet<string>;
  readonly heldEntries: readonly string[];
  readonly warnings: readonly Notice[];
}

/** One `ensure` or `plan`, with its Service parsed. */
export interface Order extends EnsureRequest<OpenStackServer> {
  readonly spec: BalancerSpec;
  readonly refusals: RefusalLog;
}

/** `families` are those of the balancer's addresses, the main one first. */
export function goalOf(order: Order, features: Features, families: readonly [IPFamily, ...IPFamily[]]): Goal {
  const { spec, refusals } = order;
  const shape = shapeOf(spec, features, families);
  const warnings = [...spec.warnings, ...shape.warnings, ...singleStackWarnings(spec, families)];
  return {
    claimant: order,
    spec,
    shape,
    features,
    family: families[0],
    refusals,
    held: new Set(),
    heldEntries: [],
    warnings,
  };
}

function singleStackWarnings({ service }: BalancerSpec, families: readonly IPFamily[]) {
  const missing = service.families.find((family) => !families.includes(family));
  const hint =
    "A second address needs Octavia 2.26 and a subnet of that family on the balancer's network, and is given only at creation.";
  return missing
    ? [ignoredSetting(service, `has the family ${missing}, but its balancer has no such address`, hint)]
    : [];
}

export const placingOf = ({ family, spec }: Goal) => ({ family, subnetID: spec.memberSubnetID });

export const recordOf = ({ spec, shape }: Goal): MembersRecord => ({
  subnetID: spec.memberSubnetID,
  monitorPort: shape.ports.find(({ monitorPort }) => monitorPort)?.monitorPort,
});

export const membersTagOf = (goal: Goal) => membersTag(goal.spec.service, recordOf(goal));
