import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { mustFind } from "./errors.ts";
import type { FakeImage, FakeLoadBalancerType, FakeLocation, FakeServerType } from "./records.ts";
import { listReply, ok } from "./requests.ts";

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
    prices: [],
  };
}

export const EUROPE = ["fsn1", "nbg1", "hel1"];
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
  const images = SYSTEMS.flatMap((name) =>
    (["x86", "arm"] as const).map((architecture) => ({
      type: "system" as const,
      name,
      description: name,
      architecture,
      disk_size: 5,
    })),
  );
  return new Map(images.map((image, i) => [101 + i, { ...image, id: 101 + i }]));
}

export const catalogEndpoints: Endpoints = {
  "GET /v1/locations": ({ query }) => listReply("locations", query, LOCATIONS),
  "GET /v1/locations/:id": (_, id) => entryReply("location", LOCATIONS, id),
  "GET /v1/load_balancer_types": ({ query }) => listReply("load_balancer_types", query, BALANCER_TYPES),
  "GET /v1/load_balancer_types/:id": (_, id) => entryReply("load_balancer_type", BALANCER_TYPES, id),
};

function entryReply(kind: string, entries: readonly { id: number }[], id: string): FakeReply {
  const byID = new Map(entries.map((entry) => [entry.id, entry]));
  return ok({ [kind]: mustFind(byID, id, kind) });
}
