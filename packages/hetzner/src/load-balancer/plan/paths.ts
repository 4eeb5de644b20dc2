import { cidrContains } from "@mooring/core/driver";
import type { WireBalancer, WireTarget } from "../../api/balancers.ts";
import { entries, type Ledger, type Path } from "../ledger.ts";
import { type Goal, isHeld } from "./step.ts";

/** The less exposed one first. */
const PATHS: readonly Path[] = ["private", "public"];
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

export const isPrivateAddress = (ip: string) => PRIVATE_RANGES.some((range) => cidrContains(range, ip));

export const pathFor = (usePrivateIP: boolean | null | undefined): Path =>
  usePrivateIP ? "private" : "public";

export const pathOf = ({ ip, use_private_ip }: WireTarget) =>
  pathFor(ip ? isPrivateAddress(ip.ip) : use_private_ip);

/** How the balancer reaches its Nodes, or did when it last had any. Both if it is changing over. */
export function presentPaths({ targets }: WireBalancer, ledger: Ledger, otherwise: Path): Path[] {
  const servers = targets.filter(({ server }) => server).map(pathOf);
  if (servers.length > 0) return PATHS.filter((path) => servers.includes(path));
  const recorded = PATHS.filter((path) => ledger.has(entries.path(path)));
  // A dedicated server without a vSwitch address is a public target among private ones.
  const ips = targets.filter(({ ip }) => ip && ledger.has(entries.ipTarget(ip.ip))).map(pathOf);
  if (ips.includes("private") || recorded.join() === "private") return ["private"];
  if (ips.length > 0) return ["public"];
  return recorded.length > 0 ? recorded : [otherwise];
}

/** The path that the Service asks for, and then the one that a Node keeps if it cannot have that. */
export function wantedPaths(balancer: WireBalancer, ledger: Ledger, goal: Goal): Path[] {
  const asked = pathFor(goal.spec.usePrivateIP);
  const present = presentPaths(balancer, ledger, asked);
  return isHeld(goal, "use-private-ip") ? present : [...new Set([asked, ...present])];
}

/**
 * The ledger's record of the paths, which `update` goes by once no target is left. Public is the default, so it is
 * recorded only against the Service's word. A record that merely repeats that word is worth no write of its own.
 */
export function pathEntries(
  paths: readonly Path[],
  asked: Path,
  ledger: Ledger,
  isWriting: boolean,
): string[] {
  if (paths.join() !== asked) return paths.map(entries.path);
  const entry = entries.path(asked);
  return asked === "private" && (isWriting || ledger.has(entry)) ? [entry] : [];
}
