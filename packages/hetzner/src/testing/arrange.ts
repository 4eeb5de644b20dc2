import { rangeContains } from "@mooring/core/driver";
import { timestamp } from "./actions.ts";
import { addressesHeld, gatewayOf, hostAddresses, rangeOf, serverAddresses } from "./addresses.ts";
import { HOME_ZONE, locationNamed } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { floatingIPsOf } from "./floating-ips.ts";
import type { ServerAttachment, ServerRecord } from "./records.ts";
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
  readonly #pools = new Map<number, { unused: Iterator<string, undefined>; claimed: Set<string> }>();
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
    const { cloud, networks } = this.#project;
    const id = cloud.nextID();
    networks.set(id, {
      id,
      name,
      created: timestamp(cloud.clock.now()),
      labels: {},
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
    const { name, id = this.#unusedID(), privateIP } = spec;
    if (servers.has(id)) throw new Error(`The fake already has a server with ID ${id}`);
    const defaults = serverAddresses(cloud.nextServerNumber());
    const ipv4 = spec.ipv4 === null ? undefined : (spec.ipv4 ?? defaults.ipv4);
    const ipv6 = spec.ipv6 === null ? undefined : (spec.ipv6 ?? defaults.ipv6);
    const seeded = privateIP === null ? [] : [this.#attach(this.network.id, privateIP, spec.aliasIPs)];
    const further = (spec.networks ?? []).map((network) => this.#attach(network.id, network.ip));
    servers.set(id, {
      id,
      name,
      created: timestamp(cloud.clock.now()),
      labels: { ...spec.labels },
      status: statusOf(spec.state ?? "running"),
      type: spec.type ?? "cx23",
      location: locationNamed(spec.location ?? "fsn1"),
      ipv4,
      ipv6,
      private_net: [...seeded, ...further],
      protection: { delete: false },
      firewalls: [],
      powerActions: [],
    });
    return { id, name, providerID: `hcloud://${id}`, address: seeded[0]?.ip, ipv4, ipv6 };
  }

  setState(id: number, state: ServerState): void {
    this.#server(id).status = statusOf(state);
  }

  updateServer(id: number, { name, type, location, privateIP }: ServerChanges): void {
    const server = this.#server(id);
    server.name = name ?? server.name;
    server.type = type ?? server.type;
    if (location !== undefined) server.location = locationNamed(location);
    if (privateIP !== undefined) this.#readdress(server, privateIP);
  }

  removeServer(id: number): void {
    this.#project.servers.delete(this.#server(id).id);
    for (const address of floatingIPsOf(this.#project, id)) address.server = null;
    for (const balancer of this.#project.loadBalancers.values()) {
      balancer.targets = balancer.targets.filter(
        (target) => target.type !== "server" || target.server.id !== id,
      );
    }
  }

  #server(id: number): ServerRecord {
    const server = this.#project.servers.get(id);
    if (!server) throw new Error(`The fake has no server with ID ${id}`);
    return server;
  }

  #unusedID(): number {
    const id = this.#project.cloud.nextID();
    return this.#project.servers.has(id) ? this.#unusedID() : id;
  }

  #readdress(server: ServerRecord, ip: string | null): void {
    const old = server.private_net.find(({ network }) => network === this.network.id);
    server.private_net = server.private_net.filter((attachment) => attachment !== old);
    if (ip !== null) server.private_net.unshift(this.#attach(this.network.id, ip, old?.alias_ips));
  }

  #attach(network: number, ip: string | undefined, aliases: readonly string[] = []): ServerAttachment {
    const { claimed } = this.#pool(network);
    for (const address of ip ? [ip, ...aliases] : aliases) claimed.add(address);
    return { network, ip: ip ?? this.#allocate(network), alias_ips: [...aliases] };
  }

  #allocate(network: number): string {
    const { unused, claimed } = this.#pool(network);
    const ofBalancers = addressesHeld(network, this.#project.loadBalancers.values());
    for (let next = unused.next(); !next.done; next = unused.next()) {
      if (!claimed.has(next.value) && !ofBalancers.includes(next.value)) return next.value;
    }
    throw new Error(`Network ${network} has no unused address left; pass one`);
  }

  #pool(id: number) {
    const network = this.#project.networks.get(id);
    const subnet = network?.subnets[0];
    if (!subnet) throw new Error(`The fake has no network with ID ${id} and a subnet`);
    const pool = this.#pools.get(id) ?? {
      unused: hostAddresses(network, subnet.ip_range),
      claimed: new Set<string>(),
    };
    this.#pools.set(id, pool);
    return pool;
  }
}

const statusOf = (state: ServerState) => (state === "stopped" ? "off" : state);
