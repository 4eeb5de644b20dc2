import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { assignAddresses, buildBalancer, createBody } from "../balancers/create.ts";
import { showBalancer } from "../balancers/show.ts";
import { ApiError, mustFind, refuseIfNameTaken } from "../errors.ts";
import { listReply } from "../listing.ts";
import type { Project, ProjectRequest } from "../project.ts";
import type { FakeLoadBalancer } from "../records.ts";
import { parseBody, updateBody } from "../validation.ts";

export const balancerEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/load_balancers": ({ project, query }) =>
    listReply("load_balancers", query, project.loadBalancers.values(), (each) => showBalancer(project, each)),
  "GET /v1/load_balancers/:id": ({ project }, id) => balancerReply(project, findBalancer(project, id)),
  "POST /v1/load_balancers": createBalancer,
  "PUT /v1/load_balancers/:id": updateBalancer,
  "DELETE /v1/load_balancers/:id": deleteBalancer,
};

export const findBalancer = (project: Project, id: number | string) =>
  mustFind(project.loadBalancers, id, "load_balancer");

export const resourceOf = ({ id }: FakeLoadBalancer) => ({ id, type: "load_balancer" }) as const;

function createBalancer({ project, body }: ProjectRequest): FakeReply {
  const wanted = parseBody(createBody, body);
  refuseIfNameTaken(project.loadBalancers, wanted.name);
  const balancer = buildBalancer(project, wanted);
  project.loadBalancers.set(balancer.id, balancer);
  const action = project.actions.start({
    command: "create_load_balancer",
    resource: resourceOf(balancer),
    prepare: () => assignAddresses(findBalancer(project, balancer.id), project),
    onFailure: () => project.loadBalancers.delete(balancer.id),
  });
  return { status: 201, body: { load_balancer: showBalancer(project, balancer), action } };
}

function updateBalancer({ project, body }: ProjectRequest, id: string): FakeReply {
  const balancer = findBalancer(project, id);
  const { name = balancer.name, labels = balancer.labels } = parseBody(updateBody, body);
  project.actions.refuseIfBusy(resourceOf(balancer));
  if (name !== balancer.name) refuseIfNameTaken(project.loadBalancers, name);
  balancer.name = name;
  balancer.labels = labels;
  return balancerReply(project, balancer);
}

function deleteBalancer({ project }: ProjectRequest, id: string): FakeReply {
  const resource = resourceOf(findBalancer(project, id));
  const prepare = () => {
    if (findBalancer(project, id).protection.delete)
      throw new ApiError("protected", "load balancer is protected");
    return () => project.loadBalancers.delete(resource.id);
  };
  if (project.cloud.options.deleteAnswersWithAction ?? true) {
    const action = project.actions.start({ command: "delete_load_balancer", resource, prepare });
    return { status: 201, body: { action } };
  }
  project.actions.refuseIfBusy(resource);
  const remove = prepare();
  remove();
  return { status: 204 };
}

function balancerReply(project: Project, balancer: FakeLoadBalancer): FakeReply {
  return { status: 200, body: { load_balancer: showBalancer(project, balancer) } };
}
