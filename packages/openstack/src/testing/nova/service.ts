import { createRouter, type FakeReply } from "@mooring/core/testing";
import { type Cloud, ok, type Service, where } from "../cloud.ts";
import { fieldFilter, filterKeys, isTagFilter } from "../requests.ts";
import { catalogEndpoints } from "./catalog.ts";
import { changeEndpoints } from "./changes.ts";
import { create } from "./create.ts";
import type { FakeNovaServer } from "./records.ts";
import { listReply } from "./requests.ts";
import {
  cellIsDown,
  findServer,
  linksTo,
  type NovaCall,
  negotiate,
  novaError,
  novaErrorBody,
  portsOf,
  showFault,
  showOutline,
  showServers,
} from "./servers.ts";

/** Nova knows these, so they are no error at any microversion. */
const KNOWN_FILTERS =
  /^(name|status|flavor|image|ip6?|host|deleted|all_tenants|availability_zone|(project|tenant|user)_id|changes-(since|before)|(not-)?tags(-any)?|reservation_id|locked)$/;

/** Newest first. */
function listServers(call: NovaCall, show: (page: FakeNovaServer[]) => object[]): FakeReply {
  const { cloud, projectID, query, minor } = call;
  const matches = serverFilter(call);
  const own = where(cloud.servers, (server) => server.projectID === projectID).reverse();
  const reachable = (server: FakeNovaServer) =>
    !server.cellDown && server.listedAt <= cloud.clock.now() && matches(server);
  // Servers of a cell that is down are added only to a list without filters or paging, whatever its size.
  const unreachable = minor >= 69 && query.size === 0 ? own.filter((server) => server.cellDown) : [];
  return listReply(call, "servers", {
    records: own,
    matches: reachable,
    show: (page) => show([...unreachable, ...page]),
  });
}

function serverFilter({ query, minor }: NovaCall): (server: FakeNovaServer) => boolean {
  const unknown = filterKeys(query).find((key) => !KNOWN_FILTERS.test(key));
  if (unknown && minor >= 75)
    throw novaError(400, `Additional properties are not allowed ('${unknown}' was unexpected)`);
  if (/^(|1|true|yes|on)$/i.test(query.get("all_tenants") ?? "no"))
    throw novaError(
      403,
      "Policy doesn't allow os_compute_api:servers:detail:get_all_tenants to be performed.",
    );
  const statuses = query.getAll("status").map((status) => status.toUpperCase());
  if (statuses.includes("DELETED")) throw novaError(403, "Only administrators may list deleted instances");
  const name = namePattern(query.get("name"));
  const flavor = query.get("flavor");
  const zone = minor >= 83 ? query.get("availability_zone") : null;
  const tagKeys = minor >= 26 ? filterKeys(query).filter(isTagFilter) : [];
  const byTags = tagKeys.map((key) => fieldFilter(key, query.getAll(key)));
  return (server) =>
    byTags.every((matches) => matches(server)) &&
    (statuses.length > 0 ? statuses.includes(server.status) : !server.status.endsWith("DELETED")) &&
    (!name || name.test(server.name)) &&
    (!flavor || server.flavor.id === flavor) &&
    (!zone || server.zone === zone);
}

/** `?name=` is an unanchored regular expression that ignores case. */
function namePattern(text: string | null): RegExp | undefined {
  if (text === null) return undefined;
  const invalid = novaError(
    400,
    `Invalid input for query parameters name. Value: ${text}. '${text}' is not a 'regex'`,
  );
  if (text === "") throw invalid;
  try {
    return new RegExp(text, "i");
  } catch {
    throw invalid;
  }
}

const serverSummary = (cloud: Cloud, { id, name, cellDown }: FakeNovaServer) => ({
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
    return ok({
      server: {
        ...shown,
        ...showFault(server),
        ...(call.minor >= 71 && { server_groups: server.group ? [server.group] : [] }),
      },
    });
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
  "POST /servers": create,
  ...changeEndpoints,
  ...catalogEndpoints,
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
