import { createRouter } from "@mooring/core/testing";
import type { Cloud } from "../cloud.ts";
import { ok, type Service } from "../service.ts";
import { novaError, novaErrorBody } from "./errors.ts";
import { listReply, listServers } from "./list.ts";
import { type NovaCall, negotiate } from "./microversion.ts";
import type { Flavor, Server } from "./records.ts";
import { cellIsDown, findServer, portsOf } from "./servers.ts";
import { linksTo, showOutline, showServers } from "./show.ts";
import { writeEndpoints } from "./writes.ts";

const flavorSummary = ({ cloud }: NovaCall, { id, name }: Flavor) => ({
  id,
  name,
  links: linksTo(cloud, `flavors/${id}`),
});

const flavorDetail = (call: NovaCall, flavor: Flavor) => ({
  ...flavor,
  ...flavorSummary(call, flavor),
  swap: call.minor >= 75 ? 0 : "",
  rxtx_factor: 1,
  "OS-FLV-EXT-DATA:ephemeral": 0,
  "OS-FLV-DISABLED:disabled": false,
  "os-flavor-access:is_public": true,
});

const listingFlavors = (show: typeof flavorSummary) => (call: NovaCall) =>
  listReply(call, "flavors", {
    records: call.cloud.flavors.values(),
    matches: () => true,
    show: (page) => page.map((flavor) => show(call, flavor)),
  });

const serverSummary = (cloud: Cloud, { id, name, cellDown }: Server) => ({
  id,
  ...(cellDown ? { status: "UNKNOWN" } : { name }),
  links: linksTo(cloud, `servers/${id}`),
});

const route = createRouter<NovaCall>({
  "GET /servers": (call) =>
    listServers(call, (page) => page.map((server) => serverSummary(call.cloud, server))),
  "GET /servers/detail": (call) => listServers(call, (page) => showServers(call, page)),
  "GET /servers/:id"(call, id) {
    const server = findServer(call, id);
    if (server.cellDown && call.minor < 69) throw cellIsDown();
    const shown = server.cellDown ? showOutline(call, server) : showServers(call, [server])[0];
    return ok({ server: { ...shown, ...(call.minor >= 71 && { server_groups: [] }) } });
  },
  "GET /servers/:id/os-interface": (call, id) =>
    ok({
      interfaceAttachments: portsOf(call.cloud, findServer(call, id)).map((port) => ({
        net_id: port.network_id,
        port_id: port.id,
        mac_addr: port.mac_address,
        port_state: port.status,
        fixed_ips: port.fixed_ips,
      })),
    }),
  "GET /flavors": listingFlavors(flavorSummary),
  "GET /flavors/detail": listingFlavors(flavorDetail),
  "GET /flavors/:id"(call, id) {
    const flavor = call.cloud.flavors.get(id);
    if (!flavor) throw novaError(404, `Flavor ${id} could not be found.`);
    return ok({ flavor: flavorDetail(call, flavor) });
  },
  ...writeEndpoints,
});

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
  answer(call) {
    const [prefix = "", projectID = call.projectID] = /^\/([0-9a-f]{32})(?=\/)/.exec(call.path) ?? [];
    if (projectID !== call.projectID) {
      const message = `Malformed request URL: URL's project_id '${projectID}' doesn't match Context's project_id '${call.projectID}'`;
      throw novaError(400, message);
    }
    const minor = negotiate(call);
    const reply = route({ ...call, path: call.path.slice(prefix.length), minor });
    const versions = {
      "openstack-api-version": `compute 2.${minor}`,
      "x-openstack-nova-api-version": `2.${minor}`,
    };
    return { ...reply, headers: { ...reply.headers, ...versions } };
  },
};
