import { refuse } from "./errors.ts";
import type { FakeImage, FakeLoadBalancerType, FakeLocation, FakeServerType } from "./records.ts";

/** 20 TiB a month. */
export const INCLUDED_TRAFFIC = 20 * 2 ** 40;

const EUROPE = ["fsn1", "nbg1", "hel1"];

export const HOME_ZONE = "eu-central";

export const LOCATIONS: readonly FakeLocation[] = [
  location(1, "fsn1", HOME_ZONE, "DE", "Falkenstein", [50.48, 12.37]),
  location(2, "nbg1", HOME_ZONE, "DE", "Nuremberg", [49.45, 11.08]),
  location(3, "hel1", HOME_ZONE, "FI", "Helsinki", [60.17, 24.94]),
  location(4, "ash", "us-east", "US", "Ashburn, VA", [39.05, -77.49]),
  location(5, "hil", "us-west", "US", "Hillsboro, OR", [45.54, -122.95]),
  location(6, "sin", "ap-southeast", "SG", "Singapore", [1.28, 103.83]),
];

export const BALANCER_TYPES: readonly FakeLoadBalancerType[] = [
  balancerType(1, "lb11", { services: 5, targets: 25, certificates: 10, connections: 10_000 }),
  balancerType(2, "lb21", { services: 15, targets: 75, certificates: 25, connections: 20_000 }),
  balancerType(3, "lb31", { services: 30, targets: 150, certificates: 50, connections: 40_000 }),
];

/** Returns a copy, so that a test which edits its balancer does not edit every fake's catalog. */
export function findEntry<T extends { id: number; name: string | null }>(
  entries: readonly T[],
  idOrName: string,
): T | undefined {
  return structuredClone(entries.find(({ id, name }) => name === idOrName || String(id) === idOrName));
}

export function mustFindLocation(idOrName: string | undefined, field = "location"): FakeLocation {
  if (idOrName === undefined) refuse(field, "is required");
  return findEntry(LOCATIONS, idOrName) ?? refuse(field, "does not exist");
}

/** Any name is a location, so that a test can play one that Hetzner opens later. */
export function locationNamed(name: string): FakeLocation {
  return LOCATIONS.find((known) => known.name === name) ?? location(99, name, HOME_ZONE, "DE", name, [0, 0]);
}

const DATACENTER_NUMBERS = new Map([
  ["fsn1", 14],
  ["nbg1", 3],
  ["hel1", 2],
]);

/** Gone from the Cloud API, but the metadata service still gives it. */
export const datacenterOf = ({ name }: FakeLocation) => `${name}-dc${DATACENTER_NUMBERS.get(name) ?? 1}`;

/** The name of the location, for older clients that ask for a data centre. */
export function locationOfDatacenter(idOrName: string): string {
  const place = LOCATIONS.find((each) => [String(each.id), datacenterOf(each)].includes(idOrName));
  return place?.name ?? refuse("datacenter", "does not exist");
}

function location(
  id: number,
  name: string,
  network_zone: string,
  country: string,
  city: string,
  [latitude, longitude]: [number, number],
): FakeLocation {
  return { id, name, description: city, country, city, latitude, longitude, network_zone };
}

function balancerType(
  id: number,
  name: string,
  limits: Record<"services" | "targets" | "certificates" | "connections", number>,
): FakeLoadBalancerType {
  return {
    id,
    name,
    description: name.toUpperCase(),
    max_services: limits.services,
    max_targets: limits.targets,
    max_assigned_certificates: limits.certificates,
    max_connections: limits.connections,
    deprecated: null,
    deprecation: null,
    prices: LOCATIONS.map((place) => priceAt(place.name, id * 0.009)),
  };
}

export function money(net: number) {
  return { net: net.toFixed(4), gross: (net * 1.19).toFixed(4) };
}

/** A month costs 26 days, and the other continents half as much again. */
export function priceAt(location: string, hourlyInEurope: number) {
  const hourly = EUROPE.includes(location) ? hourlyInEurope : hourlyInEurope * 1.5;
  return {
    location,
    price_hourly: money(hourly),
    price_monthly: money(hourly * 26 * 24),
    included_traffic: INCLUDED_TRAFFIC,
    price_per_tb_traffic: money(1),
  };
}

const EVERYWHERE = LOCATIONS.map(({ name }) => name);
const SYSTEMS = ["debian-12", "debian-13", "ubuntu-22.04", "ubuntu-24.04"];

export function serverType(
  id: number,
  name: string,
  [cores, memory, disk]: [number, number, number],
  places: string[],
): FakeServerType {
  const architecture = name.startsWith("cax") ? "arm" : "x86";
  const locations = LOCATIONS.filter((each) => places.includes(each.name)).map((each) => ({
    id: each.id,
    name: each.name,
    available: true,
    recommended: true,
    deprecation: null,
  }));
  return { id, name, architecture, cores, memory, disk, locations };
}

export function seedServerTypes(): Map<number, FakeServerType> {
  const types = [
    serverType(1, "cx23", [2, 4, 40], EUROPE),
    serverType(2, "cx33", [4, 8, 80], EUROPE),
    serverType(3, "cx43", [8, 16, 160], EUROPE),
    serverType(4, "cax11", [2, 4, 40], EUROPE),
    serverType(5, "cax21", [4, 8, 80], EUROPE),
    serverType(6, "ccx13", [2, 8, 80], EVERYWHERE),
  ];
  return new Map(types.map((type) => [type.id, type]));
}

export function seedImages(): Map<number, FakeImage> {
  const offers = SYSTEMS.flatMap((name) =>
    (["x86", "arm"] as const).map((architecture) => ({ name, architecture })),
  );
  const images = offers.map(({ name, architecture }, i): FakeImage => {
    const [os_flavor = "unknown", os_version = null] = name.split("-");
    return {
      id: 101 + i,
      name,
      description: name,
      architecture,
      os_flavor,
      os_version,
      type: "system",
      status: "available",
      created: "2025-01-01T00:00:00Z",
      labels: {},
      disk_size: 5,
      image_size: null,
      created_from: null,
      bound_to: null,
      rapid_deploy: true,
      protection: { delete: false },
      deprecated: null,
      deleted: null,
    };
  });
  return new Map(images.map((image) => [image.id, image]));
}

export const ISOS = [
  { id: 201, name: "debian-13-amd64-netinst.iso", architecture: "x86" },
  { id: 202, name: "debian-13-arm64-netinst.iso", architecture: "arm" },
  { id: 203, name: "virtio-win.iso", architecture: "x86" },
].map((iso) => ({ ...iso, description: iso.name, type: "public", deprecation: null }));
