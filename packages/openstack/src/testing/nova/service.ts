import { createRouter, type Endpoints } from "@mooring/core/testing";
import { type Cloud, ok, type Service } from "../cloud.ts";
import { catalogEndpoints } from "./catalog.ts";
import { changeEndpoints } from "./changes.ts";
import { create } from "./create.ts";
import { keyPairEndpoints } from "./key-pairs.ts";
import { labelEndpoints } from "./labels.ts";
import { listServers } from "./lists.ts";
import { networkingEndpoints } from "./networking.ts";
import type { FakeNovaServer } from "./records.ts";
import {
  cellIsDown,
  findServer,
  linksTo,
  type NovaCall,
  negotiate,
  novaError,
  novaErrorBody,
  showFault,
  showGroups,
  showOutline,
  showServers,
} from "./servers.ts";

const serverSummary = (cloud: Cloud, { id, name, cellDown }: FakeNovaServer) => ({
  id,
  ...(cellDown ? { status: "UNKNOWN" } : { name }),
  links: linksTo(cloud, `servers/${id}`),
});

const endpoints: Endpoints<NovaCall> = {
  "GET /servers": (call) =>
    listServers(call, (page) => page.map((server) => serverSummary(call.cloud, server))),
  "GET /servers/detail": (call) => listServers(call, (page) => showServers(call, page)),
  "GET /servers/:id"(call, id) {
    const server = findServer(call, id);
    if (server.cellDown && call.minor < 69) throw cellIsDown();
    const shown = server.cellDown ? showOutline(call, server) : showServers(call, [server])[0];
    return ok({
      server: {
        ...shown,
        ...showFault(server),
        ...showGroups(call, server),
      },
    });
  },
  "POST /servers": create,
  ...changeEndpoints,
  ...labelEndpoints,
  ...networkingEndpoints,
  ...catalogEndpoints,
  ...keyPairEndpoints,
};

const route = createRouter(endpoints);

export const nova: Service = {
  name: "nova",
  versions: ["v2.1"],
  errorBody: novaErrorBody,
  discover(cloud, path) {
    const version = {
      id: "v2.1",
      status: "CURRENT",
      version: cloud.options.maxMicroversion,
      min_version: "2.1",
      updated: "2013-07-23T11:33:21Z",
      links: [{ rel: "self", href: `${cloud.url}/compute/v2.1/` }],
    };
    if (path === "") return ok({ versions: [version] });
    const mediaType = {
      base: "application/json",
      type: "application/vnd.openstack.compute+json;version=2.1",
    };
    const links = [
      ...version.links,
      { rel: "describedby", type: "text/html", href: "http://docs.openstack.org/" },
    ];
    return path === "/v2.1" ? ok({ version: { ...version, links, "media-types": [mediaType] } }) : undefined;
  },
  endpoints,
  answer(call) {
    const [prefix = "", projectID = call.projectID] = /^\/([0-9a-f]{32})(?=\/)/.exec(call.path) ?? [];
    if (projectID !== call.projectID) {
      const message = `Malformed request URL: URL's project_id '${projectID}' doesn't match Context's project_id '${call.projectID}'`;
      throw novaError(400, message);
    }
    if (!call.projectID) throw novaError(403, "Policy doesn't allow this to be performed.");
    const minor = negotiate(call);
    const reply = route({ ...call, path: call.path.slice(prefix.length), minor });
    const versions = {
      "openstack-api-version": `compute 2.${minor}`,
      "x-openstack-nova-api-version": `2.${minor}`,
    };
    return { ...reply, headers: { ...reply.headers, ...versions } };
  },
};
