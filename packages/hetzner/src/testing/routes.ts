import { cidrContains, rangeContains, rangesOverlap } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "./actions.ts";
import { isReserved, PRIVATE_RANGES, PUBLIC_GATEWAY, rangeOf } from "./addresses.ts";
import { ApiError, invalidInput, limitExceeded } from "./errors.ts";
import type { FakeNetwork, FakeRoute } from "./records.ts";
import { cidrField } from "./validation.ts";

const MAX_ROUTES = 100;
const EVERYWHERE = "0.0.0.0/0";

export const routeBody = z.object({ destination: cidrField, gateway: z.ipv4() });

export function addRoute(network: FakeNetwork, route: FakeRoute): Effect {
  checkDestination(network, route.destination);
  checkGateway(network, route.gateway);
  if (network.routes.length >= MAX_ROUTES) throw limitExceeded("routes_per_network");
  return () => network.routes.push(route);
}

export function deleteRoute(network: FakeNetwork, { destination, gateway }: FakeRoute): Effect {
  const index = network.routes.findIndex(
    (route) => route.destination === destination && route.gateway === gateway,
  );
  if (index < 0) throw new ApiError("service_error", "route not found");
  return () => network.routes.splice(index, 1);
}

function checkDestination(network: FakeNetwork, destination: string): void {
  const isPrivate = PRIVATE_RANGES.some((range) => rangeContains(rangeOf(range), rangeOf(destination)));
  if (!isPrivate && destination !== EVERYWHERE) {
    throw invalidInput("destination", `must be a private range or ${EVERYWHERE}`);
  }
  const taken = [
    ...network.subnets.map((subnet) => subnet.ip_range),
    ...network.routes.map((route) => route.destination),
    `${PUBLIC_GATEWAY}/32`,
  ];
  const clash = taken.find((range) => clashes(range, destination));
  if (clash) throw invalidInput("destination", `overlaps with ${clash}`);
}

/** The default route overlaps everything and is allowed, so it can clash only with a second one. */
function clashes(a: string, b: string): boolean {
  return a === EVERYWHERE || b === EVERYWHERE ? a === b : rangesOverlap(rangeOf(a), rangeOf(b));
}

function checkGateway(network: FakeNetwork, gateway: string): void {
  if (isReserved(network, gateway)) throw invalidInput("gateway", "is reserved");
  if (network.subnets.some((subnet) => subnet.type === "vswitch" && cidrContains(subnet.ip_range, gateway))) {
    throw invalidInput("gateway", "is behind a vSwitch");
  }
}
