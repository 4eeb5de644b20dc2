import { cidrContains, parseCIDR, rangesOverlap } from "@mooring/core/driver";
import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Cloud, ok, type Scope, store, where } from "../cloud.ts";
import { firstDuplicate, ipField, routeField, textField, unwrap } from "../requests.ts";
import { createPort, isOn, servicePort } from "./ports.ts";
import type { FakePort, FakeRoute, FakeRouter, FakeSubnet } from "./records.ts";
import {
  badRequest,
  badRequestFor,
  find,
  findForWrite,
  forbidden,
  NETWORK,
  neutronError,
  newRecord,
  PORT,
  parse,
  type Resource,
  ROUTER,
  revise,
  SUBNET,
  wrongPath,
} from "./resource.ts";

export const INTERFACE_OWNER = "network:router_interface";

const interfacesOf = ({ state }: Cloud, router: FakeRouter) =>
  where(state.ports, (port) => port.device_id === router.id && port.device_owner === INTERFACE_OWNER);

export function addInterface(scope: Scope, router: FakeRouter, subnet: FakeSubnet): FakePort {
  if (!subnet.gateway_ip) throw badRequestFor("router", "Subnet for router interface must have a gateway IP");
  const desired = { subnet_id: subnet.id, ip_address: subnet.gateway_ip };
  const network = find(scope, NETWORK, subnet.network_id);
  const port = createPort(scope, network, [desired], servicePort(INTERFACE_OWNER, router.id));
  revise(scope.cloud, router);
  return port;
}

/** The subnets of the router's interfaces and of its gateway. */
const subnetsAt = ({ state }: Cloud, router: FakeRouter) =>
  where(state.ports, (port) => port.device_id === router.id)
    .flatMap((port) => port.fixed_ips)
    .flatMap(({ subnet_id }) => state.subnets.get(subnet_id) ?? []);

function refuseOverlap(cloud: Cloud, router: FakeRouter, { id, cidr }: FakeSubnet): void {
  for (const other of subnetsAt(cloud, router)) {
    if (other.id === id) throw badRequestFor("router", `Router already has a port on subnet ${id}`);
    const [ours, theirs] = [parseCIDR(cidr), parseCIDR(other.cidr)];
    if (ours && theirs && rangesOverlap(ours, theirs))
      throw badRequestFor(
        "router",
        `Cidr ${cidr} of subnet ${id} overlaps with cidr ${other.cidr} of subnet ${other.id}`,
      );
  }
}

function adoptPort({ cloud }: Scope, router: FakeRouter, port: FakePort): FakePort {
  if (port.device_id) {
    const message = `Unable to complete operation on port ${port.id} for network ${port.network_id}. Port already has an attached device ${port.device_id}.`;
    throw neutronError(409, "PortInUse", message);
  }
  revise(cloud, port, { device_id: router.id, device_owner: INTERFACE_OWNER, status: "ACTIVE" });
  revise(cloud, router);
  return port;
}

function removeInterface({ cloud }: Scope, router: FakeRouter, subnet: FakeSubnet): FakePort {
  const port = interfacesOf(cloud, router).find((candidate) => isOn(candidate, subnet.id));
  if (!port) {
    const message = `Router ${router.id} has no interface on subnet ${subnet.id}`;
    throw neutronError(404, "RouterInterfaceNotFoundForSubnet", message);
  }
  const inUse = (type: string, users: string) =>
    neutronError(
      409,
      `RouterInterfaceInUseBy${type}`,
      `Router interface for subnet ${subnet.id} on router ${router.id} cannot be deleted, as it is required by one or more ${users}.`,
    );
  const floatingIPs = where(cloud.state.floatingIPs, ({ router_id }) => router_id === router.id);
  if (floatingIPs.some((ip) => cidrContains(subnet.cidr, ip.fixed_ip_address ?? "")))
    throw inUse("FloatingIP", "floating IPs");
  if (router.routes.some(({ nexthop }) => cidrContains(subnet.cidr, nexthop))) throw inUse("Route", "routes");
  cloud.state.ports.delete(port.id);
  revise(cloud, router);
  return port;
}

const interfaceBody = z.object({ subnet_id: z.string(), port_id: z.string() }).partial();

/** An interface is named by its subnet or by its port. */
function readInterface(call: Call) {
  const { subnet_id, port_id } = parse(interfaceBody, call.body);
  if (!subnet_id && !port_id) throw badRequestFor("router", "Either subnet_id or port_id must be specified");
  const port = port_id ? find(call, PORT, port_id) : undefined;
  const id = subnet_id ?? port?.fixed_ips[0]?.subnet_id;
  if (!id) throw badRequestFor("router", "Router port must have at least one fixed IP");
  return { subnet: find(call, SUBNET, id), port };
}

const showInterface = (id: string, { id: port_id, network_id, tenant_id }: FakePort, subnet: FakeSubnet) =>
  ok({ id, tenant_id, port_id, network_id, subnet_id: subnet.id, subnet_ids: [subnet.id] });

export const interfaceEndpoints: Endpoints<Call> = {
  "PUT /routers/:id/add_router_interface"(call, id) {
    const router = findForWrite(call, ROUTER, id);
    const { subnet, port } = readInterface(call);
    if (port && unwrap(call.body, "subnet_id"))
      throw badRequestFor("router", "Cannot specify both subnet-id and port-id");
    refuseOverlap(call.cloud, router, subnet);
    return showInterface(
      id,
      port ? adoptPort(call, router, port) : addInterface(call, router, subnet),
      subnet,
    );
  },
  "PUT /routers/:id/remove_router_interface"(call, id) {
    const router = findForWrite(call, ROUTER, id);
    const { subnet, port } = readInterface(call);
    if (port && port.device_id !== id) {
      const message = `Router ${id} does not have an interface with id ${port.id}`;
      throw neutronError(404, "RouterInterfaceNotFound", message);
    }
    return showInterface(id, removeInterface(call, router, subnet), subnet);
  },
};

const keyOf = ({ destination, nexthop }: FakeRoute) => `${destination} ${nexthop}`;
const hasNoHostBits = ({ destination }: FakeRoute) => {
  const [address = ""] = destination.split("/");
  return parseCIDR(destination)?.cidr.split("/")[0] === ipField.safeParse(address).data;
};

/** Replacing the routes is checked more strictly than adding some. */
const routesField = z
  .array(routeField.refine(hasNoHostBits, "a destination has host bits set"))
  .refine((routes) => !firstDuplicate(routes.map(keyOf)), "Duplicate hostroute")
  .nullable()
  .transform((routes) => routes ?? []);

function checkRoutes({ options, state }: Cloud, router: FakeRouter, routes: readonly FakeRoute[]): void {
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

function withGateways(router: FakeRouter) {
  const gateway = router.external_gateway_info;
  return { ...router, external_gateways: gateway ? [{ ...gateway, enable_snat: undefined }] : [] };
}

const atomicBody = z.object({ routes: z.array(routeField).default([]) });

const routesAction =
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
      router: {
        ...withGateways(router),
        distributed: false,
        ha: false,
        ha_vr_id: 0,
        gw_port_id: gateway?.id ?? null,
      },
    });
  };

export const routeEndpoints: Endpoints<Call> = {
  "PUT /routers/:id/add_extraroutes": routesAction((routes, route) => routes.set(keyOf(route), route)),
  "PUT /routers/:id/remove_extraroutes": routesAction((routes, route) => routes.delete(keyOf(route))),
};

const GATEWAY_OWNER = "network:router_gateway";

const gatewayField = z
  .strictObject({
    network_id: z.string(),
    enable_snat: z.boolean(),
    external_fixed_ips: z.array(z.unknown()),
  })
  .partial();

/** All of a gateway but its network is for admins. */
function networkOf(verb: string, gateway: z.output<typeof gatewayField> | null | undefined) {
  const denied = Object.keys(gateway ?? {}).find((key) => key !== "network_id");
  if (denied) throw forbidden(`${verb}_router:external_gateway_info:${denied}`);
  return gateway?.network_id;
}

const newRouter = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    external_gateway_info: gatewayField.nullable(),
  })
  .partial();

const changeable = newRouter.extend({ routes: routesField.optional() });

/** Replaces the router's port on the external network. That port belongs to no project. */
function setGateway(scope: Scope, routerID: string, networkID: string | undefined) {
  const { cloud } = scope;
  const network = networkID === undefined ? undefined : find(scope, NETWORK, networkID);
  if (network && !network["router:external"])
    throw badRequestFor("router", `Network ${networkID} is not an external network`);
  const old = where(
    cloud.state.ports,
    (port) => port.device_id === routerID && port.device_owner === GATEWAY_OWNER,
  );
  for (const { id } of old) cloud.state.ports.delete(id);
  if (!network) return null;
  const port = createPort({ cloud, projectID: "" }, network, undefined, servicePort(GATEWAY_OWNER, routerID));
  return { network_id: network.id, external_fixed_ips: port.fixed_ips, enable_snat: true };
}

const hasRoutes = ({ cloud }: Scope) =>
  cloud.options.neutronExtensions.some((alias) => alias.startsWith("extraroute"));

export const routers: Resource<FakeRouter> = {
  kind: ROUTER,
  filters: ["name", "status", "admin_state_up"],
  adminOnly: { distributed: undefined, ha: undefined },
  create(scope, body) {
    const fields = parse(newRouter, body);
    const record = newRecord(scope);
    return store(scope.cloud.state.routers, {
      ...record,
      name: "",
      admin_state_up: true,
      status: "ACTIVE",
      availability_zones: [],
      availability_zone_hints: [],
      routes: [],
      flavor_id: null,
      enable_default_route_bfd: false,
      enable_default_route_ecmp: false,
      ...fields,
      external_gateway_info: setGateway(scope, record.id, networkOf("create", fields.external_gateway_info)),
    });
  },
  changes(scope, router, body) {
    const { external_gateway_info: gateway, ...fields } = parse(changeable, body);
    if (fields.routes && !hasRoutes(scope)) throw badRequest("Unrecognized attribute(s) 'routes'");
    if (fields.routes) checkRoutes(scope.cloud, router, fields.routes);
    if (gateway === undefined) return fields;
    const networkID = networkOf("update", gateway);
    if (networkID === router.external_gateway_info?.network_id) return fields;
    if (where(scope.cloud.state.floatingIPs, ({ router_id }) => router_id === router.id).length > 0) {
      const message = `Gateway cannot be updated for router ${router.id}, since a gateway to external network ${router.external_gateway_info?.network_id} is required by one or more floating IPs.`;
      throw neutronError(409, "RouterExternalGatewayInUseByFloatingIp", message);
    }
    return { ...fields, external_gateway_info: setGateway(scope, router.id, networkID) };
  },
  remove(scope, router) {
    // The gateway goes first, even if the router then stays.
    router.external_gateway_info = setGateway(scope, router.id, undefined);
    if (interfacesOf(scope.cloud, router).length > 0)
      throw neutronError(409, "RouterInUse", `Router ${router.id} still has ports`);
    scope.cloud.state.routers.delete(router.id);
  },
  show: (scope, router) => ({
    ...withGateways(router),
    routes: hasRoutes(scope) ? router.routes : undefined,
  }),
};
