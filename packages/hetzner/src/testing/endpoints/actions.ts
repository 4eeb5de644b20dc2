import type { Endpoints } from "@mooring/core/testing";
import { ApiError, invalidInput, mustFind } from "../errors.ts";
import type { ProjectRequest } from "../project.ts";

const announcement =
  "https://docs.hetzner.cloud/changelog#2025-01-30-listing-arbitrary-actions-in-the-actions-list-endpoint-is-removed";

export const actionEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/actions": ({ project, query }) => {
    const ids = [...new Set(query.getAll("id"))];
    if (ids.length === 0) {
      throw new ApiError("deprecated_api_endpoint", "API functionality was removed", {
        details: { announcement },
      });
    }
    if (!ids.every((id) => /^[1-9]\d*$/.test(id))) throw invalidInput("id", "must be a positive integer");
    return {
      status: 200,
      body: { actions: ids.flatMap((id) => project.actions.byID.get(Number(id)) ?? []) },
    };
  },

  "GET /v1/actions/:id": ({ project }, id) => ({
    status: 200,
    body: { action: mustFind(project.actions.byID, id, "action") },
  }),
};
