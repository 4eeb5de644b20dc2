import type { Clock, Notice } from "@mooring/core";
import {
  allEnded,
  didYouMean,
  invalidService,
  quote,
  readAhead,
  type ServiceIdentity,
  SharedRead,
} from "@mooring/core/driver";
import type { BalancersApi, WireBalancerType, WireLocation } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";

export interface Catalog {
  readonly types: readonly WireBalancerType[];
  readonly locations: readonly WireLocation[];
}

export const DEFAULT_TYPE = "lb11";

const REFRESH_MS = 3_600_000;

/** Balancer types and locations. They are read again, at most hourly, only for a name that they lack. */
export async function openCatalog(api: BalancersApi, clock: Clock, connecting: Signal) {
  const typeList = new SharedRead((signal) => api.types.list({}, signal), clock);
  const locationList = new SharedRead((signal) => api.locations.list({}, signal), clock);
  // Reading the locations is also the check of the token, so only its failure ends connecting.
  await allEnded<unknown>([
    readAhead(clock, typeList.get(0, connecting), connecting),
    locationList.get(0, connecting),
  ]);
  return async (
    wanted: { type?: string | undefined; location?: string | undefined },
    signal: Signal,
  ): Promise<Catalog> => {
    const [types, locations] = await Promise.all([
      entriesWith(wanted.type, typeList, signal),
      entriesWith(wanted.location, locationList, signal),
    ]);
    return { types, locations };
  };
}

async function entriesWith<T extends Named>(name: string | undefined, list: SharedRead<T[]>, signal: Signal) {
  const known = await list.get(Number.POSITIVE_INFINITY, signal);
  return name === undefined || entryNamed(known, name) ? known : list.get(REFRESH_MS, signal);
}

interface Named {
  readonly id: number;
  readonly name: string;
}

export function entryNamed<T extends Named>(entries: readonly T[], text: string): T | undefined {
  return entries.find(({ id, name }) => name === text.toLowerCase() || String(id) === text);
}

export function noSuch(kind: string, text: string, names: readonly string[], service: ServiceIdentity) {
  const hint = `${didYouMean(text, names)}Hetzner has ${[...new Set(names)].join(", ")}.`;
  return invalidService(service, `asks for the ${kind} ${quote(text)}, which does not exist`, hint);
}

/** A type that a balancer can be given now. */
export function availableType(
  name: string,
  { types }: Catalog,
  service: ServiceIdentity,
  now: number,
): WireBalancerType {
  const isAvailable = ({ deprecation }: WireBalancerType) =>
    !deprecation || Date.parse(deprecation.unavailable_after) > now;
  const names = types.filter(isAvailable).map((type) => type.name);
  const type = entryNamed(types, name);
  if (!type) throw noSuch("balancer type", name, names, service);
  if (isAvailable(type)) return type;
  throw invalidService(
    service,
    `asks for the balancer type ${type.name}, which is no longer sold`,
    `Choose one of ${names.join(", ")}.`,
  );
}

export function deprecationOf({ name, deprecation }: WireBalancerType): Notice[] {
  if (!deprecation) return [];
  const message = `The balancer type ${name} cannot be ordered after ${deprecation.unavailable_after}.`;
  return [
    {
      code: "type-deprecated",
      message,
      hint: "Set another with the type annotation. It is changed in place.",
    },
  ];
}
