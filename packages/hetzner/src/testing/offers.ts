import type { Endpoints } from "@mooring/core/testing";
import { BALANCER_TYPES, datacenterOf, ISOS, LOCATIONS, money, priceAt, serverType } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { removedEndpoint } from "./errors.ts";
import { endpointsOf, idsOf, where } from "./kit.ts";
import { listReply } from "./lists.ts";
import type { FakeLocation, FakeServerType, ServerRecord } from "./records.ts";
import { ok } from "./requests.ts";

// What Hetzner offers, which a client can only read: places, types, ISOs and prices.

/** A test may add a server of any type, so that it can play one that Hetzner offers later. */
export function typeOf(server: ServerRecord, { serverTypes }: Project): FakeServerType {
  return (
    where(serverTypes, ({ name }) => name === server.type)[0] ?? serverType(99, server.type, [2, 4, 40], [])
  );
}

export const diskOf = (server: ServerRecord, project: Project) => server.disk ?? typeOf(server, project).disk;

export function showServerType(type: FakeServerType) {
  const isDedicated = type.name.startsWith("ccx");
  return {
    ...type,
    description: type.name.toUpperCase(),
    cpu_type: isDedicated ? "dedicated" : "shared",
    category: isDedicated ? "general_purpose" : "cost_optimized",
    storage_type: "local",
    deprecated: false,
    deprecation: null,
    prices: type.locations.map(({ name }) => priceAt(name, type.cores * 0.003)),
  };
}

export function showDatacenter(location: FakeLocation, { serverTypes }: Project) {
  const offerOf = (type: FakeServerType) => type.locations.find(({ id }) => id === location.id);
  const available = idsOf(where(serverTypes, (type) => offerOf(type)?.available));
  const server_types = {
    supported: idsOf(where(serverTypes, offerOf)),
    available,
    available_for_migration: available,
  };
  return {
    id: location.id,
    name: datacenterOf(location),
    description: location.description,
    location,
    server_types,
  };
}

function showPricing({ serverTypes }: Project) {
  const withPrices = ({ id, name, prices }: { id: number; name: string; prices: unknown }) => ({
    id,
    name,
    prices,
  });
  const everywhere = (type: string, prices: object) => ({
    type,
    prices: LOCATIONS.map(({ name }) => ({ location: name, ...prices })),
  });
  return {
    currency: "EUR",
    vat_rate: "19.00",
    server_types: [...serverTypes.values()].map(showServerType).map(withPrices),
    load_balancer_types: BALANCER_TYPES.map(withPrices),
    primary_ips: [
      everywhere("ipv4", { price_hourly: money(0.0008), price_monthly: money(0.5) }),
      everywhere("ipv6", { price_hourly: money(0), price_monthly: money(0) }),
    ],
    floating_ips: [
      everywhere("ipv4", { price_monthly: money(3) }),
      everywhere("ipv6", { price_monthly: money(1) }),
    ],
    floating_ip: { price_monthly: money(3) },
    image: { price_per_gb_month: money(0.011) },
    volume: { price_per_gb_month: money(0.044) },
    server_backup: { percentage: "20.00" },
  };
}

const byID = <R extends { id: number }>(entries: readonly R[]) =>
  new Map(entries.map((entry) => [entry.id, entry]));

function datacenters(project: Project) {
  if (!project.cloud.options.serversHaveDatacenter)
    throw removedEndpoint("https://docs.hetzner.cloud/changelog");
  return byID(LOCATIONS.map((location) => showDatacenter(location, project)));
}

export const offerEndpoints: Endpoints<ProjectRequest> = {
  ...endpointsOf({ type: "location", records: () => byID(LOCATIONS) }),
  ...endpointsOf({ type: "load_balancer_type", records: () => byID(BALANCER_TYPES) }),
  ...endpointsOf({ type: "server_type", records: (project) => project.serverTypes, show: showServerType }),
  ...endpointsOf({
    type: "iso",
    records: () => byID(ISOS),
    filters: ["architecture"],
  }),
  ...endpointsOf({ type: "datacenter", records: datacenters }),
  "GET /v1/datacenters": ({ project, query }) => {
    const { body } = listReply("datacenters", query, datacenters(project).values());
    return ok({ ...(body as object), recommendation: LOCATIONS[0]?.id });
  },
  "GET /v1/pricing": ({ project }) => ok({ pricing: showPricing(project) }),
};
