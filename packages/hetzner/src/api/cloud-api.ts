import { type CallOptions, type CloudApi, CloudError } from "@mooring/core";
import {
  type ApiClient,
  type ApiPage,
  type ApiService,
  createCloudApi,
  type Patience,
  type Query,
  readCallOptions,
  waitFor,
} from "@mooring/core/driver";
import { z } from "zod";
import { getAction, pendingAction } from "./actions.ts";
import { PAGE_SIZE, pageSchema } from "./client.ts";
import type { RobotApi } from "./robot.ts";

/** The Hetzner Cloud API and Robot, with the provider's credentials, budget, retries and errors. */
export interface HetznerApi extends CloudApi<{ readonly service?: "cloud" | "robot" | undefined }> {
  /** Waits until an action has succeeded. Throws if it fails, or outlasts `waitTimeoutMs`. */
  waitForAction(id: number, options?: CallOptions): Promise<void>;
}

const extra = z.object({ service: z.enum(["cloud", "robot"]).optional() });
const formBody = z.record(z.string(), z.unknown()).optional();

/** Writes to these can change what a lookup shows. */
const ABOUT_SERVERS = /^\/(servers|primary_ips|networks|placement_groups)(\/|$)/;
const ABOUT_ROBOT_SERVERS = /^\/(server|reset|wol)\//;
/** Robot answers 404 where one of these lists is empty. */
const ROBOT_LISTS =
  /^\/(server|ip|subnet|reset|failover|rdns|key|storagebox|firewall\/template|order\/server(_market)?\/(product|transaction))\/?$/;

/** `changed` is told when a call may have changed a server. */
export function createHetznerApi(
  client: ApiClient,
  robot: RobotApi | undefined,
  patience: Patience,
  changed: (kind: "cloud" | "robot") => void,
): HetznerApi {
  const cloud: ApiService = {
    request: (request) =>
      client.request(request).finally(() => {
        if (isWriteTo(ABOUT_SERVERS, request)) changed("cloud");
      }),
    firstPage,
    nextPage,
  };
  const dedicated: ApiService | undefined = robot && {
    async request(request) {
      if (!formBody.safeParse(request.body).success) throw notAForm();
      return robot.request(request).finally(() => {
        if (isWriteTo(ABOUT_ROBOT_SERVERS, request)) changed("robot");
      });
    },
    nextPage: () => undefined,
    meansEmpty: ({ code }, path) => code === "not-found" && ROBOT_LISTS.test(path),
  };

  return {
    ...createCloudApi(extra, ({ service }) => (service === "robot" ? (dedicated ?? noRobot()) : cloud)),
    async waitForAction(id, options) {
      const { signal } = readCallOptions(options);
      if (!Number.isSafeInteger(id) || id < 1) {
        throw new CloudError("An action's ID is a positive whole number.", {
          code: "invalid-argument",
          hint: "Pass action.id from the reply to a write.",
        });
      }
      const action = await getAction(client, id, signal);
      try {
        const pending = pendingAction(action, (_, stop) => getAction(client, id, stop));
        if (pending) await waitFor(pending, patience, signal);
      } finally {
        if (action.resources?.some(({ type }) => ABOUT_SERVERS.test(`/${type}s`))) changed("cloud");
      }
    },
  };
}

const isWriteTo = (paths: RegExp, { method = "GET", path }: { method?: string; path: string }) =>
  method !== "GET" && paths.test(path);

function firstPage(query: Query): Query {
  if (query.page === undefined) return { ...query, per_page: query.per_page ?? PAGE_SIZE };
  throw new CloudError("api.list reads every page, so its query cannot name one.", {
    code: "invalid-argument",
    hint: "Leave page out, or use api.request for a single page.",
  });
}

function nextPage({ path, query, body }: ApiPage): Query | undefined {
  // The one list that has no pages: it gives the actions whose IDs it was asked for.
  if (path === "/actions") return undefined;
  const page = pageSchema.safeParse(body).data?.meta.pagination.next_page;
  if (page !== undefined) return page === null ? undefined : { ...query, page };
  throw new CloudError(`The reply to GET ${path} does not say whether more pages follow.`, {
    code: "bad-response",
    hint: "Check that the URL is the Hetzner Cloud API's, and that no proxy changes its replies.",
  });
}

function notAForm(): CloudError {
  return new CloudError("The body of a request to Robot must be a plain object.", {
    code: "invalid-argument",
    hint: 'Pass the form\'s fields, such as { type: "hw" }.',
  });
}

function noRobot(): never {
  throw new CloudError("Hetzner Robot is not set up.", {
    code: "invalid-config",
    hint: "Set ROBOT_ENABLED=true, ROBOT_USER and ROBOT_PASSWORD.",
  });
}
