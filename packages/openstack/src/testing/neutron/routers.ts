import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { textField } from "../fields.ts";
import { badRequest, neutronError, parse } from "./errors.ts";
import { interfacesOf, servicePort } from "./interfaces.ts";
import { find, NETWORK, newRecord, ROUTER } from "./kinds.ts";
import { createPort } from "./ports.ts";
import type { FakeRouter } from "./records.ts";
import type { Resource } from "./resource.ts";
import { checkRoutes, routesField } from "./routes.ts";

const GATEWAY_OWNER = "network:router_gateway";

const newRouter = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    external_gateway_info: z.object({ network_id: z.string().optional() }).nullable(),
  })
  .partial();

const changeable = newRouter.extend({ routes: routesField.optional() });

/** Replaces the router's port on the external network. That port belongs to no project. */
function setGateway(scope: Scope, routerID: string, networkID: string | undefined) {
  const { cloud } = scope;
  const network = networkID === undefined ? undefined : find(scope, NETWORK, networkID);
  if (network && !network["router:external"])
    throw neutronError(
      400,
      "BadRequest",
      `Bad router request: Network ${networkID} is not an external network.`,
    );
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
      ...fields,
      external_gateway_info: setGateway(scope, record.id, fields.external_gateway_info?.network_id),
    });
  },
  changes(scope, router, body) {
    const { external_gateway_info: gateway, ...fields } = parse(changeable, body);
    if (fields.routes && !hasRoutes(scope)) throw badRequest("Unrecognized attribute(s) 'routes'");
    if (fields.routes) checkRoutes(scope.cloud, router, fields.routes);
    if (gateway === undefined) return fields;
    return { ...fields, external_gateway_info: setGateway(scope, router.id, gateway?.network_id) };
  },
  remove(scope, router) {
    if (interfacesOf(scope.cloud, router).length > 0)
      throw neutronError(409, "RouterInUse", `Router ${router.id} still has ports`);
    setGateway(scope, router.id, undefined);
    scope.cloud.state.routers.delete(router.id);
  },
  show: (scope, router) => (hasRoutes(scope) ? router : { ...router, routes: undefined }),
};
