import { canonicalIP, cidrContains } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "./actions.ts";
import { reverseName } from "./addresses.ts";
import { locationOfDatacenter, mustFindLocation } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { ApiError, mustFind, refuse, refuseIfNameTaken } from "./errors.ts";
import {
  type ActionHandler,
  action,
  changeProtection,
  type Kind,
  newRecord,
  noBody,
  nothing,
  serverResource,
  setting,
  store,
  where,
} from "./kit.ts";
import type { FakeFloatingIP, FakePrimaryIP, FakePublicIP, IPType, ServerRecord } from "./records.ts";
import {
  idField,
  idOrNameField,
  ipField,
  namedBody,
  nameField,
  parseBody,
  readChanges,
  renameBody,
} from "./requests.ts";

// Floating IPs move between running servers. Primary IPs are a server's own, and move only while it is off.

export const IP_TYPES = ["ipv4", "ipv6"] as const;

export const pointerBody = z.strictObject({ ip: ipField, dns_ptr: z.hostname().nullable() });

export const holds = (address: Pick<FakePublicIP, "ip" | "type">, ip: string) =>
  address.type === "ipv4" ? address.ip === ip : cidrContains(address.ip, ip);

/** `null` gives an IPv4 address its default name back, and an IPv6 address none. */
export function changePointer(
  address: FakePublicIP | undefined,
  input: z.output<typeof pointerBody>,
): Effect {
  const ip = canonicalIP(input.ip);
  if (!address || !holds(address, ip)) refuse("ip", "is not an address of this resource");
  const dns_ptr = input.dns_ptr ?? (address.type === "ipv4" ? reverseName(ip) : null);
  const others = address.dns_ptr.filter((pointer) => pointer.ip !== ip);
  return setting(address, { dns_ptr: dns_ptr ? [...others, { ip, dns_ptr }] : others });
}

function newAddress(type: IPType, ip: string) {
  const dns_ptr = type === "ipv4" ? [{ ip, dns_ptr: reverseName(ip) }] : [];
  return { type, ip, dns_ptr, blocked: false, protection: { delete: false } };
}

function refuseIfAssigned(holder: number | null): void {
  if (holder !== null)
    throw new ApiError("must_be_unassigned", `the IP is still assigned to server ${holder}`);
}

const description = z.string().nullable();
const floatingChanges = renameBody.extend({ description });
const floatingBody = namedBody.extend({
  name: nameField.optional(),
  type: z.enum(IP_TYPES),
  server: idField.optional(),
  home_location: idOrNameField.optional(),
  description: description.default(null),
});

export const floatingIPs: Kind<FakeFloatingIP> = {
  type: "floating_ip",
  records: (project) => project.floatingIPs,
  create: createFloatingIP,
  update: (body) => readChanges(floatingChanges, body),
  remove({ server, type, ip }, { cloud }) {
    refuseIfAssigned(server);
    return () => cloud.pools.floating[type].release(ip);
  },
  actions: {
    assign: action("assign_floating_ip", z.strictObject({ server: idField }), assignFloatingIP, {
      involves: (_, { server }) => ({ related: serverResource(server) }),
    }),
    unassign: action(
      "unassign_floating_ip",
      noBody,
      (address: FakeFloatingIP) => setting(address, { server: null }),
      {
        involves: ({ server }) => ({ related: serverResource(server) }),
      },
    ),
    change_dns_ptr: action("change_dns_ptr", pointerBody, changePointer),
    change_protection: changeProtection(),
  },
};

export const floatingIPsOf = (project: Project, serverID: number) =>
  where(project.floatingIPs, ({ server }) => server === serverID);

function createFloatingIP(body: unknown, project: Project) {
  const { type, server, home_location, description, name, labels } = parseBody(floatingBody, body);
  const home = server ? mustFind(project.servers, server, "server").location : undefined;
  const location =
    home && home_location === undefined ? home : mustFindLocation(home_location, "home_location");
  if (name !== undefined) refuseIfNameTaken(project.floatingIPs, name);
  const ip = project.cloud.pools.floating[type].take();
  const record = store(project.floatingIPs, {
    ...newRecord(project, { name: name ?? ip, labels }),
    ...newAddress(type, ip),
    description,
    server: null,
    home_location: location,
  });
  if (!server) return { record, action: null };
  const action = project.runner.start({
    command: "assign_floating_ip",
    resource: { id: record.id, type: "floating_ip" },
    related: serverResource(server),
    prepare: () => assignFloatingIP(record, { server }, project),
  });
  return { record, action };
}

function assignFloatingIP(address: FakeFloatingIP, { server }: { server: number }, project: Project): Effect {
  mustFind(project.servers, server, "server");
  if (address.server === server)
    throw new ApiError("floating_ip_assigned", "floating IP is already assigned");
  return setting(address, { server });
}

const assignBody = z.strictObject({ assignee_type: z.literal("server"), assignee_id: idField });
const primaryChanges = renameBody.extend({ auto_delete: z.boolean() });
const primaryBody = namedBody.extend({
  ...assignBody.partial().shape,
  type: z.enum(IP_TYPES),
  location: idOrNameField.optional(),
  datacenter: idOrNameField.optional(),
  auto_delete: z.boolean().default(false),
});

const primaryActions: Record<string, ActionHandler<FakePrimaryIP>> = {
  assign: action("assign_primary_ip", assignBody, assignPrimaryIP, {
    involves: (_, { assignee_id }) => ({ locked: serverResource(assignee_id) }),
  }),
  unassign: action("unassign_primary_ip", noBody, unassignPrimaryIP, {
    involves: ({ assignee_id }) => ({ locked: serverResource(assignee_id) }),
  }),
  change_dns_ptr: action("change_dns_ptr", pointerBody, changePointer),
  change_protection: changeProtection(({ auto_delete }, isProtected) => {
    if (auto_delete && isProtected) refuse("delete", "cannot be set while auto_delete is");
  }),
};

export const primaryIPs: Kind<FakePrimaryIP> = {
  type: "primary_ip",
  records: (project) => project.primaryIPs,
  show: (address) => ({ ...address, assignee_type: "server" }),
  filters: ["ip"],
  create: createPrimaryIP,
  update(body, { protection }) {
    const changes = readChanges(primaryChanges, body);
    if (changes.auto_delete && protection.delete)
      refuse("auto_delete", "cannot be set while the IP is protected");
    return changes;
  },
  lockedFor: ["update", "delete"],
  remove({ assignee_id, type, ip }, { cloud }) {
    refuseIfAssigned(assignee_id);
    return () => cloud.pools.primary[type].release(ip);
  },
  actions: Object.fromEntries(
    Object.entries(primaryActions).map(([name, handle]) => [name, allowingOwnID(handle)]),
  ),
};

/** hcloud-go repeats the path's ID in the body of these actions. */
function allowingOwnID(handle: ActionHandler<FakePrimaryIP>): ActionHandler<FakePrimaryIP> {
  return (subject, body) => {
    const { ID, ...rest } = parseBody(z.looseObject({}), body);
    return handle(subject, ID === subject.resource.id ? rest : body);
  };
}

function createPrimaryIP(body: unknown, project: Project) {
  const input = parseBody(primaryBody, body);
  const { type, assignee_id, datacenter, auto_delete } = input;
  const server = assignee_id ? mustFind(project.servers, assignee_id, "server") : undefined;
  const asked = input.location ?? (datacenter && locationOfDatacenter(datacenter));
  const location = server && asked === undefined ? server.location : mustFindLocation(asked);
  refuseIfNameTaken(project.primaryIPs, input.name);
  if (server) checkAssignee({ type, location }, server);
  project.runner.refuseIfBusy(...serverResource(assignee_id));
  const record = store(project.primaryIPs, {
    ...newRecord(project, input, project.cloud.nextPrimaryIPID()),
    ...newAddress(type, project.cloud.pools.primary[type].take()),
    location,
    auto_delete,
    assignee_id: null,
  });
  if (!assignee_id) return { record };
  const action = project.runner.start({
    command: "assign_primary_ip",
    resource: { id: record.id, type: "primary_ip" },
    locked: serverResource(assignee_id),
    prepare: () => assignPrimaryIP(record, { assignee_id }, project),
  });
  return { record, action };
}

export function refuseUnlessOff({ status }: ServerRecord): void {
  if (status !== "off") throw new ApiError("server_not_stopped", "the server must be powered off");
}

function checkAssignee(
  { type, location }: Pick<FakePrimaryIP, "type" | "location">,
  server: ServerRecord,
): void {
  refuseUnlessOff(server);
  if (server[type]) throw new ApiError(`server_has_${type}`, `the server already has an ${type} address`);
  if (location.name !== server.location.name) throw elsewhere();
}

export const elsewhere = () =>
  new ApiError("primary_ip_datacenter_mismatch", "the primary IP is in another location");

function assignPrimaryIP(address: FakePrimaryIP, input: { assignee_id: number }, project: Project): Effect {
  const server = mustFind(project.servers, input.assignee_id, "server");
  if (address.assignee_id !== null) {
    throw new ApiError(
      "primary_ip_already_assigned",
      `the IP is already assigned to server ${address.assignee_id}`,
    );
  }
  checkAssignee(address, server);
  return () => bind(address, server);
}

function unassignPrimaryIP(address: FakePrimaryIP, _: object, project: Project): Effect {
  const server = project.servers.get(address.assignee_id ?? 0);
  if (!server) return nothing;
  refuseUnlessOff(server);
  const isTarget = [...project.loadBalancers.values()]
    .flatMap(({ targets }) => targets)
    .some(
      (target) =>
        target.type === "server" &&
        target.server.id === server.id &&
        !target.use_private_ip &&
        holds(address, target.server.ip ?? server.ipv4 ?? ""),
    );
  if (isTarget)
    throw new ApiError("server_is_load_balancer_target", "the address is a load balancer's target");
  return () => unbind(address, server);
}

export function bind(address: FakePrimaryIP, server: ServerRecord): void {
  address.assignee_id = server.id;
  server[address.type] = address.ip;
  server.primary_ips[address.type] = address.id;
}

function unbind(address: FakePrimaryIP, server: ServerRecord): void {
  address.assignee_id = null;
  server[address.type] = undefined;
  delete server.primary_ips[address.type];
}

/** Gives a new server an address that is deleted with it. */
export function givePrimaryIP(project: Project, server: ServerRecord, type: IPType, ip: string): void {
  const id = project.cloud.nextPrimaryIPID();
  const named = newRecord(project, { name: `primary_ip-${id}` }, id);
  const fields = { location: server.location, auto_delete: true, assignee_id: null };
  bind(store(project.primaryIPs, { ...named, ...newAddress(type, ip), ...fields }), server);
}

export const primaryIPsOf = (project: Project, server: ServerRecord) =>
  Object.values(server.primary_ips).flatMap((id) => project.primaryIPs.get(id) ?? []);

/** What the deletion of a server does to its addresses. */
export function releasePublicIPs(project: Project, server: ServerRecord): void {
  for (const address of floatingIPsOf(project, server.id)) address.server = null;
  for (const address of primaryIPsOf(project, server)) {
    address.assignee_id = null;
    if (!address.auto_delete) continue;
    project.primaryIPs.delete(address.id);
    project.cloud.pools.primary[address.type].release(address.ip);
  }
}
