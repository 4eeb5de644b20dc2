import { cidrContains, rangeContains, rangesOverlap } from "@mooring/core/driver";
import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import type { Effect } from "./actions.ts";
import { attachmentTo, isReserved, PRIVATE_RANGES, PUBLIC_GATEWAY, rangeOf } from "./addresses.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { ApiError, invalidInput, limitExceeded, mustFind } from "./errors.ts";
import type { FakeLoadBalancer, FakeNetwork, FakeRoute, ServerRecord } from "./records.ts";
import { cidrField, listReply, ok, parseBody, updateBody } from "./requests.ts";

const MAX_ROUTES = 100;
const EVERYWHERE = "0.0.0.0/0";

const routeBody = z.object({ destination: cidrField, gateway: z.ipv4() });

function addRoute(network: FakeNetwork, route: FakeRoute): Effect {
  checkDestination(network, route.destination);
  checkGateway(network, route.gateway);
  if (network.routes.length >= MAX_ROUTES) throw limitExceeded("routes_per_network");
  return () => network.routes.push(route);
}

function deleteRoute(network: FakeNetwork, { destination, gateway }: FakeRoute): Effect {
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

export const networkEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/networks": ({ project, query }) =>
    listReply("networks", query, project.networks.values(), (network) => showNetwork(project, network)),

  "GET /v1/networks/:id": ({ project }, id) =>
    ok({ network: showNetwork(project, mustFind(project.networks, id, "network")) }),

  "PUT /v1/networks/:id": updateNetwork,

  "POST /v1/networks/:id/actions/add_route": routeAction("add_route", addRoute),
  "POST /v1/networks/:id/actions/delete_route": routeAction("delete_route", deleteRoute),
};

function updateNetwork({ project, body }: ProjectRequest, id: string): FakeReply {
  const network = mustFind(project.networks, id, "network");
  const changes = parseBody(updateBody.extend({ expose_routes_to_vswitch: z.boolean().optional() }), body);
  project.actions.refuseIfBusy({ id: network.id, type: "network" });
  Object.assign(network, changes);
  return ok({ network: showNetwork(project, network) });
}

function routeAction(command: string, change: typeof addRoute) {
  return ({ project, body }: ProjectRequest, id: string): FakeReply => {
    const find = () => mustFind(project.networks, id, "network");
    const resource = { id: find().id, type: "network" } as const;
    const route = parseBody(routeBody, body);
    const action = project.actions.start({ command, resource, prepare: () => change(find(), route) });
    return { status: 201, body: { action } };
  };
}

function showNetwork(project: Project, network: FakeNetwork) {
  const attached = (members: Iterable<ServerRecord | FakeLoadBalancer>) =>
    [...members].filter((member) => attachmentTo(network.id, member)).map(({ id }) => id);
  return {
    ...network,
    servers: attached(project.servers.values()),
    load_balancers: attached(project.loadBalancers.values()),
  };
}
