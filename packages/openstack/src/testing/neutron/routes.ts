import { cidrContains, parseCIDR } from "@mooring/core/driver";
import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Cloud, where } from "../cloud.ts";
import { cidrField, firstDuplicate, ipField, unwrap } from "../fields.ts";
import { ok } from "../service.ts";
import { neutronError, parse, wrongPath } from "./errors.ts";
import { ROUTER, revise } from "./kinds.ts";
import type { FakeRoute, FakeRouter } from "./records.ts";
import { findForWrite } from "./resource.ts";

const keyOf = ({ destination, nexthop }: FakeRoute) => `${destination} ${nexthop}`;
const hasNoHostBits = ({ destination }: FakeRoute) => {
  const [address = ""] = destination.split("/");
  return parseCIDR(destination)?.cidr.split("/")[0] === ipField.safeParse(address).data;
};

const routeField = z.strictObject({ destination: cidrField, nexthop: ipField });

/** Replacing the routes is checked more strictly than adding some. */
export const routesField = z
  .array(routeField.refine(hasNoHostBits, "a destination has host bits set"))
  .refine((routes) => !firstDuplicate(routes.map(keyOf)), "Duplicate hostroute")
  .nullable()
  .transform((routes) => routes ?? []);

export function checkRoutes(
  { options, state }: Cloud,
  router: FakeRouter,
  routes: readonly FakeRoute[],
): void {
  if (routes.length > options.maxRoutes) {
    const message = `Unable to complete operation for ${router.id}. The number of routes exceeds the maximum ${options.maxRoutes}.`;
    throw neutronError(400, "RoutesExhausted", message);
  }
  const own = where(state.ports, (port) => port.device_id === router.id).flatMap((port) => port.fixed_ips);
  const cidrs = own.flatMap(({ subnet_id }) => state.subnets.get(subnet_id)?.cidr ?? []);
  const known = new Set(router.routes.map(keyOf));
  for (const route of routes.filter((candidate) => !known.has(keyOf(candidate)))) {
    const refuse = (reason: string) =>
      neutronError(400, "InvalidRoutes", `Invalid format for routes: ${JSON.stringify([route])}, ${reason}`);
    if (!cidrs.some((cidr) => cidrContains(cidr, route.nexthop)))
      throw refuse("the nexthop is not connected with router");
    if (own.some((ip) => ip.ip_address === route.nexthop)) throw refuse("the nexthop is used by router");
  }
}

const atomicBody = z.object({ routes: z.array(routeField).default([]) });

const changing =
  (change: (routes: Map<string, FakeRoute>, route: FakeRoute) => void) => (call: Call, id: string) => {
    if (!call.cloud.options.neutronExtensions.includes("extraroute-atomic")) throw wrongPath();
    const router = findForWrite(call, ROUTER, id);
    const byKey = new Map(router.routes.map((route) => [keyOf(route), route]));
    for (const route of parse(atomicBody, unwrap(call.body, "router")).routes) change(byKey, route);
    const routes = [...byKey.values()];
    checkRoutes(call.cloud, router, routes);
    if (routes.length !== router.routes.length) revise(call.cloud, router, { routes });
    // These two calls also show fields that are otherwise for admins.
    const [gateway] = where(
      call.cloud.state.ports,
      (port) => port.device_id === id && port.project_id === "",
    );
    return ok({
      router: { ...router, distributed: false, ha: false, ha_vr_id: 0, gw_port_id: gateway?.id ?? null },
    });
  };

export const routeEndpoints: Endpoints<Call> = {
  "PUT /routers/:id/add_extraroutes": changing((routes, route) => routes.set(keyOf(route), route)),
  "PUT /routers/:id/remove_extraroutes": changing((routes, route) => routes.delete(keyOf(route))),
};
