import type { Skipped } from "@mooring/core";
import {
  type Backend,
  type Backends,
  canonicalIP,
  cidrContains,
  count,
  familyOf,
  listSome,
  type NodeFacts,
} from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireTarget } from "../../api/balancers.ts";
import { type HetznerServer, publicIPv6Of } from "../../instances/server.ts";
import { hetznerID } from "../../provider-id.ts";
import { entries, type Path } from "../ledger.ts";
import type { BackendsGoal } from "./step.ts";

export interface WantedTarget {
  readonly node: string;
  readonly target: WireTarget;
  /** The same Node on the other path, while the balancer has targets there. */
  readonly other?: WireTarget | undefined;
}

/** What the balancer can reach, once its network and interface are as planned. */
export interface Reach {
  readonly networkZone: string;
  /** The preferred one first. */
  readonly paths: readonly Path[];
  readonly network: number | undefined;
  readonly isPublic: boolean;
}

export const keyOf = ({ server, ip }: WireTarget) =>
  server ? `server ${server.id}` : canonicalIP(ip?.ip ?? "");

export const ipEntriesOf = (targets: readonly WireTarget[]) =>
  targets.flatMap(({ ip }) => (ip ? [entries.ipTarget(canonicalIP(ip.ip))] : []));

/** A label selector counts once for each server that it selects. */
export const countTargets = ({ targets }: WireBalancer) =>
  targets.reduce((sum, target) => sum + (target.targets?.length ?? 1), 0);

/** Whether a target has this status on any port. */
export const hasHealth = (
  { health_status }: Pick<WireTarget, "health_status">,
  wanted: "healthy" | "unhealthy",
) => health_status?.some(({ status }) => status === wanted) === true;

/** Whether a target leads to this Node, at whichever of its addresses. */
export function leadsTo(target: WireTarget, { node, server }: Backend<HetznerServer>): boolean {
  if (server.kind === "cloud") return target.server?.id === server.id;
  const ip = target.ip && keyOf(target);
  return Boolean(
    ip &&
      (ip === server.publicIPv4 || node.ips.includes(ip) || cidrContains(server.publicIPv6Range ?? "", ip)),
  );
}

export const isTargetOf = ({ targets }: WireBalancer, backend: Backend<HetznerServer>) =>
  targets.some((target) => leadsTo(target, backend));

/** The target for each Node that can have one. Others are skipped here, so that they cannot fail a create. */
export function wantedTargets(backends: Backends<HetznerServer>, goal: BackendsGoal, reach: Reach) {
  const wanted: WantedTarget[] = [];
  const kept: Backends<HetznerServer>["kept"][number][] = [];
  const unreachable: Skipped[] = [];
  for (const backend of backends.found) {
    const { node, server } = backend;
    const outcomes = reach.paths.map((path) => targetFor(backend, path, reach, goal));
    const [target, other] = outcomes.filter((outcome) => typeof outcome !== "string");
    if (target) wanted.push({ node: node.name, target, other });
    else kept.push({ node, id: server.instance.id, suspects: [server] });
    const [reason] = outcomes;
    if (typeof reason === "string") unreachable.push(cannotReach(node, reason, target && reach.paths[0]));
  }
  // Without Robot's credentials, a dedicated server can still be reached at its vSwitch address.
  const usesVSwitch = goal.robotEnabled && reach.paths[0] === "private" && reach.network !== undefined;
  for (const item of backends.kept) {
    const ip = usesVSwitch && item.id === undefined && isDedicated(item.node) && vSwitchAddress(item.node);
    if (ip) wanted.push({ node: item.node.name, target: { type: "ip", ip: { ip } } });
    else kept.push(item);
  }
  const served = new Set(wanted.map(({ node }) => node));
  return {
    wanted,
    kept,
    skipped: [...backends.skipped.filter(({ node }) => !served.has(node ?? "")), ...unreachable],
  };
}

export const isDedicated = (node: NodeFacts) => {
  const parsed = hetznerID.safeParse(node.providerID);
  return parsed.ok && parsed.value.kind === "robot";
};

const vSwitchAddress = (node: NodeFacts) => node.internalIPs.find((ip) => familyOf(ip) === "IPv4");

/** A string says why there is none. */
function targetFor(
  { node, server }: Backend<HetznerServer>,
  path: Path,
  { networkZone, network, isPublic }: Reach,
  { networkID, request: { service } }: BackendsGoal,
): WireTarget | string {
  if ((server.networkZone ?? networkZone) !== networkZone)
    return `its server is in ${server.networkZone}, and the balancer in ${networkZone}`;
  if (path === "private" && network === undefined) return "the balancer is not attached to a network";
  if (path === "public" && !isPublic) return "the balancer has no public interface";
  // Node ports are open only in the Service's own families.
  const ipv4 = service.families.includes("IPv4") ? server.publicIPv4 : undefined;
  const publicIP = ipv4 ?? (service.families.includes("IPv6") ? publicIPv6Of(server, node) : undefined);
  const lacksAddress = `its server has no public ${service.families.join(" or ")} address`;
  if (server.kind === "robot") {
    const ip = (path === "private" ? vSwitchAddress(node) : undefined) ?? publicIP;
    return ip ? { type: "ip", ip: { ip } } : lacksAddress;
  }
  const { id } = server;
  if (path === "public") {
    if (!publicIP) return lacksAddress;
    return { type: "server", server: ipv4 ? { id } : { id, ip: publicIP }, use_private_ip: false };
  }
  // A server's private addresses are known only for the configured network. In another, the cloud decides.
  if (network === networkID && server.privateIPs.length === 0)
    return "its server is not attached to the private network";
  return { type: "server", server: { id }, use_private_ip: true };
}

/** With `path`, the Node is a target all the same, on the other one. */
function cannotReach(node: NodeFacts, reason: string, path: Path | undefined): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${node.name} cannot be a ${path ? `${path} ` : ""}target: ${reason}.`,
    hint: "Attach it to the network and set the use-private-ip annotation, or leave it out with the node-selector annotation.",
    node: node.name,
    retryable: false,
  };
}

export const readyNamesOf = ({ found, kept }: Backends<HetznerServer>): ReadonlySet<string> =>
  new Set([...found, ...kept].flatMap(({ node }) => (node.ready ? node.name : [])));

/** A full balancer trades one Node for another only if its target is dead, and the other is Ready. */
export function byClaimToRoom<T extends WantedTarget & { readonly current?: WireTarget | undefined }>(
  wanted: readonly T[],
  ready: ReadonlySet<string>,
): T[] {
  function rankOf({ node, current }: T): number {
    if (!current) return ready.has(node) ? 1 : 3;
    return ready.has(node) || hasHealth(current, "healthy") ? 0 : 2;
  }
  return wanted.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** Fills the room in the order given, and reports the rest. */
export function fitTargets<T extends WantedTarget>(
  wanted: readonly T[],
  room: number,
  type: WireBalancerType,
) {
  const left = wanted.slice(Math.max(0, room)).map(({ node }) => node);
  const warning = {
    code: "target-limit",
    message: `A balancer of type ${type.name} holds ${count(type.max_targets, "target")}, so these Nodes are left out: ${listSome(left)}.`,
    hint: "Set a larger type with the type annotation, or choose the Nodes with the node-selector annotation.",
  };
  return { fitting: wanted.slice(0, Math.max(0, room)), warnings: left.length > 0 ? [warning] : [] };
}
