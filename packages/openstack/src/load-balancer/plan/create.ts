import { count, familyOf, invalidService, postpone } from "@mooring/core/driver";
import { octaviaWrites } from "../../api/octavia.ts";
import { type DesiredBalancer, membersRecordOf, needsFloatingIP } from "../desired/balancer.ts";
import type { Placement } from "../desired/placement.ts";
import { descriptions, goName, markTag, membersTag, note, portName, withMark } from "../marks.ts";
import type { Subnets } from "../observe/cloud.ts";
import type { ObservedFloatingIPs } from "../observe/floating-ips.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { planFloatingIP, planSpareRelease } from "./floating-ips.ts";
import { listenerBody } from "./listeners.ts";
import { memberBody } from "./members.ts";
import { monitorBody, poolBody } from "./pools.ts";
import { planGroup } from "./security-groups.ts";
import { change, combine, type OpenStackPlan, type OpenStackStep, type PlanInput } from "./step.ts";

/** What was observed for a balancer that is yet to be made. */
interface Surroundings {
  readonly placement: Placement;
  readonly floatingIPs: ObservedFloatingIPs | undefined;
  readonly groups: ObservedGroups;
  readonly subnets: Subnets;
  /** The balancer in ERROR that it replaces. */
  readonly broken: Candidate | undefined;
}

/** Checks all that the balancer will need before anything is made. */
export function planCreate(input: PlanInput, surroundings: Surroundings): OpenStackPlan {
  const { placement, groups, subnets } = surroundings;
  const { desired } = input;
  const floatingIPs = floatingIPsAfterRemoval(surroundings);
  refuseExposedPort(desired, floatingIPs);
  const group = planGroup(input, groups, subnets);
  refuseAddressOfOtherFamily(desired);
  return combine(
    planSpareRelease(input, floatingIPs),
    { steps: [creationStep(input, placement)], later: [] },
    group.first,
    postpone(combine(group.last, planFloatingIP(input, undefined, floatingIPs))),
    { skipped: desired.skipped, warnings: desired.warnings },
  );
}

/** The broken balancer's address comes free when it goes. */
function floatingIPsAfterRemoval({ floatingIPs, broken }: Surroundings): ObservedFloatingIPs | undefined {
  if (!floatingIPs || !broken) return floatingIPs;
  const existing = floatingIPs.existing.map((item) =>
    item.port_id === broken.balancer.vip_port_id ? { ...item, port_id: null } : item,
  );
  return { ...floatingIPs, existing };
}

function refuseExposedPort(
  { service, internal, vip }: DesiredBalancer,
  floatingIPs: ObservedFloatingIPs | undefined,
) {
  const exposing = floatingIPs?.existing.find(({ port_id }) => port_id && port_id === vip.portID);
  if (!internal || !exposing) return;
  throw invalidService(
    service,
    `is internal, but its port has the floating IP ${exposing.floating_ip_address}`,
    "Detach that address, or name another port in port-id.",
  );
}

function refuseAddressOfOtherFamily({ service, family }: DesiredBalancer): void {
  if (!service.loadBalancerIP || familyOf(service.loadBalancerIP) === family) return;
  throw invalidService(
    service,
    `has the loadBalancerIP ${service.loadBalancerIP}, but its balancer's address is ${family}`,
    `Name an ${family} address, or none.`,
  );
}

/** One request makes the balancer with its marks and, unless the provider cannot, with all that is below it. */
function creationStep(input: PlanInput, placement: Placement): OpenStackStep {
  const { request, desired } = input;
  const { service, config, ports, members } = desired;
  const name = goName(request);
  const description = descriptions.balancer(request);
  const marks = [markTag(request), ...desired.heldEntries.map((entry) => note("held", service.uid, entry))];
  const fields = {
    name,
    ...(desired.features.tags
      ? { description, tags: [name, ...marks, membersTag(service, membersRecordOf(desired))] }
      : { description: withMark(description, marks.join(" ")) }),
    provider: config.provider,
    flavor_id: desired.flavorID,
    availability_zone: desired.availabilityZone,
    ...placement.fields,
    vip_address: needsFloatingIP(desired) || desired.vip.portID ? undefined : service.loadBalancerIP,
  };
  const listeners = ports.map((port) => ({
    ...listenerBody(port, input),
    default_pool: {
      ...poolBody(port, input),
      members: members.map((member) => memberBody(member, port)),
      healthmonitor: monitorBody(port, input),
    },
  }));
  // Each time Octavia refuses a child of a new balancer, it leaves a port behind. Added one by one, they leave none.
  const bodies = config.serialAPICalls ? [fields] : [{ ...fields, listeners }, fields];
  const summary = `ports ${ports.map(portName).join(", ")}, ${count(members.length, "member")}`;
  return {
    kind: "create-balancer",
    writes: bodies.map((body) => octaviaWrites.balancer.create(body)),
    change: change("create", "load-balancer", name, summary),
  };
}
