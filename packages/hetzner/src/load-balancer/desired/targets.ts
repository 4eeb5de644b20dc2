import type { Skipped } from "@mooring/core";
import {
  type Backend,
  type Backends,
  canonicalIP,
  cidrContains,
  familyOf,
  type KeptNode,
  type NodeFacts,
  type ServiceFacts,
} from "@mooring/core/driver";
import type { WireBalancer, WireTarget } from "../../api/balancers.ts";
import { type HetznerServer, publicIPv6Of } from "../../instances/server.ts";
import { hetznerID } from "../../provider-id.ts";
import { entries, type Ledger, type Path } from "../marks.ts";

export type HetznerBackends = Backends<HetznerServer>;

export interface DesiredTarget {
  readonly node: NodeFacts;
  readonly target: WireTarget;
  /** The same Node on the other path, while the balancer has targets there. */
  readonly other?: WireTarget | undefined;
}

/** What the balancer can reach, once its network and interface are as planned. */
interface Reach {
  readonly networkZone: string;
  /** The preferred one first. */
  readonly paths: readonly Path[];
  readonly network: number | undefined;
  readonly isPublic: boolean;
}

/** What decides how a Node can be reached, whichever balancer it is for. */
export interface TargetContext {
  readonly request: { readonly service: ServiceFacts };
  /** The cluster's network. */
  readonly networkID: number | undefined;
  readonly robotEnabled: boolean;
}

/** The target for each Node that can have one. Others are skipped here, so that they cannot fail a create. */
export function desiredTargets(backends: HetznerBackends, reach: Reach, context: TargetContext) {
  const targets: DesiredTarget[] = [];
  const kept: KeptNode<HetznerServer>[] = [];
  const unreachable: Skipped[] = [];
  for (const backend of backends.found) {
    const { node, server } = backend;
    const outcomes = reach.paths.map((path) => targetFor(backend, path, reach, context));
    const [target, other] = outcomes.filter((outcome) => typeof outcome !== "string");
    if (target) targets.push({ node, target, other });
    else kept.push({ node, id: server.instance.id, suspects: [server] });
    const [reason] = outcomes;
    if (typeof reason === "string") unreachable.push(cannotReach(node, reason, target && reach.paths[0]));
  }
  // Without Robot's credentials, a dedicated server can still be reached at its vSwitch address.
  const usesVSwitch = context.robotEnabled && reach.paths[0] === "private" && reach.network !== undefined;
  for (const item of backends.kept) {
    const ip = usesVSwitch && item.id === undefined && isDedicated(item.node) && vSwitchAddress(item.node);
    if (ip) targets.push({ node: item.node, target: { type: "ip", ip: { ip } } });
    else kept.push(item);
  }
  const served = new Set(targets.map(({ node }) => node.name));
  const skipped = [...backends.skipped.filter(({ node }) => !served.has(node ?? "")), ...unreachable];
  return { targets, kept, skipped };
}

/** A string says why there is none. */
function targetFor(
  { node, server }: Backend<HetznerServer>,
  path: Path,
  { networkZone, network, isPublic }: Reach,
  { networkID, request: { service } }: TargetContext,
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

export function isDedicated(node: NodeFacts): boolean {
  const parsed = hetznerID.safeParse(node.providerID);
  return parsed.ok && parsed.value.kind === "robot";
}

const vSwitchAddress = (node: NodeFacts) => node.internalIPs.find((ip) => familyOf(ip) === "IPv4");

// Comparing targets

export const targetKey = ({ server, ip }: WireTarget) =>
  server ? `server ${server.id}` : canonicalIP(ip?.ip ?? "");

/** The address at which a server is reached, if that is its IPv6 one. */
export const ipv6Of = ({ server }: WireTarget) =>
  server?.ip && familyOf(server.ip) === "IPv6" ? server.ip : undefined;

/** Whether a target has this status on any port. */
export const hasHealth = (target: Pick<WireTarget, "health_status">, health: "healthy" | "unhealthy") =>
  target.health_status?.some(({ status }) => status === health) === true;

/** Whether a target leads to this Node, at whichever of its addresses. */
export function leadsTo(target: WireTarget, { node, server }: Backend<HetznerServer>): boolean {
  if (server.kind === "cloud") return target.server?.id === server.id;
  const ip = target.ip && targetKey(target);
  if (!ip) return false;
  return ip === server.publicIPv4 || node.ips.includes(ip) || cidrContains(server.publicIPv6Range ?? "", ip);
}

export const mayLeadTo = (target: WireTarget, { node, id, suspects }: KeptNode<HetznerServer>) =>
  [`server ${id}`, ...node.ips].includes(targetKey(target)) ||
  suspects.some((server) => leadsTo(target, { node, server }));

// Paths

/** The less exposed one first. */
const PATHS: readonly Path[] = ["private", "public"];
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

export const isPrivateAddress = (ip: string) => PRIVATE_RANGES.some((range) => cidrContains(range, ip));

export const pathFor = (isPrivate: boolean | null | undefined): Path => (isPrivate ? "private" : "public");

export const pathOf = ({ ip, use_private_ip }: WireTarget) =>
  pathFor(ip ? isPrivateAddress(ip.ip) : use_private_ip);

/** How the balancer reaches its Nodes, or did when it last had any. Both if it is changing over. */
export function pathsInUse({ targets }: WireBalancer, ledger: Ledger, otherwise: Path): Path[] {
  const servers = targets.filter(({ server }) => server).map(pathOf);
  if (servers.length > 0) return PATHS.filter((path) => servers.includes(path));
  const recorded = PATHS.filter((path) => ledger.has(entries.path(path)));
  // A dedicated server without a vSwitch address is a public target among private ones.
  const ips = targets.filter(({ ip }) => ip && ledger.has(entries.ipTarget(ip.ip))).map(pathOf);
  if (ips.includes("private") || recorded.join() === "private") return ["private"];
  if (ips.length > 0) return ["public"];
  return recorded.length > 0 ? recorded : [otherwise];
}
