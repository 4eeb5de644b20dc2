import { rangeContains } from "@mooring/core/driver";
import { addressesHeld, gatewayOf, hostAddresses, rangeOf } from "./addresses.ts";
import { HOME_ZONE, locationNamed } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { newRecord, store } from "./kit.ts";
import { givePrimaryIP, IP_TYPES, primaryIPsOf } from "./public-ips.ts";
import type { ServerAttachment, ServerRecord } from "./records.ts";
import { bareServer } from "./servers/create.ts";
import { releaseServer } from "./servers/endpoints.ts";
import type {
  AddedNetwork,
  AddedServer,
  NetworkSpec,
  ServerChanges,
  ServerSpec,
  ServerState,
} from "./types.ts";

/** Sets a project up from outside the API. It checks only for slips in the test that calls it. */
export class Arranger {
  readonly #project: Project;
  /** By network. Allocation only moves forward, so that adding a server never walks the others. */
  readonly #unused = new Map<number, Iterator<string, undefined>>();
  #network: AddedNetwork | undefined;

  constructor(project: Project) {
    this.#project = project;
  }

  /** The network that added servers join. It is made at first use, so a project that is only asked stays empty. */
  get network(): AddedNetwork {
    this.#network ??= this.addNetwork({ name: "kubernetes", ipRange: "10.0.0.0/8", subnet: "10.0.0.0/16" });
    return this.#network;
  }

  addNetwork({ name, ipRange, subnet }: NetworkSpec): AddedNetwork {
    if (!rangeContains(rangeOf(ipRange), rangeOf(subnet))) {
      throw new RangeError(`The subnet ${subnet} is not inside ${ipRange}`);
    }
    const { id } = store(this.#project.networks, {
      ...newRecord(this.#project, { name }),
      ip_range: ipRange,
      subnets: [{ type: "cloud", ip_range: subnet, network_zone: HOME_ZONE, gateway: gatewayOf(ipRange) }],
      routes: [],
      protection: { delete: false },
      expose_routes_to_vswitch: false,
    });
    return { id, name };
  }

  addServer(spec: ServerSpec): AddedServer {
    const { cloud, servers } = this.#project;
    const { name, privateIP } = spec;
    if (servers.has(spec.id ?? 0)) throw new Error(`The fake already has a server with ID ${spec.id}`);
    const bare = bareServer(this.#project, spec, spec.id);
    const seeded = privateIP === null ? [] : [this.#attach(this.network.id, privateIP, spec.aliasIPs)];
    const further = (spec.networks ?? []).map((network) => this.#attach(network.id, network.ip));
    const server = store(servers, {
      ...bare,
      status: statusOf(spec.state ?? "running"),
      type: spec.type ?? "cx23",
      location: locationNamed(spec.location ?? "fsn1"),
      private_net: [...seeded, ...further],
    });
    for (const type of IP_TYPES) {
      const unused = cloud.pools.primary[type].takeUnused();
      if (spec[type] !== null) givePrimaryIP(this.#project, server, type, spec[type] ?? unused);
    }
    const { id, ipv4, ipv6 } = server;
    return { id, name, providerID: `hcloud://${id}`, address: seeded[0]?.ip, ipv4, ipv6 };
  }

  setState(id: number, state: ServerState): void {
    this.#server(id).status = statusOf(state);
  }

  setHealthy(id: number, healthy: boolean): void {
    this.#server(id).isUnhealthy = !healthy;
  }

  updateServer(id: number, { name, type, location, privateIP }: ServerChanges): void {
    const server = this.#server(id);
    // First, since it alone can fail.
    if (privateIP !== undefined) this.#readdress(server, privateIP);
    server.name = name ?? server.name;
    server.type = type ?? server.type;
    if (location !== undefined) {
      for (const each of [server, ...primaryIPsOf(this.#project, server)])
        each.location = locationNamed(location);
    }
  }

  removeServer(id: number): void {
    releaseServer(this.#server(id), this.#project);
    this.#project.servers.delete(id);
  }

  #server(id: number): ServerRecord {
    const server = this.#project.servers.get(id);
    if (!server) throw new Error(`The fake has no server with ID ${id}`);
    return server;
  }

  #readdress(server: ServerRecord, ip: string | null): void {
    const old = server.private_net.find(({ network }) => network === this.network.id);
    const attached = ip === null ? [] : [this.#attach(this.network.id, ip, old?.alias_ips)];
    server.private_net = [...attached, ...server.private_net.filter((attachment) => attachment !== old)];
  }

  #attach(network: number, ip: string | undefined, aliases: readonly string[] = []): ServerAttachment {
    for (const address of ip ? [ip, ...aliases] : aliases)
      this.#project.claimedAddresses.add(`${network}/${address}`);
    const unused = this.#unusedIn(network);
    return { network, ip: ip ?? this.#allocate(network, unused), alias_ips: [...aliases] };
  }

  #allocate(network: number, unused: Iterator<string, undefined>): string {
    const { claimedAddresses, loadBalancers } = this.#project;
    const ofBalancers = addressesHeld(network, loadBalancers.values());
    for (let next = unused.next(); !next.done; next = unused.next()) {
      if (!claimedAddresses.has(`${network}/${next.value}`) && !ofBalancers.includes(next.value))
        return next.value;
    }
    throw new Error(`Network ${network} has no unused address left; pass one`);
  }

  #unusedIn(id: number) {
    const network = this.#project.networks.get(id);
    const subnet = network?.subnets[0];
    if (!subnet) throw new Error(`The fake has no network with ID ${id} and a subnet`);
    const unused = this.#unused.get(id) ?? hostAddresses(network, subnet.ip_range);
    this.#unused.set(id, unused);
    return unused;
  }
}

const statusOf = (state: ServerState) => (state === "stopped" ? "off" : state);
