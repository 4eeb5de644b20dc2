import type { Notice } from "@mooring/core";
import { didYouMean, invalidService, quote, type ServiceIdentity } from "@mooring/core/driver";
import type { WireBalancerType, WireLocation } from "../../api/balancers.ts";

/** What Hetzner offers. */
export interface Catalog {
  readonly types: readonly WireBalancerType[];
  readonly locations: readonly WireLocation[];
}

export interface CatalogEntry {
  readonly id: number;
  readonly name: string;
}

export const DEFAULT_TYPE = "lb11";

export function entryNamed<T extends CatalogEntry>(entries: readonly T[], text: string): T | undefined {
  return entries.find(({ id, name }) => name === text.toLowerCase() || String(id) === text);
}

/** A type that a balancer can be given now. */
export function availableType(name: string, { types }: Catalog, service: ServiceIdentity, now: number) {
  const isAvailable = ({ deprecation }: WireBalancerType) =>
    !deprecation || Date.parse(deprecation.unavailable_after) > now;
  const names = types.filter(isAvailable).map((type) => type.name);
  const type = entryNamed(types, name);
  if (!type) throw noSuch("balancer type", name, names, service);
  if (isAvailable(type)) return type;
  const problem = `asks for the balancer type ${type.name}, which is no longer sold`;
  throw invalidService(service, problem, `Choose one of ${names.join(", ")}.`);
}

export function knownLocation(name: string, { locations }: Catalog, service: ServiceIdentity): WireLocation {
  const location = entryNamed(locations, name);
  if (location) return location;
  const names = locations.map((known) => known.name);
  throw noSuch("location", name, names, service);
}

export function knownZone(name: string, { locations }: Catalog, service: ServiceIdentity): string {
  const zones = locations.map(({ network_zone }) => network_zone);
  if (zones.includes(name.toLowerCase())) return name.toLowerCase();
  throw noSuch("network zone", name, zones, service);
}

export function deprecationOf({ name, deprecation }: WireBalancerType): Notice[] {
  if (!deprecation) return [];
  const message = `The balancer type ${name} cannot be ordered after ${deprecation.unavailable_after}.`;
  const hint = "Set another with the type annotation. It is changed in place.";
  return [{ code: "type-deprecated", message, hint }];
}

function noSuch(kind: string, text: string, names: readonly string[], service: ServiceIdentity) {
  const hint = `${didYouMean(text, names)}Hetzner has ${[...new Set(names)].join(", ")}.`;
  return invalidService(service, `asks for the ${kind} ${quote(text)}, which does not exist`, hint);
}
