import { randomUUID } from "node:crypto";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { IMAGE } from "../glance.ts";
import { removePort } from "../neutron/ports.ts";
import { novaError } from "./errors.ts";
import type { Flavor, Server } from "./records.ts";

const DEFAULT_ZONE = "az-a";
export const DEFAULT_FLAVOR = "m1.small";

/** Adds the flavor if the cloud lacks it. */
export function flavorNamed({ flavors }: Cloud, name: string): Flavor {
  const [known] = where(flavors, (flavor) => flavor.name === name);
  const id = name === DEFAULT_FLAVOR ? "1" : randomUUID();
  return known ?? store(flavors, { id, name, vcpus: 1, ram: 512, disk: 1 });
}

const hostnameOf = (name: string) =>
  name
    .slice(0, 63)
    .toLowerCase()
    .replace(/[ _.]/g, "-")
    .replace(/[^a-z0-9-]/g, "")
    .replace(/^-+|-+$/g, "");

export function createServer(
  { cloud, projectID }: Scope,
  fields: Partial<Server> & Pick<Server, "name" | "flavor">,
): Server {
  return store(cloud.servers, {
    id: fields.id ?? randomUUID(),
    projectID,
    imageID: fields.imageID ?? IMAGE.id,
    created: cloud.timestamp(),
    hostname: hostnameOf(fields.name),
    name: fields.name,
    status: fields.status ?? "ACTIVE",
    task: null,
    zone: fields.zone ?? DEFAULT_ZONE,
    flavor: fields.flavor,
    metadata: fields.metadata ?? {},
    accessIPv4: fields.accessIPv4 ?? "",
    accessIPv6: fields.accessIPv6 ?? "",
    cellDown: false,
  });
}

export const boundTo = ({ id, zone }: Server) => ({ device_id: id, device_owner: `compute:${zone}` });

export const portsOf = ({ state }: Cloud, { id }: Server) =>
  where(state.ports, (port) => port.device_id === id);

export function removeServer(cloud: Cloud, server: Server): void {
  for (const { id } of portsOf(cloud, server)) removePort(cloud, id);
  cloud.servers.delete(server.id);
}

export const cellIsDown = () =>
  novaError(500, "Unexpected API Error. <class 'nova.exception.NovaException'>");

export function findServer({ cloud, projectID }: Scope, id: string): Server {
  const server = cloud.servers.get(id);
  if (server?.projectID !== projectID) throw novaError(404, `Instance ${id} could not be found.`);
  return server;
}
