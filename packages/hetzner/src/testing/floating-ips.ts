import { addressAt } from "@mooring/core/driver";
import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { timestamp } from "./actions.ts";
import { rangeOf, reverseName } from "./addresses.ts";
import { findEntry, LOCATIONS } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { ApiError, invalidInput, mustFind, refuseIfNameTaken } from "./errors.ts";
import type { FakeFloatingIP } from "./records.ts";
import { idField, idOrNameField, labelsField, listReply, nameField, ok, parseBody } from "./requests.ts";

const createBody = z.strictObject({
  type: z.enum(["ipv4", "ipv6"]),
  server: idField.nullish(),
  home_location: idOrNameField.optional(),
  description: z.string().nullish(),
  name: nameField.optional(),
  labels: labelsField.default({}),
});

const assignBody = z.strictObject({ server: idField });

export const floatingIPEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/floating_ips": ({ project, query }) =>
    listReply("floating_ips", query, project.floatingIPs.values()),

  "GET /v1/floating_ips/:id": ({ project }, id) => ok({ floating_ip: find(project, id) }),

  "POST /v1/floating_ips": create,

  "DELETE /v1/floating_ips/:id": ({ project }, id) => {
    const address = find(project, id);
    project.actions.refuseIfBusy({ id: address.id, type: "floating_ip" });
    if (address.protection.delete) throw new ApiError("protected", "floating IP is protected");
    if (address.server !== null) throw new ApiError("must_be_unassigned", "floating IP is still assigned");
    project.floatingIPs.delete(address.id);
    return { status: 204 };
  },

  "POST /v1/floating_ips/:id/actions/assign": ({ project, body }, id) => {
    const address = find(project, id);
    const { server } = parseBody(assignBody, body);
    if (address.server === server)
      throw new ApiError("floating_ip_assigned", "floating IP is already assigned");
    return { status: 201, body: { action: move(project, address.id, server) } };
  },

  "POST /v1/floating_ips/:id/actions/unassign": ({ project }, id) => ({
    status: 201,
    body: { action: move(project, find(project, id).id, null) },
  }),
};

const find = (project: Project, id: number | string) => mustFind(project.floatingIPs, id, "floating_ip");

function create({ project, body }: ProjectRequest): FakeReply {
  const { type, server, home_location, description = null, name, labels } = parseBody(createBody, body);
  const home = server ? mustFind(project.servers, server, "server").location : undefined;
  const location = home_location === undefined ? home : findEntry(LOCATIONS, home_location);
  if (!location) throw invalidInput("home_location", "must name a location, unless there is a server");
  if (name !== undefined) refuseIfNameTaken(project.floatingIPs, name);
  const serial = project.cloud.nextFloatingIPNumber();
  const ip =
    type === "ipv4" ? addressAt(rangeOf("203.0.113.0/24"), serial) : `2001:db8:4:${serial.toString(16)}::/64`;
  const address: FakeFloatingIP = {
    id: project.cloud.nextID(),
    name: name ?? ip,
    created: timestamp(project.cloud.clock.now()),
    labels,
    description,
    type,
    ip,
    server: null,
    home_location: location,
    dns_ptr: type === "ipv4" ? [{ ip, dns_ptr: reverseName(ip) }] : [],
    blocked: false,
    protection: { delete: false },
  };
  project.floatingIPs.set(address.id, address);
  const action = server ? move(project, address.id, server) : null;
  return { status: 201, body: { floating_ip: address, action } };
}

function move(project: Project, id: number, server: number | null) {
  return project.actions.start({
    command: server === null ? "unassign_floating_ip" : "assign_floating_ip",
    resource: { id, type: "floating_ip" },
    prepare() {
      const address = find(project, id);
      if (server !== null) mustFind(project.servers, server, "server");
      return () => {
        address.server = server;
      };
    },
  });
}

export const floatingIPsOf = (project: Project, serverID: number) =>
  [...project.floatingIPs.values()].filter(({ server }) => server === serverID);
