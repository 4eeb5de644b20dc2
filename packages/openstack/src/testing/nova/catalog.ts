import { randomUUID } from "node:crypto";
import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { NO_CONTENT, ok, type Scope, store, where } from "../cloud.ts";
import type { FakeFlavor, FakeServerGroup } from "./records.ts";
import { listReply, nameField, parseBody } from "./requests.ts";
import { linksTo, type NovaCall, novaError, userOf } from "./servers.ts";

// What a new server can name: flavors, zones and server groups.

const flavorSummary = ({ cloud, minor }: NovaCall, { id, name }: FakeFlavor) => ({
  id,
  name,
  links: linksTo(cloud, `flavors/${id}`),
  ...(minor >= 55 && { description: null }),
});

const flavorDetail = (call: NovaCall, flavor: FakeFlavor) => ({
  ...flavor,
  ...flavorSummary(call, flavor),
  swap: call.minor >= 75 ? 0 : "",
  rxtx_factor: 1,
  "OS-FLV-EXT-DATA:ephemeral": 0,
  "OS-FLV-DISABLED:disabled": false,
  "os-flavor-access:is_public": true,
  ...(call.minor >= 61 && { extra_specs: {} }),
});

function leastOf({ query }: NovaCall, key: string): number {
  const least = Number(query.get(key));
  if (Number.isInteger(least)) return least;
  throw novaError(400, `Invalid ${key} filter [${query.get(key)}]`);
}

const listingFlavors = (show: typeof flavorSummary) => (call: NovaCall) => {
  const [minRAM, minDisk] = [leastOf(call, "minRam"), leastOf(call, "minDisk")];
  return listReply(call, "flavors", {
    records: call.cloud.flavors.values(),
    matches: ({ ram, disk }) => ram >= minRAM && disk >= minDisk,
    show: (page) => page.map((flavor) => show(call, flavor)),
  });
};

function findFlavor({ cloud }: Scope, id: string): FakeFlavor {
  const flavor = cloud.flavors.get(id);
  if (flavor) return flavor;
  throw novaError(404, `Flavor ${id} could not be found.`);
}

const policy = z.enum(["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]);
const groupBody = z.strictObject({ server_group: z.strictObject({ name: nameField, policy }) });
const olderGroupBody = z
  .strictObject({ server_group: z.strictObject({ name: nameField, policies: z.tuple([policy]) }) })
  .transform(({ server_group: { name, policies } }) => ({ server_group: { name, policy: policies[0] } }));

export const addServerGroup = (
  { cloud, projectID }: Scope,
  fields: Pick<FakeServerGroup, "name" | "policy">,
) => store(cloud.state.serverGroups, { id: randomUUID(), project_id: projectID, ...fields });

const showGroup = ({ cloud, minor }: NovaCall, { id, name, policy, project_id }: FakeServerGroup) => ({
  id,
  name,
  members: where(cloud.servers, ({ group }) => group === id).map((server) => server.id),
  ...(minor >= 64 ? { policy, rules: {} } : { policies: [policy], metadata: {} }),
  ...(minor >= 13 && { project_id, user_id: userOf(cloud, project_id) }),
});

function findGroup({ cloud, projectID }: Scope, id: string): FakeServerGroup {
  const group = cloud.state.serverGroups.get(id);
  if (group?.project_id === projectID) return group;
  throw novaError(404, `Instance group ${id} could not be found.`);
}

export const catalogEndpoints: Endpoints<NovaCall> = {
  "GET /flavors": listingFlavors(flavorSummary),
  "GET /flavors/detail": listingFlavors(flavorDetail),
  "GET /flavors/:id": (call, id) => ok({ flavor: flavorDetail(call, findFlavor(call, id)) }),
  "GET /flavors/:id/os-extra_specs"(call, id) {
    findFlavor(call, id);
    return ok({ extra_specs: {} });
  },

  "GET /os-availability-zone": ({ cloud }) =>
    ok({
      availabilityZoneInfo: [...cloud.zones].map((zoneName) => ({
        zoneName,
        zoneState: { available: true },
        hosts: null,
      })),
    }),

  // This list has offsets, and no link to say that it goes on.
  "GET /os-server-groups"(call) {
    const { cloud, projectID, query } = call;
    const start = Number(query.get("offset"));
    const size = Math.min(Number(query.get("limit")) || Infinity, cloud.options.pageMax);
    const own = where(cloud.state.serverGroups, ({ project_id }) => project_id === projectID);
    return ok({ server_groups: own.slice(start, start + size).map((group) => showGroup(call, group)) });
  },
  "GET /os-server-groups/:id": (call, id) => ok({ server_group: showGroup(call, findGroup(call, id)) }),
  "POST /os-server-groups"(call) {
    const { server_group } = parseBody(call.minor >= 64 ? groupBody : olderGroupBody, call.body);
    return ok({ server_group: showGroup(call, addServerGroup(call, server_group)) });
  },
  "DELETE /os-server-groups/:id"(call, id) {
    call.cloud.state.serverGroups.delete(findGroup(call, id).id);
    return NO_CONTENT;
  },
};
