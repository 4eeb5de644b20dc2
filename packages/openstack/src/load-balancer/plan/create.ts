import { count, familyOf, invalidService, postpone, unsupportedService } from "@mooring/core/driver";
import { octaviaWrites } from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import {
  type DesiredBalancer,
  membersRecordOf,
  needsFloatingIP,
  type Placement,
} from "../desired/balancer.ts";
import { membersFor } from "../desired/families.ts";
import type { DesiredPort } from "../desired/ports.ts";
import { descriptions, goName, markTag, membersTag, note, portName, withMark } from "../marks.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { planFloatingIP, planSpareRelease } from "./floating-ips.ts";
import { listenerBody } from "./listeners.ts";
import { memberBody } from "./members.ts";
import { monitorBody, poolBody } from "./pools.ts";
import { planGroup } from "./security-groups.ts";
import {
  change,
  combine,
  type GroupInput,
  type NetworkInput,
  type OpenStackPlan,
  type OpenStackStep,
  type PlanInput,
  withFields,
} from "./step.ts";

interface CreateInput extends NetworkInput {
  /** Octavia is sure to accept every part, so they can all be sent with the balancer. */
  readonly isWhole: boolean;
}

/**
 * When Octavia refuses a part of a new balancer, it leaves the balancer's port behind, with nothing to show whose it
 * was. So parts are added one by one wherever only Octavia knows whether it will take them: on a provider other than
 * amphora, with a certificate, and with a UDP or SCTP monitor, whose timing the operator limits. That leaves the quota.
 * No risk at all is taken with an address that the Service names, since the lost port would keep it.
 */
export function mayBeCreatedWhole(desired: DesiredBalancer): boolean {
  const { config, features, ports } = desired;
  const isDoubtful = ({ listener, monitor, protocol }: DesiredPort) =>
    listener.default_tls_container_ref || (monitor && protocol !== "TCP");
  return features.amphora && !config.serialAPICalls && !ports.some(isDoubtful) && !namedAddressOf(desired);
}

/** The address that the Service asks for on the port that Octavia makes. */
const namedAddressOf = (desired: DesiredBalancer) =>
  needsFloatingIP(desired) || desired.vip.portID ? undefined : desired.service.loadBalancerIP;

/** Checks all that the balancer will need before anything is made. */
export function planCreate(before: CreateInput, placement: Placement, broken?: Candidate): OpenStackPlan {
  const input = broken ? afterRemovalOf(broken, before) : before;
  const { skipped, warnings } = input.desired;
  refusePortOnOVN(input.desired);
  refuseExposedPort(input);
  const group = planGroup(input);
  refuseAddressOfOtherFamily(input.desired);
  return combine(
    planSpareRelease(input),
    creationStep(input, placement, before.isWhole),
    group.first,
    postpone(combine(group.last, planFloatingIP(input))),
    { skipped, warnings },
  );
}

/** The group needs nothing of the balancer, so it is filled and put on the Nodes' ports while Octavia builds. */
export const planDuringBuild = (input: GroupInput): OpenStackPlan =>
  withFields(combine(planGroup(input).first), { meanwhile: true });

/** The broken balancer's address comes free when it goes. */
function afterRemovalOf({ balancer }: Candidate, input: NetworkInput): NetworkInput {
  const existing = input.floatingIPs?.existing.map((item) =>
    item.port_id === balancer.vip_port_id ? { ...item, port_id: null } : item,
  );
  return { ...input, floatingIPs: existing && { ...input.floatingIPs, existing } };
}

/** The provider always makes a port of its own, and then finds that port's address taken. */
function refusePortOnOVN({ service, features, vip }: DesiredBalancer): void {
  if (!features.ovn || !vip.portID) return;
  throw unsupportedService(
    service,
    `has ${keyOf("port-id")}, but the OVN provider cannot use an existing port`,
    "Remove it, and name the address in loadBalancerIP. For an internal address, delete the port that has it first.",
  );
}

function refuseExposedPort({ desired: { service, internal, vip }, floatingIPs }: NetworkInput): void {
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

/** One request makes the balancer with its marks and, if it `isWhole`, with all that is below it. */
function creationStep(input: PlanInput, placement: Placement, isWhole: boolean): OpenStackStep {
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
    vip_address: namedAddressOf(desired),
  };
  const listeners = ports.map((port) => ({
    ...listenerBody(port, input),
    default_pool: {
      ...poolBody(port, input),
      members: membersFor(desired, port).map((member) => memberBody(member, port)),
      healthmonitor: monitorBody(port, input),
    },
  }));
  const summary = `ports ${ports.map(portName).join(", ")}, ${count(members.length, "member")}`;
  return {
    kind: "create-balancer",
    whole: isWhole ? octaviaWrites.balancer.create({ ...fields, listeners }) : undefined,
    bare: octaviaWrites.balancer.create(fields),
    change: change("create", "load-balancer", name, summary),
  };
}
