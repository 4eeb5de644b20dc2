import type { Clock } from "@mooring/core";
import {
  type Doubt,
  groupBy,
  type InstanceDriver,
  type Inventory,
  invalidProviderID,
  quote,
  SharedRead,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WirePort } from "../api/neutron.ts";
import type { WireServer } from "../api/nova.ts";
import { byID, hasSameItems, type ListOptions } from "../api/resources.ts";
import type { Session } from "../api/session.ts";
import type { OpenStackConfig } from "../config/types.ts";
import { openstackID } from "../provider-id.ts";
import { inCardOrder } from "./addresses.ts";
import { type OpenStackServer, toServer } from "./server.ts";

export const SCHEMES = ["openstack"];

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const NAMES_MAX_AGE_MS = 600_000;

type Names = ReadonlyMap<string, string>;

const NO_NAMES: Names = new Map();

/** Names of flavors or networks by ID. They are listed only when one is needed, and again if it is missing. */
function nameCache(list: (signal: Signal) => Promise<{ id: string; name: string }[]>, clock: Clock) {
  const shared = new SharedRead(
    async (signal) => new Map((await list(signal)).map(({ id, name }) => [id, name])),
    clock,
  );
  return async (ids: readonly string[], maxAgeIfMissingMs: number, signal: Signal): Promise<Names> => {
    if (ids.length === 0) return NO_NAMES;
    const names = await shared.get(NAMES_MAX_AGE_MS, signal);
    return ids.every((id) => names.has(id)) ? names : shared.get(maxAgeIfMissingMs, signal);
  };
}

/** All that some servers are worked out from. */
interface Reading {
  readonly wires: readonly WireServer[];
  readonly ports: readonly WirePort[];
  readonly flavors: Names;
  readonly networks: Names;
}

/** Whatever has not changed is the very same object as before. */
const isSameReading = (a: Reading, b: Reading) =>
  a.flavors === b.flavors &&
  a.networks === b.networks &&
  hasSameItems(a.wires, b.wires) &&
  hasSameItems(a.ports, b.ports);

interface Listing extends Inventory<OpenStackServer> {
  readonly reading: Reading;
  readonly serversByID: ReadonlyMap<string, OpenStackServer>;
  readonly portsByID: ReadonlyMap<string, WirePort>;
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
  let latest: Listing | undefined;
  const serverOptions: ListOptions<WireServer> = {
    earlier: (id) => latest?.serversByID.get(id)?.wire,
    memos: [],
  };
  const portOptions: ListOptions<WirePort> = { earlier: (id) => latest?.portsByID.get(id) };

  async function withNames(
    wires: readonly WireServer[],
    ports: readonly WirePort[],
    signal: Signal,
  ): Promise<Reading> {
    const subports = new Set(subportIDs(ports));
    const [flavors, networks] = await Promise.all([
      // A deleted flavor stays missing, so a miss is no reason to ask at every list.
      flavorNames(
        wires.flatMap(({ flavor }) => (flavor?.original_name ? [] : (flavor?.id ?? []))),
        NAMES_MAX_AGE_MS,
        signal,
      ),
      networkNames(
        ports.filter(({ id }) => subports.has(id)).map(({ network_id }) => network_id),
        1_000,
        signal,
      ),
    ]);
    return { wires, ports, flavors, networks };
  }

  function assemble(reading: Reading): Listing {
    const { wires, ports: allPorts, flavors, networks } = reading;
    const portsByID = byID(allPorts);
    const byServer = groupBy(allPorts, ({ device_id }) => [device_id]);
    const alive = wires.filter(({ status }) => status !== "DELETED");
    const servers = alive
      .filter((wire) => !isPartial(wire))
      .map((wire) => {
        const ports = inCardOrder(wire, byServer.get(wire.id) ?? []);
        const subports = subportIDs(ports)
          .flatMap((id) => portsByID.get(id) ?? [])
          .map((port) => ({ port, networkName: networks.get(port.network_id) ?? "" }));
        const flavorName = wire.flavor?.original_name ?? flavors.get(wire.flavor?.id ?? "");
        return toServer(
          wire,
          { ports, subports, flavorName },
          config,
          region,
          latest?.serversByID.get(wire.id),
        );
      });
    return {
      reading,
      servers,
      unreachable: new Map(alive.filter(isPartial).map(({ id }) => [id, cellDown(id)])),
      serversByID: new Map(servers.map((server) => [server.wire.id, server])),
      portsByID,
    };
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
      const [wires, ports = []] = await Promise.all([
        nova.listServers(signal, serverOptions),
        neutron?.ports.list(neutron.visible, signal, portOptions),
      ]);
      const reading = await withNames(wires, ports, signal);
      if (!latest || !isSameReading(reading, latest.reading)) latest = assemble(reading);
      return latest;
    },

    async get(id, signal) {
      const wire = await nova.getServer(id, signal);
      if (!wire || wire.status === "DELETED") return undefined;
      if (isPartial(wire)) return cellDown(id);
      if ((wire.tenant_id ?? projectID) !== projectID) return otherProject(id);
      const ports = (await neutron?.ports.list({ device_id: id }, signal)) ?? [];
      const subports =
        subportIDs(ports).length > 0 ? await neutron?.ports.list({ id: subportIDs(ports) }, signal) : [];
      return assemble(await withNames([wire], [...ports, ...(subports ?? [])], signal)).servers[0];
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
