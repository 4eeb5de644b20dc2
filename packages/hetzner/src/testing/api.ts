import { randomBytes } from "node:crypto";
import { createRouter, type Endpoints, type FakeReply, type FakeRequest } from "@mooring/core/testing";
import { actionEndpoints } from "./actions.ts";
import { balancers } from "./balancers/endpoints.ts";
import { certificates } from "./certificates.ts";
import { type Budget, type Cloud, createBudget, type Project, type ProjectRequest } from "./cloud.ts";
import { ApiError, explainingGaps } from "./errors.ts";
import { firewalls } from "./firewalls.ts";
import { images } from "./images.ts";
import { endpointsOf } from "./kit.ts";
import { linkHeader } from "./lists.ts";
import { networks } from "./networks.ts";
import { offerEndpoints } from "./offers.ts";
import { placementGroups } from "./placement-groups.ts";
import { floatingIPs, primaryIPs } from "./public-ips.ts";
import { servers } from "./servers/endpoints.ts";
import { sshKeys } from "./ssh-keys.ts";
import { volumes } from "./volumes.ts";

/** Every operation of the Cloud API that the fake serves. */
export const ENDPOINTS: Endpoints<ProjectRequest> = {
  ...actionEndpoints,
  ...endpointsOf(servers),
  ...endpointsOf(balancers),
  ...endpointsOf(networks),
  ...endpointsOf(certificates),
  ...endpointsOf(firewalls),
  ...endpointsOf(floatingIPs),
  ...endpointsOf(images),
  ...endpointsOf(placementGroups),
  ...endpointsOf(primaryIPs),
  ...endpointsOf(sshKeys),
  ...endpointsOf(volumes),
  ...offerEndpoints,
};

const route = explainingGaps(createRouter(ENDPOINTS), (message) => ({
  error: { code: "not_implemented", message, details: null },
}));

/** What every request passes through: the token, the rate limit and the common headers. */
export function createApi(cloud: Cloud): (request: FakeRequest) => FakeReply {
  // Hetzner limits requests with a bad token too.
  const strangersBudget = createBudget(cloud);

  return (request) => {
    const project = cloud.projects.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
    const ownBudget = request.path.includes("/actions") ? project?.actionBudget : project?.budget;
    const budget = ownBudget ?? strangersBudget;
    const reply = answer(request, project, budget);
    const common = { ...budget.headers(), "X-Correlation-Id": randomBytes(8).toString("hex") };
    return { ...reply, headers: { ...common, ...linkHeader(request, reply), ...reply.headers } };
  };
}

function answer(request: FakeRequest, project: Project | undefined, budget: Budget): FakeReply {
  try {
    if (!budget.take()) throw new ApiError("rate_limit_exceeded", "limit of requests per hour reached");
    if (!project) throw new ApiError("unauthorized", "unable to authenticate");
    project.runner.settle();
    return route({ ...request, project });
  } catch (error) {
    if (error instanceof ApiError) return error.reply;
    throw error;
  }
}
