import type { Clock } from "@mooring/core";
import {
  type Doubt,
  groupBy,
  type InstanceDriver,
  invalidProviderID,
  quote,
  SharedRead,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WirePort } from "../api/neutron.ts";
import type { WireServer } from "../api/nova.ts";
import type { ListOptions } from "../api/resources.ts";
import type { Session } from "../api/session.ts";
import type { OpenStackConfig } from "../config/types.ts";
import { openstackID } from "../provider-id.ts";
import { inCardOrder } from "./addresses.ts";
import { type OpenStackServer, toServer } from "./server.ts";

export const SCHEMES = ["openstack"];

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const NAMES_MAX_AGE_MS = 600_000;

/** Names of flavors or networks by ID. They are listed only when one is needed, and again if it is missing. */
function nameCache(list: (signal: Signal) => Promise<{ id: string; name: string }[]>, clock: Clock) {
  const shared = new SharedRead(
    async (signal) => new Map((await list(signal)).map(({ id, name }) => [id, name])),
    clock,
  );
  return async (
    ids: readonly string[],
    maxAgeIfMissingMs: number,
    signal: Signal,
  ): Promise<ReadonlyMap<string, string>> => {
    if (ids.length === 0) return new Map();
    const names = await shared.get(NAMES_MAX_AGE_MS, signal);
    return ids.every((id) => names.has(id)) ? names : shared.get(maxAgeIfMissingMs, signal);
  };
}

export function createInstanceDriver(
  { nova, neutron, region, projectID }: Session,
  config: OpenStackConfig,
  clock: Clock,
): InstanceDriver<OpenStackServer> {
  const flavorNames = nameCache(nova.listFlavors, clock);
  const networkNames = nameCache(async (signal) => (await neutron?.networks.list({}, signal)) ?? [], clock);
  const subportIDs = (ports: readonly WirePort[]) =>
    ports.flatMap((port) => port.trunk_details?.sub_ports.map(({ port_id }) => port_id) ?? []);
  /** The latest list, by ID. */
  let latest = { servers: new Map<string, OpenStackServer>(), ports: new Map<string, WirePort>() };
  const memos: ListOptions<WireServer>["memos"] = [];

  async function assemble(
    wires: readonly WireServer[],
    allPorts: readonly WirePort[],
    signal: Signal,
  ): Promise<OpenStackServer[]> {
    const byID = new Map(allPorts.map((port) => [port.id, port]));
    const subportsOf = (ports: readonly WirePort[]) => subportIDs(ports).flatMap((id) => byID.get(id) ?? []);
    const byServer = groupBy(allPorts, ({ device_id }) => [device_id]);
    const [flavors, networks] = await Promise.all([
      // A deleted flavor stays missing, so a miss is no reason to ask at every list.
      flavorNames(
        wires.flatMap(({ flavor }) => (flavor?.original_name ? [] : (flavor?.id ?? []))),
        NAMES_MAX_AGE_MS,
        signal,
      ),
      networkNames(
        subportsOf(allPorts).map(({ network_id }) => network_id),
        1_000,
        signal,
      ),
    ]);
    return wires.map((wire) => {
      const ports = inCardOrder(wire, byServer.get(wire.id) ?? []);
      const subports = subportsOf(ports).map((port) => ({
        port,
        networkName: networks.get(port.network_id) ?? "",
      }));
      return toServer(
        wire,
        { ports, subports, flavorName: wire.flavor?.original_name ?? flavors.get(wire.flavor?.id ?? "") },
        config,
        region,
        latest.servers.get(wire.id),
      );
    });
  }

  return {
    schemes: SCHEMES,
    region,
    // A session refuses credentials that change its project.
    scopeOf: () => [`${config.auth.url} ${projectID} ${region ?? ""}`],

    idOf(providerID) {
      const named = openstackID.parse(providerID);
      if (named.region && named.region !== region) return otherRegion(providerID, region);
      if (UUID.test(named.id)) return named.id.toLowerCase();
      // Nova would answer "not found", which must not pass for a deleted server.
      throw invalidProviderID(providerID, "it does not end in a UUID", "Use the server's ID, not its name.");
    },

    async list(signal) {
      const [listed, ports = []] = await Promise.all([
        nova.listServers(signal, { earlier: (id) => latest.servers.get(id)?.wire, memos }),
        neutron?.ports.list(neutron.visible, signal, { earlier: (id) => latest.ports.get(id) }),
      ]);
      const alive = listed.filter(({ status }) => status !== "DELETED");
      const servers = await assemble(
        alive.filter((wire) => !isPartial(wire)),
        ports,
        signal,
      );
      latest = {
        servers: new Map(servers.map((server) => [server.wire.id, server])),
        ports: new Map(ports.map((port) => [port.id, port])),
      };
      return {
        servers,
        unreachable: new Map(alive.filter(isPartial).map(({ id }) => [id, cellDown(id)])),
      };
    },

    async get(id, signal) {
      const wire = await nova.getServer(id, signal);
      if (!wire || wire.status === "DELETED") return undefined;
      if (isPartial(wire)) return cellDown(id);
      if ((wire.tenant_id ?? projectID) !== projectID) return otherProject(id);
      const ports = (await neutron?.ports.list({ device_id: id }, signal)) ?? [];
      const subports =
        subportIDs(ports).length > 0 ? await neutron?.ports.list({ id: subportIDs(ports) }, signal) : [];
      return (await assemble([wire], [...ports, ...(subports ?? [])], signal))[0];
    },
  };
}

const isPartial = ({ status, name }: WireServer) => status === "UNKNOWN" && typeof name !== "string";

function cellDown(id: string): Doubt {
  return {
    kind: "unknown",
    code: "cloud-part-down",
    message: `Nova cannot reach the cell that holds the server ${id}.`,
    hint: "Wait for the cloud's operator to bring it back. The server itself may be running.",
  };
}

function otherRegion(providerID: string, region: string | undefined): Doubt {
  return {
    kind: "foreign",
    code: "other-region",
    message: `${quote(providerID)} is in another region than ${region ?? "this one"}.`,
    hint: "Leave this Node to that region's controller, or correct the region setting.",
  };
}

function otherProject(id: string): Doubt {
  return {
    kind: "foreign",
    code: "other-project",
    message: `The server ${id} belongs to another project than the credentials.`,
    hint: "Leave this Node to that project's controller, or sign in to its project.",
  };
}
