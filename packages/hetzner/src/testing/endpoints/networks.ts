import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { attachmentTo } from "../addresses.ts";
import { mustFind } from "../errors.ts";
import { listReply } from "../listing.ts";
import type { Project, ProjectRequest } from "../project.ts";
import type { FakeLoadBalancer, FakeNetwork, ServerRecord } from "../records.ts";
import { addRoute, deleteRoute, routeBody } from "../routes.ts";
import { parseBody } from "../validation.ts";

export const networkEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/networks": ({ project, query }) =>
    listReply("networks", query, project.networks.values(), (network) => showNetwork(project, network)),

  "GET /v1/networks/:id": ({ project }, id) => ({
    status: 200,
    body: { network: showNetwork(project, mustFind(project.networks, id, "network")) },
  }),

  "POST /v1/networks/:id/actions/add_route": routeAction("add_route", addRoute),
  "POST /v1/networks/:id/actions/delete_route": routeAction("delete_route", deleteRoute),
};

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
