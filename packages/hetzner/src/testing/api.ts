import { randomBytes } from "node:crypto";
import { createRouter, type FakeReply, type FakeRequest } from "@mooring/core/testing";
import type { Budget } from "./budget.ts";
import { actionEndpoints } from "./endpoints/actions.ts";
import { balancerActionEndpoints } from "./endpoints/balancer-actions.ts";
import { balancerEndpoints } from "./endpoints/balancers.ts";
import { catalogEndpoints } from "./endpoints/catalog.ts";
import { certificateEndpoints } from "./endpoints/certificates.ts";
import { networkEndpoints } from "./endpoints/networks.ts";
import { serverEndpoints } from "./endpoints/servers.ts";
import { ApiError } from "./errors.ts";
import { type Cloud, createBudget, type Project } from "./project.ts";

/** What every request passes through: the token, the rate limit and the common headers. */
export function createApi(cloud: Cloud, projects: readonly Project[]): (request: FakeRequest) => FakeReply {
  const route = createRouter({
    ...actionEndpoints,
    ...balancerActionEndpoints,
    ...balancerEndpoints,
    ...catalogEndpoints,
    ...certificateEndpoints,
    ...networkEndpoints,
    ...serverEndpoints,
  });
  // Hetzner limits requests with a bad token too.
  const strangersBudget = createBudget(cloud);

  function answer(request: FakeRequest, project: Project | undefined, budget: Budget): FakeReply {
    try {
      if (!budget.take()) throw new ApiError("rate_limit_exceeded", "limit of requests per hour reached");
      if (!project) throw new ApiError("unauthorized", "unable to authenticate");
      project.actions.settle();
      return route({ ...request, project });
    } catch (error) {
      if (error instanceof ApiError) return error.reply;
      throw error;
    }
  }

  return (request) => {
    const project = projects.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
    const ownBudget = request.path.includes("/actions") ? project?.actionBudget : project?.budget;
    const budget = ownBudget ?? strangersBudget;
    const reply = answer(request, project, budget);
    return { ...reply, headers: { ...budget.headers(), "X-Correlation-Id": randomBytes(8).toString("hex") } };
  };
}
