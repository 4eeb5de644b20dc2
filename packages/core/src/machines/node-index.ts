import { groupBy } from "../group-by.ts";
import { canonicalIP } from "../net/ip.ts";
import type { MachineIdentity, TypedAddress } from "./machine.ts";

/** What ties a Node to a Machine. */
export interface NodeIdentity {
  readonly name: string;
  readonly providerID?: string | undefined;
  readonly systemUUID?: string | undefined;
  readonly addresses: readonly TypedAddress[];
}

/** Strongest first. */
const CLUES = ["providerID", "spelling", "systemUUID", "nodeRef", "name", "address"] as const;

export type Clue = (typeof CLUES)[number];

const firstLabel = (name: string) => name.toLowerCase().split(".", 1)[0];

export const ipsOf = ({ addresses }: Pick<NodeIdentity, "addresses">, wanted = "IP") =>
  addresses.filter(({ type }) => type.endsWith(wanted)).map(({ address }) => canonicalIP(address));

const NODE_KEYS: Record<Clue, (node: NodeIdentity) => (string | undefined)[]> = {
  providerID: (node) => [node.providerID],
  spelling: (node) => [node.providerID && serverPartOf(node.providerID)],
  systemUUID: (node) => [node.systemUUID?.toLowerCase()],
  nodeRef: (node) => [node.name],
  name: (node) => [firstLabel(node.name)],
  address: ipsOf,
};

const MACHINE_KEYS: Record<Clue, (machine: MachineIdentity) => (string | undefined)[]> = {
  providerID: (machine) => [machine.providerID],
  spelling: (machine) => [machine.providerID && serverPartOf(machine.providerID)],
  systemUUID: (machine) => [machine.providerID && serverPartOf(machine.providerID)],
  nodeRef: (machine) => [machine.nodeRef],
  name: (machine) => machine.hostnames.map(firstLabel),
  address: ipsOf,
};

/** Finds a Machine's Nodes in constant time. */
export class NodeIndex<N extends NodeIdentity> {
  readonly #nodes: readonly N[];
  /** Built on first use: Machines that are linked by providerID need only one. */
  readonly #byClue: Partial<Record<Clue, Map<string, N[]>>> = {};

  constructor(nodes: readonly N[]) {
    this.#nodes = nodes;
  }

  /** The Nodes that one clue points at. */
  find(machine: MachineIdentity, clue: Clue): N[] {
    this.#byClue[clue] ??= groupBy(this.#nodes, NODE_KEYS[clue]);
    const index = this.#byClue[clue];
    if (index.size === 0) return [];
    const found = new Set<N>();
    for (const key of MACHINE_KEYS[clue](machine)) {
      for (const node of index.get(key ?? "") ?? []) found.add(node);
    }
    return [...found].filter((node) => holds(clue, machine, node));
  }

  /** The Nodes that the strongest clue points at, among those that `mayBe` lets through. */
  best(
    machine: MachineIdentity,
    mayBe: (node: N, clue: Clue) => boolean,
  ): { clue: Clue; nodes: N[] } | undefined {
    for (const clue of CLUES) {
      const nodes = this.find(machine, clue).filter((node) => mayBe(node, clue));
      if (nodes.length > 0) return { clue, nodes };
    }
    return undefined;
  }
}

function holds(clue: Clue, machine: MachineIdentity, node: NodeIdentity): boolean {
  if (clue === "spelling") return isSameServer(machine.providerID ?? "", node.providerID ?? "");
  if (clue !== "name") return true;
  // One name may add a domain to the other. `cp1.a.example` and `cp1.b.example` are two hosts.
  const ofNode = `${node.name.toLowerCase()}.`;
  return machine.hostnames
    .map((name) => `${name.toLowerCase()}.`)
    .some((ofMachine) => ofMachine.startsWith(ofNode) || ofNode.startsWith(ofMachine));
}

/** Prefixes that were renamed, and still name the same servers. */
const RENAMED_PREFIXES = [["hcloud://bm-", "hrobot://"]] as const;

function split(providerID: string): { scheme: string; scope: string; server: string } {
  const text = providerID.trim();
  const [older, newer] = RENAMED_PREFIXES.find(([prefix]) => text.startsWith(prefix)) ?? ["", ""];
  const current = newer + text.slice(older.length);
  const schemeEnd = current.indexOf("://");
  const path = (schemeEnd < 0 ? current : current.slice(schemeEnd + 3)).split("/").filter(Boolean);
  return {
    scheme: current.slice(0, Math.max(schemeEnd, 0)).toLowerCase(),
    server: (path.pop() ?? "").toLowerCase().replace(/^0+(?=\d+$)/, ""),
    scope: path.join("/"),
  };
}

/** The part of a providerID that every spelling of it shares. */
export function serverPartOf(providerID: string): string {
  return split(providerID).server;
}

/** Whether two providerIDs can name one server. A scheme or a region that only one of them has is no obstacle. */
export function isSameServer(a: string, b: string): boolean {
  const [first, second] = [split(a), split(b)];
  const agree = (part: "scheme" | "scope") => !first[part] || !second[part] || first[part] === second[part];
  return first.server !== "" && first.server === second.server && agree("scheme") && agree("scope");
}
