import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { attachmentTo } from "../addresses.ts";
import { mustFind } from "../errors.ts";
import { listReply } from "../listing.ts";
import type { Project, ProjectRequest } from "../project.ts";
import type { FakeLoadBalancer, FakeNetwork, ServerRecord } from "../records.ts";
import { addRoute, deleteRoute, routeBody } from "../routes.ts";
import { parseBody, updateBody } from "../validation.ts";

export const networkEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/networks": ({ project, query }) =>
    listReply("networks", query, project.networks.values(), (network) => showNetwork(project, network)),

  "GET /v1/networks/:id": ({ project }, id) => ({
    status: 200,
    body: { network: showNetwork(project, mustFind(project.networks, id, "network")) },
  }),

  "PUT /v1/networks/:id": updateNetwork,

  "POST /v1/networks/:id/actions/add_route": routeAction("add_route", addRoute),
  "POST /v1/networks/:id/actions/delete_route": routeAction("delete_route", deleteRoute),
};

function updateNetwork({ project, body }: ProjectRequest, id: string): FakeReply {
  const network = mustFind(project.networks, id, "network");
  const changes = parseBody(updateBody.extend({ expose_routes_to_vswitch: z.boolean().optional() }), body);
  project.actions.refuseIfBusy({ id: network.id, type: "network" });
  Object.assign(network, changes);
  return { status: 200, body: { network: showNetwork(project, network) } };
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
