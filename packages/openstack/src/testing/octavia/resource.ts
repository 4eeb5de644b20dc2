import { randomUUID } from "node:crypto";
import { type Endpoints, type FakeReply, Refusal } from "@mooring/core/testing";
import { z } from "zod";
import {
  type Call,
  type Cloud,
  isAtQuota,
  type Kind,
  kindOf,
  NO_CONTENT,
  ok,
  type Scope,
  where,
} from "../cloud.ts";
import {
  fieldFilter,
  filterKeys,
  isTagFilter,
  minorOf,
  pageLink,
  pageOf,
  textField,
  unwrap,
  withFields,
} from "../requests.ts";
import type { FakeListener, FakeLoadBalancer, FakeMember, FakeOctaviaRecord, FakePool } from "./records.ts";

export const octaviaErrorBody = (status: number, faultstring: string) => ({
  faultcode: status < 500 ? "Client" : "Server",
  faultstring,
  debuginfo: null,
});

export const octaviaError = (status: number, message: string) =>
  new Refusal({ status, body: octaviaErrorBody(status, message) });

export const invalid = (detail: string) => octaviaError(400, `Validation failure: ${detail}`);
export const invalidOption = (value: string, option: string) =>
  octaviaError(400, `${value} is not a valid option for ${option}`);
export const unsupported = ({ provider }: Pick<FakeLoadBalancer, "provider">, reason: string) =>
  octaviaError(501, `Provider '${provider}' does not support a requested option: ${reason}`);
export const forbidden = () => octaviaError(403, "Policy does not allow this request to be performed.");

export const BALANCER: Kind<FakeLoadBalancer> = {
  one: "loadbalancer",
  title: "Load Balancer",
  records: ({ state }) => state.loadBalancers,
};
export const LISTENER: Kind<FakeListener> = {
  one: "listener",
  title: "Listener",
  records: ({ state }) => state.listeners,
};
export const POOL: Kind<FakePool> = {
  one: "pool",
  title: "Pool",
  records: ({ state }) => state.pools,
};
export const MEMBER: Kind<FakeMember> = {
  one: "member",
  title: "Member",
  records: ({ state }) => state.members,
};
export const MONITOR = kindOf("healthmonitor", "Health Monitor", ({ state }) => state.healthMonitors);

export const notFound = ({ title }: Kind<unknown>, id: string) =>
  octaviaError(404, `${title} ${id} not found.`);

/** Unlike Nova and Neutron, Octavia admits that another project's record exists. */
export function find<Item extends FakeOctaviaRecord>(scope: Scope, kind: Kind<Item>, id = ""): Item {
  const item = kind.records(scope.cloud).get(id);
  if (!item) throw notFound(kind, id);
  if (item.project_id !== scope.projectID) throw forbidden();
  return item;
}

export const balancerOf = (scope: Scope, part: FakeListener | FakePool) =>
  find(scope, BALANCER, part.loadbalancers[0]?.id);

/** Skips references that lead nowhere, so a test may delete a record and leave its parent alone. */
export const resolve = <Item>(records: Map<string, Item>, references: readonly { id: string }[]) =>
  references.flatMap(({ id }) => records.get(id) ?? []);

export const referencesTo = (items: readonly { id: string }[]) => items.map(({ id }) => ({ id }));

export const without = (references: readonly { id: string }[], { id }: { id: string }) =>
  references.filter((reference) => reference.id !== id);

export const addressesOf = ({ vip_address, additional_vips }: FakeLoadBalancer) => [
  vip_address,
  ...additional_vips.map(({ ip_address }) => ip_address),
];

export function purgeMember({ state }: Cloud, pool: FakePool, member: FakeMember): void {
  state.members.delete(member.id);
  pool.members = without(pool.members, member);
}

function requireQuota(scope: Scope, kind: Kind<FakeOctaviaRecord>): void {
  if (!scope.cloud.quotas.has(kind.one)) return;
  const isLeaving = ({ provisioning_status }: FakeOctaviaRecord) =>
    kind === MEMBER && provisioning_status === "PENDING_DELETE";
  const counted = where(kind.records(scope.cloud), (item) => !isLeaving(item));
  if (isAtQuota(scope, kind.one, counted))
    throw octaviaError(403, `Quota has been met for resources: ${kind.title}`);
}

/** Refuses when the quota has no room for it. */
export function newRecord(scope: Scope, kind: Kind<FakeOctaviaRecord>, needsRoom = true): FakeOctaviaRecord {
  if (needsRoom) requireQuota(scope, kind);
  return {
    id: randomUUID(),
    name: "",
    project_id: scope.projectID,
    tenant_id: scope.projectID,
    provisioning_status: "PENDING_CREATE",
    operating_status: "OFFLINE",
    admin_state_up: true,
    tags: [],
    created_at: scope.cloud.timestamp(),
    updated_at: null,
  };
}

/** The minor version of the API that brought each field, and each value. */
const FIELDS_SINCE = new Map([
  ["timeout_client_data", 1],
  ["timeout_member_connect", 1],
  ["timeout_member_data", 1],
  ["timeout_tcp_inspect", 1],
  ["tags", 5],
  ["flavor_id", 6],
  ["allowed_cidrs", 12],
  ["availability_zone", 14],
  ["additional_vips", 26],
  ["hsts_max_age", 27],
  ["hsts_include_subdomains", 27],
  ["hsts_preload", 27],
  ["vip_vnic_type", 28],
  ["vip_sg_ids", 29],
  ["vnic_type", 30],
]);
const VALUES_SINCE = new Map<unknown, number>([
  ["PROXYV2", 22],
  ["SCTP", 23],
]);

export const isAtLeast = ({ options }: Cloud, minor = 0) => minorOf(options.octaviaVersion) >= minor;

/** Leaves out the fields that this version has not heard of. */
export function asOfVersion(cloud: Cloud, record: object): Record<string, unknown> {
  const shown: Record<string, unknown> = { ...record };
  const minor = minorOf(cloud.options.octaviaVersion);
  for (const [key, since] of FIELDS_SINCE) if (since > minor) delete shown[key];
  return shown;
}

export const commonFields = z
  .strictObject({ name: textField, admin_state_up: z.boolean(), tags: z.array(textField) })
  .partial();

export function parse<Schema extends z.ZodType<object>>(
  { cloud }: Scope,
  schema: Schema,
  fields: unknown,
): z.output<Schema> {
  const unknown = (name: string) => octaviaError(400, `Unknown attribute for argument: ${name}`);
  const wrong = (name: unknown, reason: string) =>
    octaviaError(400, `Invalid input for field/attribute ${String(name)}. ${reason}`);
  const { data, error } = schema.safeParse(fields);
  if (error) {
    const [issue] = error.issues;
    if (issue?.code === "unrecognized_keys") throw unknown(issue.keys.join(", "));
    throw wrong(issue?.path[0] ?? "body", issue?.message ?? "");
  }
  for (const [name, value] of Object.entries(data)) {
    if (FIELDS_SINCE.has(name) && !isAtLeast(cloud, FIELDS_SINCE.get(name))) throw unknown(name);
    if (["protocol", "type"].includes(name) && !isAtLeast(cloud, VALUES_SINCE.get(value)))
      throw wrong(name, `Value: '${value}'.`);
  }
  return data;
}

/** How one kind of record is shown. */
export interface View<Item> {
  readonly kind: Kind<Item>;
  /** The fields that a list can be filtered by, beside those that every record has. */
  readonly filters: readonly string[];
  show?(cloud: Cloud, item: Item): object;
}

/** What sets one of Octavia's collections apart from the others. */
export interface Resource<Item> extends View<Item> {
  create(scope: Scope, fields: unknown): Item;
  update(scope: Scope, item: Item, fields: unknown): void;
  remove(call: Call, item: Item): void;
  showCreated?(cloud: Cloud, item: Item): object;
}

const COMMON_FILTERS = [
  "id",
  "name",
  "description",
  "project_id",
  "tenant_id",
  "provisioning_status",
  "operating_status",
  "admin_state_up",
];

const present = <Item extends object>({ cloud, query }: Call, view: View<Item>, item: Item) =>
  withFields(asOfVersion(cloud, view.show?.(cloud, item) ?? item), query);

export const itemReply = <Item extends object>(call: Call, view: View<Item>, item: Item, status = 200) => ({
  status,
  body: { [view.kind.one]: present(call, view, item) },
});

export function listReply<Item extends FakeOctaviaRecord>(
  call: Call,
  view: View<Item>,
  records: Iterable<Item>,
): FakeReply {
  const { cloud, query, url, projectID } = call;
  const filters = (cloud.options.octaviaFilters ? filterKeys(query) : []).map((key) => {
    const isKnown = isTagFilter(key)
      ? isAtLeast(cloud, 5)
      : [...COMMON_FILTERS, ...view.filters].includes(key);
    if (!isKnown) throw octaviaError(400, "One or more of the filter arguments are invalid.");
    return fieldFilter(/^load_?balancer_id$/.test(key) ? "loadbalancers" : key, query.getAll(key));
  });
  const limit = limitOf(call);
  const page = pageOf({
    records,
    matches: (item) => item.project_id === projectID && filters.every((passes) => passes(item)),
    query,
    limit,
    unknownMarker: (marker) => octaviaError(400, `Supplied pagination marker '${marker}' is not valid.`),
  });
  // Octavia's links drop the filters.
  const kept = new URLSearchParams({ limit: limit === Infinity ? "None" : String(limit) });
  const [first, last] = [page[0], page.at(-1)];
  const links = [
    ...(first && query.has("marker") ? [pageLink("previous", url, kept, first.id)] : []),
    ...(last && (page.length === limit || limit === Infinity) ? [pageLink("next", url, kept, last.id)] : []),
  ];
  const many = `${view.kind.one}s`;
  return ok({ [many]: page.map((item) => present(call, view, item)), [`${many}_links`]: links });
}

function limitOf({ cloud, query }: Call): number {
  const asked = query.get("limit") ?? String(cloud.options.pageMax);
  if (!/^\d+$/.test(asked)) throw octaviaError(400, `Supplied pagination limit '${asked}' is not valid.`);
  // A limit of 0 lifts even the cloud's own.
  return Math.min(Number(asked), cloud.options.pageMax) || Infinity;
}

export function resourceEndpoints<Item extends FakeOctaviaRecord>(resource: Resource<Item>): Endpoints<Call> {
  const { kind, showCreated = resource.show } = resource;
  const path = `/lbaas/${kind.one}s`;
  return {
    [`GET ${path}`]: (call) => listReply(call, resource, kind.records(call.cloud).values()),
    [`POST ${path}`]: (call) =>
      itemReply(
        call,
        { ...resource, show: showCreated },
        resource.create(call, unwrap(call.body, kind.one)),
        201,
      ),
    [`GET ${path}/:id`]: (call, id) => itemReply(call, resource, find(call, kind, id)),
    [`PUT ${path}/:id`](call, id) {
      const item = find(call, kind, id);
      resource.update(call, item, unwrap(call.body, kind.one));
      return itemReply(call, resource, item);
    },
    [`DELETE ${path}/:id`](call, id) {
      resource.remove(call, find(call, kind, id));
      return NO_CONTENT;
    },
  };
}
