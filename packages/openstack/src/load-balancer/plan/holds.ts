import { canonicalIP, type Difference, judgeHolds, listSome } from "@mooring/core/driver";
import { INTERNAL, keyOf } from "../annotations.ts";
import { type DesiredBalancer, hasDesiredAddress, needsFloatingIP } from "../desired/balancer.ts";
import type { DesiredPort } from "../desired/ports.ts";
import { portName, portNameOf } from "../marks.ts";
import type { ObservedBalancer } from "../observe/listeners.ts";
import { type Candidate, isTakeover, knownAddressesOf } from "../ownership/candidate.ts";
import { poolOf } from "./pools.ts";
import { observedPort, PORT_SETTINGS, type PortSetting } from "./port-settings.ts";
import { changesToRules } from "./rules.ts";
import type { NetworkInput } from "./step.ts";

// Each function here takes what the Service asks for, and gives it back with what is held as the balancer has it.

function holding(desired: DesiredBalancer, differences: Difference[], candidate: Candidate): DesiredBalancer {
  const record = { isTakeover: isTakeover(candidate), recorded: candidate.heldEntries };
  const { settings, entries, warnings } = judgeHolds(differences, record, candidate.claimant);
  return {
    ...desired,
    held: new Set([...desired.held, ...settings]),
    heldEntries: [...desired.heldEntries, ...entries],
    warnings: [...desired.warnings, ...warnings],
  };
}

/** Keeps the floating IP that the balancer has, and adds none if clients know it by its own address. */
export function holdAddress(desired: DesiredBalancer, candidate: Candidate): DesiredBalancer {
  const { service, internal } = desired;
  const judged = holding(desired, addressDifferences(desired, candidate), candidate);
  return {
    ...judged,
    internal: judged.held.has("internal") ? !internal : internal,
    service: judged.held.has("address") ? { ...service, loadBalancerIP: undefined } : service,
  };
}

function addressDifferences(desired: DesiredBalancer, candidate: Candidate): Difference[] {
  const { service, config, internal } = desired;
  const { balancer, floatingIPs, isOwner, isAnnotated, ownTags } = candidate;
  const asked = [service.annotations[INTERNAL] ?? null, config.internal];
  const exposure = (effect: string) => ({ setting: "internal", asked, effect, source: INTERNAL });
  if (!isOwner) {
    const refusal = exposure("refuse it, since only a balancer's first Service can make it internal");
    return internal && ownTags.length > 0 ? [refusal] : [];
  }
  const attached = floatingIPs[0]?.floating_ip_address;
  const own = canonicalIP(balancer.vip_address ?? "");
  // One that replaces a balancer in ERROR has that one's holds before it has the address.
  const isSuccessor = !isTakeover(candidate) && !attached && !isAnnotated;
  const floatingIP = `the floating IP ${attached ?? "that clients know"}`;
  const differences: Difference[] = [];
  if ((attached || isSuccessor) && internal) differences.push(exposure(`take off ${floatingIP}`));
  if (!attached && needsFloatingIP(desired) && (isSuccessor || knownAddressesOf(service).includes(own)))
    differences.push(exposure(`publish a floating IP in place of ${own}`));
  const { loadBalancerIP } = service;
  if ((attached || isSuccessor) && loadBalancerIP && !hasDesiredAddress(floatingIPs, desired)) {
    const effect = `replace ${floatingIP} with ${loadBalancerIP}`;
    differences.push({ setting: "address", asked: loadBalancerIP, effect, source: "spec.loadBalancerIP" });
  }
  return differences;
}

/** Keeps the settings of the Service's listeners, pools and monitors, and the ports that it does not list. */
export function holdPorts(desired: DesiredBalancer, observed: ObservedBalancer): DesiredBalancer {
  // For a port that is between two listeners, the old one counts.
  const listeners = [...observed.own, ...observed.interrupted.map(({ former }) => former)];
  const served = listeners.flatMap((listener, index) => {
    const pool = poolOf(observed, listener);
    return pool ? observedPort(listener, pool, index) : [];
  });
  const servedNames = listeners.map(portNameOf);
  const unlistedNames = servedNames.filter((name) => !desired.ports.some((port) => portName(port) === name));
  // The Service says nothing about the ports that it does not list, except who may connect.
  const allowed_cidrs = desired.ports[0]?.listener.allowed_cidrs;
  const unlisted = served
    .filter((port) => unlistedNames.includes(portName(port)))
    .map((port) => ({ ...port, listener: { ...port.listener, ...(allowed_cidrs && { allowed_cidrs }) } }));

  function differenceIn(port: DesiredPort, setting: PortSetting) {
    const counterpart =
      served.find((other) => portName(other) === portName(port)) ??
      served.find((other) => setting.isProtocol && other.protocol === port.protocol);
    if (!counterpart) return undefined;
    const [from, to] = [setting.show(counterpart, desired), setting.show(port, desired)];
    return from && to && from !== to
      ? { counterpart, text: `of ${portName(port)} from ${from} to ${to}` }
      : undefined;
  }
  const existing = [...desired.ports, ...unlisted].filter((port) => servedNames.includes(portName(port)));
  const ofSettings = PORT_SETTINGS.flatMap((setting): Difference[] => {
    const { name, source } = setting;
    const changes = existing.flatMap((port) => differenceIn(port, setting)?.text ?? []);
    const effect = `change ${name} ${listSome(changes)}`;
    return changes.length > 0 ? [{ setting: name, asked: setting.asked(desired), effect, source }] : [];
  });
  const ofPorts = unlistedNames.map((name) => ({
    setting: name,
    asked: null,
    effect: `remove the port ${name}`,
    source: "spec.ports",
  }));

  const judged = holding(desired, [...ofSettings, ...ofPorts], observed);
  // As one of the Service's ports, a held one has members that follow the Nodes.
  const extra = unlisted.filter((port) => judged.held.has(portName(port)) && port.nodePort > 0);
  const ports = [...desired.ports, ...extra].map((port) =>
    PORT_SETTINGS.filter(({ name }) => judged.held.has(name)).reduce((kept, setting) => {
      const difference = differenceIn(port, setting);
      return difference ? setting.keep(kept, difference.counterpart, desired) : kept;
    }, port),
  );
  return { ...judged, ports };
}

/** What is held on a balancer in ERROR is held on its successor too. */
export const holdAsBroken = (desired: DesiredBalancer, broken: ObservedBalancer) =>
  holdPorts(holdAddress(desired, broken), broken);

/** Leaves each member where it is. New members go where the Service says, so this hold ends with the old Nodes. */
export function holdMembers(desired: DesiredBalancer, observed: ObservedBalancer): DesiredBalancer {
  const subnetIDs = new Map(
    observed.members.map(({ address, subnet_id }) => [canonicalIP(address), subnet_id]),
  );
  const staying = desired.members.map((member) => {
    const place =
      [member, member.atFirstAddress].find((each) => each && subnetIDs.has(each.address)) ?? member;
    return { ...place, subnetID: place.subnetID && (subnetIDs.get(place.address) ?? place.subnetID) };
  });
  const misplaced = desired.members.filter(
    ({ address, subnetID }, index) =>
      address !== staying[index]?.address || subnetID !== staying[index]?.subnetID,
  );
  if (!misplaced[0]) return desired;
  const difference = {
    setting: "member-subnet",
    asked: desired.memberSubnetID ?? null,
    effect: `move the members ${listSome(misplaced.map(({ name }) => name))} to the subnet ${misplaced[0].subnetID}`,
    source: keyOf("member-subnet-id"),
  };
  const judged = holding(desired, [difference], observed);
  return judged.held.has(difference.setting) ? { ...judged, members: staying } : judged;
}

/** Keeps a security group that cloud.conf does not ask for, and lets in exactly the clients that it lets in. */
export function holdGroup(
  desired: DesiredBalancer,
  observed: ObservedBalancer,
  { groups, subnets }: Pick<NetworkInput, "groups" | "subnets">,
): DesiredBalancer {
  const [group] = groups.groups;
  if (!group) return desired;
  const { service, config } = desired;
  const removal = {
    setting: "security-group",
    asked: null,
    effect: `delete the security group ${group.name}`,
    source: "manage-security-groups in cloud.conf",
  };
  const judged = holding(desired, config.manageSecurityGroups ? [] : [removal], observed);
  if (!config.manageSecurityGroups && !judged.held.has(removal.setting)) return judged;
  const nodePorts = observed.members.map(({ protocol_port }) => protocol_port);
  const ofRules = changesToRules(desired, group, subnets, nodePorts).map(({ action, rule }) => ({
    setting: rule,
    asked: service.sourceRanges.map(({ cidr }) => cidr),
    effect: `${action} the rule "${rule}" of its security group`,
    source: "spec.loadBalancerSourceRanges",
  }));
  return {
    ...holding(judged, ofRules, observed),
    config: { ...config, manageSecurityGroups: true },
  };
}
