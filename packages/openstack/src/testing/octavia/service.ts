import { createRouter } from "@mooring/core/testing";
import type { Call } from "../cloud.ts";
import { ok, type Service } from "../service.ts";
import { balancers } from "./balancers.ts";
import { forbidden, octaviaErrorBody } from "./errors.ts";
import { BALANCER, find } from "./kinds.ts";
import { listeners } from "./listeners.ts";
import { memberEndpoints } from "./members.ts";
import { monitors } from "./monitors.ts";
import { pools } from "./pools.ts";
import { PROVIDERS } from "./providers.ts";
import { resourceEndpoints } from "./resource.ts";
import { showStatusTree } from "./trees.ts";
import { showVersions } from "./versions.ts";

const route = createRouter<Call>({
  ...resourceEndpoints(balancers),
  ...resourceEndpoints(listeners),
  ...resourceEndpoints(pools),
  ...resourceEndpoints(monitors),
  ...memberEndpoints,
  "GET /lbaas/loadbalancers/:id/status": (call, id) =>
    ok({ statuses: { loadbalancer: showStatusTree(call.cloud, find(call, BALANCER, id)) } }),
  "GET /lbaas/providers": () => ok({ providers: PROVIDERS }),
});

export const octavia: Service = {
  name: "octavia",
  versions: ["v2", "v2.0"],
  errorBody: octaviaErrorBody,
  discover: (cloud, path) => (path === "" ? ok({ versions: showVersions(cloud) }) : undefined),
  answer(call) {
    if (!call.projectID) throw forbidden();
    return route(call);
  },
};
