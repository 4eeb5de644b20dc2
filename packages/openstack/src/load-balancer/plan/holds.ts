import { canonicalIP, type Difference, judgeHolds, listSome } from "@mooring/core/driver";
import { INTERNAL, keyOf } from "../annotations.ts";
import { annotatedIDOf, type Claim, knownAddressesOf } from "../claim.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { hasRightFloatingIP, wantsFloatingIP } from "./floating-ip.ts";
import { changesToRules } from "./group-rules.ts";
import { portName, slotOf } from "./members.ts";
import { PORT_SETTINGS, type PortSetting, presentPort } from "./port-settings.ts";
import type { GroupSituation } from "./security-group.ts";
import { listenersInEffect } from "./trial.ts";
import type { WantedMember } from "./wanted-members.ts";

// Each function here takes the goal that the Service sets, and gives one that leaves what is held as it is.

const isTakeover = ({ ownership }: Claim) => ownership !== "ours";

export const mayHold = (claim: Claim) => isTakeover(claim) || claim.heldEntries.length > 0;

function holding(differences: readonly Difference[], claim: Claim, goal: Goal): Goal {
  const record = { isTakeover: isTakeover(claim), recorded: claim.heldEntries };
  const { settings, entries, warnings } = judgeHolds(differences, record, goal.claimant);
  return {
    ...goal,
    held: new Set([...goal.held, ...settings]),
    heldEntries: [...goal.heldEntries, ...entries],
    warnings: [...goal.warnings, ...warnings],
  };
}

/** Keeps the floating IP that the balancer has, and adds none if clients know it by its own address. */
export function holdAddress(candidate: Candidate, goal: Goal): Goal {
  const { spec } = goal;
  const { service, config, internal } = spec;
  const attached = candidate.floatingIPs[0]?.floating_ip_address;
  const own = canonicalIP(candidate.balancer.vip_address ?? "");
  const exposure = { setting: "internal", asked: [service.annotations[INTERNAL] ?? null, config.internal] };
  const differences: Difference[] = [];
  // One that replaces a balancer in ERROR has that one's holds before it has the address.
  const isSuccessor = !isTakeover(candidate) && !attached && candidate.balancer.id !== annotatedIDOf(service);
  const floatingIP = `the floating IP ${attached ?? "that clients know"}`;
  if ((attached || isSuccessor) && internal)
    differences.push({ ...exposure, effect: `take off ${floatingIP}`, source: INTERNAL });
  if (!attached && wantsFloatingIP(goal) && (isSuccessor || knownAddressesOf(service).includes(own)))
    differences.push({ ...exposure, effect: `publish a floating IP in place of ${own}`, source: INTERNAL });
  if ((attached || isSuccessor) && service.loadBalancerIP && !hasRightFloatingIP(candidate, goal)) {
    const effect = `replace ${floatingIP} with ${service.loadBalancerIP}`;
    differences.push({
      setting: "address",
      asked: service.loadBalancerIP,
      effect,
      source: "spec.loadBalancerIP",
    });
  }
  const effect = "refuse it, since only a balancer's first Service can make it internal";
  const ofSharer =
    internal && candidate.ownTags.length > 0 ? [{ ...exposure, effect, source: INTERNAL }] : [];
  const judged = holding(candidate.isOwner ? differences : ofSharer, candidate, goal);
  return {
    ...judged,
    spec: {
      ...spec,
      internal: judged.held.has("internal") ? !internal : internal,
      service: judged.held.has("address") ? { ...service, loadBalancerIP: undefined } : service,
    },
  };
}

/** Keeps the settings of the Service's listeners, pools and monitors, and the ports that it does not list. */
export function holdPorts(claim: Claim, tree: Tree, goal: Goal): Goal {
  const { spec, shape } = goal;
  const listeners = listenersInEffect(tree);
  const present = listeners.flatMap((listener, index) => presentPort(tree, listener, index) ?? []);
  const counterpartOf = (port: PortShape, { isProtocol }: PortSetting) =>
    present.find((other) => portName(other) === portName(port)) ??
    present.find((other) => isProtocol && other.protocol === port.protocol);
  function differenceIn(port: PortShape, setting: PortSetting) {
    const actual = counterpartOf(port, setting);
    const [from, to] = [actual && setting.show(actual, spec), setting.show(port, spec)];
    return actual && from && to && from !== to ? { actual, text: `from ${from} to ${to}` } : undefined;
  }
  // The Service says nothing about the ports that it does not list, except who may connect.
  const allowed_cidrs = shape.ports[0]?.listener.allowed_cidrs;
  const others = present
    .filter((port) => !shape.ports.some((other) => portName(other) === portName(port)))
    .map((port) => ({ ...port, listener: { ...port.listener, ...(allowed_cidrs && { allowed_cidrs }) } }));
  const ofSettings = PORT_SETTINGS.flatMap((setting): Difference[] => {
    const changes = [...shape.ports, ...others]
      .filter((port) => listeners.some((listener) => slotOf(listener) === portName(port)))
      .flatMap((port) => {
        const difference = differenceIn(port, setting);
        return difference ? [`of ${portName(port)} ${difference.text}`] : [];
      });
    const effect = `change ${setting.name} ${listSome(changes)}`;
    const { name, source } = setting;
    return changes.length > 0 ? [{ setting: name, asked: setting.asked(spec), effect, source }] : [];
  });
  const unlisted = listeners
    .map(slotOf)
    .filter((slot) => !shape.ports.some((port) => portName(port) === slot));
  const ofPorts = unlisted.map((slot) => ({
    setting: slot,
    asked: null,
    effect: `remove the port ${slot}`,
    source: "spec.ports",
  }));

  const judged = holding([...ofSettings, ...ofPorts], claim, goal);
  // As one of the Service's ports, a held one has members that follow the Nodes.
  const extra = others.filter((port) => judged.held.has(portName(port)) && port.nodePort > 0);
  const ports = [...shape.ports, ...extra].map((port) =>
    PORT_SETTINGS.filter(({ name }) => judged.held.has(name)).reduce((kept, setting) => {
      const difference = differenceIn(port, setting);
      return difference ? setting.keep(kept, difference.actual, spec) : kept;
    }, port),
  );
  return { ...judged, shape: { ...shape, ports } };
}

/** Leaves each member in its subnet. New members go where the Service says, so this hold ends with the old Nodes. */
export function holdMembers(claim: Claim, tree: Tree, members: readonly WantedMember[], goal: Goal) {
  const present = [...tree.members.values()].flat();
  const subnetIDs = new Map(present.map(({ address, subnet_id }) => [canonicalIP(address), subnet_id]));
  const staying = members.map((member) => ({
    ...member,
    subnetID: member.subnetID && (subnetIDs.get(member.address) ?? member.subnetID),
  }));
  const misplaced = members.filter(({ subnetID }, index) => subnetID !== staying[index]?.subnetID);
  const difference = {
    setting: "member-subnet",
    asked: goal.spec.memberSubnetID ?? null,
    effect: `move the members ${listSome(misplaced.map(({ name }) => name))} to the subnet ${misplaced[0]?.subnetID}`,
    source: keyOf("member-subnet-id"),
  };
  const judged = holding(misplaced.length > 0 ? [difference] : [], claim, goal);
  return { goal: judged, members: judged.held.has(difference.setting) ? staying : members };
}

/** Keeps a security group that cloud.conf does not ask for, and lets in exactly the clients that it lets in. */
export function holdGroup(
  claim: Claim,
  tree: Tree,
  { groups: [group], subnets }: GroupSituation,
  members: readonly WantedMember[],
  goal: Goal,
): Goal {
  if (!group) return goal;
  const { spec } = goal;
  const removal = {
    setting: "security-group",
    asked: null,
    effect: `delete the security group ${group.name}`,
    source: "manage-security-groups in cloud.conf",
  };
  const judged = holding(spec.config.manageSecurityGroups ? [] : [removal], claim, goal);
  if (!spec.config.manageSecurityGroups && !judged.held.has(removal.setting)) return judged;
  const served = [...tree.members.values()].flat().map(({ protocol_port }) => protocol_port);
  const ofRules = changesToRules(group, members, subnets, served, judged).map(({ action, rule }) => ({
    setting: rule,
    asked: spec.service.sourceRanges.map(({ cidr }) => cidr),
    effect: `${action} the rule "${rule}" of its security group`,
    source: "spec.loadBalancerSourceRanges",
  }));
  const config = { ...spec.config, manageSecurityGroups: true };
  return { ...holding(ofRules, claim, judged), spec: { ...spec, config } };
}
