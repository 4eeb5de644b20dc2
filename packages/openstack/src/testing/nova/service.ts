import { createRouter, type Endpoints, type FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import {
  type Cloud,
  type Flavor,
  hexID,
  NO_CONTENT,
  ok,
  type Server,
  type Service,
  where,
} from "../cloud.ts";
import { createPort } from "../neutron/ports.ts";
import { lookUp, NETWORK } from "../neutron/resource.ts";
import { filterKeys, pageLink, pageOf, textField } from "../requests.ts";
import {
  boundTo,
  cellIsDown,
  createServer,
  findServer,
  linksTo,
  type NovaCall,
  negotiate,
  novaError,
  novaErrorBody,
  portsOf,
  removeServer,
  showOutline,
  showServers,
  statesOf,
} from "./servers.ts";

/** Nova knows these, so they are no error at any microversion. */
const KNOWN_FILTERS =
  /^(name|status|flavor|image|ip6?|host|deleted|all_tenants|availability_zone|(project|tenant|user)_id|changes-(since|before)|(not-)?tags(-any)?|reservation_id|locked)$/;

function listReply<Item extends { id: string }>(
  { cloud, query, url }: NovaCall,
  many: string,
  list: { records: Iterable<Item>; matches: (item: Item) => boolean; show: (page: Item[]) => object[] },
): FakeReply {
  const asked = query.get("limit") ?? String(cloud.options.pageMax);
  if (!/^\d+$/.test(asked))
    throw novaError(400, `Invalid input for query parameters limit. Value: ${asked}.`);
  const limit = Math.min(Number(asked), cloud.options.pageMax);
  const unknownMarker = (marker: string) => novaError(400, `marker [${marker}] not found`);
  const page = pageOf({ ...list, query, limit, unknownMarker });
  const last = page.length === limit ? page.at(-1) : undefined;
  return ok({
    [many]: list.show(page),
    ...(last && { [`${many}_links`]: [pageLink("next", url, query, last.id)] }),
  });
}

/** Newest first. */
function listServers(call: NovaCall, show: (page: Server[]) => object[]): FakeReply {
  const { cloud, projectID, query, minor } = call;
  const matches = serverFilter(call);
  const own = where(cloud.servers, (server) => server.projectID === projectID).reverse();
  const reachable = (server: Server) => !server.cellDown && matches(server);
  // Servers of a cell that is down are added only to a list without filters or paging, whatever its size.
  const unreachable = minor >= 69 && query.size === 0 ? own.filter((server) => server.cellDown) : [];
  return listReply(call, "servers", {
    records: own,
    matches: reachable,
    show: (page) => show([...unreachable, ...page]),
  });
}

function serverFilter({ query, minor }: NovaCall): (server: Server) => boolean {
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
  // No server here has tags.
  const wantsTags = minor >= 26 && (query.has("tags") || query.has("tags-any"));
  return (server) =>
    !wantsTags &&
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

const createBody = z.object({
  server: z.object({
    name: textField.min(1),
    imageRef: z.string(),
    flavorRef: z.union([z.string(), z.int().transform(String)]),
    networks: z.array(z.object({ uuid: z.string() })),
    availability_zone: z.string().optional(),
    metadata: z.record(z.string(), z.string()).optional(),
  }),
});

const ACTIONS = new Map([
  ["os-stop", { from: ["ACTIVE", "ERROR"], task: "powering-off", to: "SHUTOFF" }],
  ["os-start", { from: ["SHUTOFF"], task: "powering-on", to: "ACTIVE" }],
  ["shelve", { from: ["ACTIVE", "SHUTOFF"], task: "shelving", to: "SHELVED_OFFLOADED" }],
  ["unshelve", { from: ["SHELVED", "SHELVED_OFFLOADED"], task: "unshelving", to: "ACTIVE" }],
]);

/** The status stays as it is until the task is done. */
function startTask({ cloud }: NovaCall, server: Server, task: string, status: string): void {
  server.task = task;
  cloud.pending.add(() => {
    if (server.task === task) Object.assign(server, { task: null, status });
  });
}

function findReachable(call: NovaCall, id: string): Server {
  const server = findServer(call, id);
  if (server.cellDown) throw cellIsDown();
  return server;
}

const writeEndpoints: Endpoints<NovaCall> = {
  "POST /servers"(call) {
    const { data, error } = createBody.safeParse(call.body);
    if (error)
      throw novaError(400, `Invalid input for field/attribute ${String(error.issues[0]?.path.at(-1))}.`);
    const { name, imageRef: imageID, flavorRef, availability_zone: zone, metadata } = data.server;
    const flavor = call.cloud.flavors.get(flavorRef);
    if (!flavor) throw novaError(400, `Flavor ${flavorRef} could not be found.`);
    const networks = data.server.networks.map(({ uuid }) => {
      const network = lookUp(call, NETWORK, uuid);
      if (!network) throw novaError(400, `Network ${uuid} could not be found.`);
      return network;
    });
    const server = createServer(call, { name, imageID, flavor, zone, metadata, status: "BUILD" });
    for (const network of networks)
      createPort(call, network, undefined, { ...boundTo(server), status: "ACTIVE" });
    startTask(call, server, "spawning", "ACTIVE");
    const created = {
      id: server.id,
      links: linksTo(call.cloud, `servers/${server.id}`),
      "OS-DCF:diskConfig": "MANUAL",
      security_groups: [{ name: "default" }],
      adminPass: hexID().slice(0, 12),
    };
    return { status: 202, body: { server: created } };
  },
  "POST /servers/:id/action"(call, id) {
    const server = findReachable(call, id);
    const [name = ""] = Object.keys(call.body ?? {});
    const action = ACTIONS.get(name);
    if (!action)
      return { status: 501, body: `This fake does not implement the action ${name}. The real cloud may.` };
    if (server.task || !action.from.includes(server.status)) {
      const state = server.task ? `task_state ${server.task}` : `vm_state ${statesOf(server)[0]}`;
      throw novaError(409, `Cannot '${name.replace("os-", "")}' instance ${id} while it is in ${state}`);
    }
    startTask(call, server, action.task, action.to);
    return { status: 202, headers: { "content-type": "application/json" } };
  },
  "DELETE /servers/:id"(call, id) {
    const server = findReachable(call, id);
    server.task = "deleting";
    call.cloud.pending.add(() => removeServer(call.cloud, server));
    return NO_CONTENT;
  },
};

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
