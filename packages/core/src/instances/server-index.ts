import type { MatchedBy } from "../contract/instances.ts";
import { groupBy } from "../group-by.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { canonicalIP, familyOf } from "../net/ip.ts";
import { nearMatches } from "../text/similar.ts";
import type { Doubt, Inventory, Server } from "./driver.ts";

export type Evidence = Exclude<MatchedBy, "providerID">;

/** Strongest first. */
export const EVIDENCE: readonly Evidence[] = ["systemUUID", "name", "hostname", "address"];

/** One reading of a project's servers, indexed so that matching a Node takes constant time. */
export class ServerIndex<S extends Server> {
  servers: readonly S[];
  readonly #listed: ReadonlyMap<string, S>;
  readonly #unlisted = new Map<string, S>();
  readonly #unreachable: ReadonlyMap<string, Doubt>;
  /** Built on first use: a cluster whose Nodes all have a providerID needs none. */
  #byEvidence: Partial<Record<Evidence, Map<string, S[]>>> = {};

  /** If the `earlier` reading has the very same servers, what was worked out from them still holds. */
  constructor({ servers, unreachable = new Map() }: Inventory<S>, earlier?: ServerIndex<S>) {
    const isSame =
      earlier?.servers.length === servers.length &&
      earlier.#listed.size === servers.length &&
      unreachable.size + earlier.#unreachable.size === 0 &&
      servers.every((server, i) => server === earlier.servers[i]);
    this.servers = isSame ? earlier.servers : servers;
    if (isSame) this.#byEvidence = earlier.#byEvidence;
    this.#listed = isSame ? earlier.#listed : new Map(servers.map((server) => [server.instance.id, server]));
    this.#unreachable = unreachable;
  }

  byID(id: string): S | undefined {
    return this.#unlisted.get(id) ?? this.#listed.get(id);
  }

  unreachable(id: string | undefined): Doubt | undefined {
    return id === undefined ? undefined : this.#unreachable.get(id);
  }

  /** Why some servers are known only by ID, if any are. */
  get outage(): Doubt | undefined {
    return this.#unreachable.values().next().value;
  }

  /** Whether the server exists, even if it cannot be reached. */
  has(id: string): boolean {
    return this.byID(id) !== undefined || this.#unreachable.has(id);
  }

  /** Keeps a server that lists leave out, so that it is read by ID once for each list. */
  rememberUnlisted(server: S): void {
    this.#unlisted.set(server.instance.id, server);
  }

  /** Adds a new server that the list should have had. */
  add(server: S): void {
    if (this.has(server.instance.id)) return;
    this.rememberUnlisted(server);
    this.servers = [...this.servers, server];
    this.#byEvidence = {};
  }

  /** The servers that one kind of evidence points at. */
  candidates(node: NodeFacts, evidence: Evidence): S[] {
    const found = [
      ...new Set(nodeKeys(node, evidence).flatMap((key) => this.#indexBy(evidence).get(key) ?? [])),
    ];
    if (evidence !== "hostname") return found;
    return found.filter((server) =>
      hostnamesOf(server).some((name) => isSameHost(name, asHostname(node.name))),
    );
  }

  #indexBy(evidence: Evidence): Map<string, S[]> {
    this.#byEvidence[evidence] ??= groupBy(this.servers, (server) => serverKeys(server, evidence));
    return this.#byEvidence[evidence];
  }

  namesNear(name: string): string[] {
    return nearMatches(name, new Set(this.servers.map(({ instance }) => instance.name)));
  }
}

function serverKeys(server: Server, evidence: Evidence): (string | undefined)[] {
  switch (evidence) {
    case "systemUUID":
      return [server.systemUUID?.toLowerCase()];
    case "name":
      return [server.instance.name];
    case "hostname":
      return hostnamesOf(server).map(firstLabel);
    case "address":
      return server.instance.addresses.map(({ address }) => canonicalIP(address));
  }
}

function nodeKeys(node: NodeFacts, evidence: Evidence): readonly string[] {
  if (evidence === "address") return node.ips;
  const key = { systemUUID: node.systemUUID, name: node.name, hostname: firstLabel(asHostname(node.name)) }[
    evidence
  ];
  return key ? [key] : [];
}

const asHostname = (name: string) => name.toLowerCase().replace(/\.$/, "");
const hostnamesOf = (server: Server) => [server.instance.name, ...(server.hostnames ?? [])].map(asHostname);
const firstLabel = (hostname: string) => (familyOf(hostname) ? hostname : hostname.split(".", 1)[0]);

/** One name may add a domain to the other. `cp1.a.example` and `cp1.b.example` are two hosts. */
function isSameHost(a: string, b: string): boolean {
  return a === b || a.startsWith(`${b}.`) || b.startsWith(`${a}.`);
}
