import { randomUUID } from "node:crypto";
import { type Endpoints, Refusal } from "@mooring/core/testing";
import type { z } from "zod";
import { type Call, type Cloud, isAtQuota, type Kind, kindOf, NO_CONTENT, ok, type Scope } from "../cloud.ts";
import {
  type Filter,
  fieldFilter,
  filterKeys,
  isTagFilter,
  pageLink,
  pageOf,
  unwrap,
  withFields,
} from "../requests.ts";
import type {
  FakeNetwork,
  FakeNeutronRecord,
  FakePort,
  FakeSecurityGroupRule,
  FakeSubnet,
} from "./records.ts";

export const neutronErrorBody = (type: string, message: string) => ({
  NeutronError: { type, message, detail: "" },
});

export const neutronError = (status: number, type: string, message: string) =>
  new Refusal({ status, body: neutronErrorBody(type, message) });

export const badRequest = (message: string) => neutronError(400, "HTTPBadRequest", message);
export const badRequestFor = (subject: string, reason: string) =>
  neutronError(400, "BadRequest", `Bad ${subject} request: ${reason}.`);
export const invalidInput = (reason: string) =>
  neutronError(400, "InvalidInput", `Invalid input for operation: ${reason}.`);
export const wrongPath = () => neutronError(404, "HTTPNotFound", "The resource could not be found.");
export const forbidden = (rule: string) =>
  neutronError(403, "PolicyNotAuthorized", `rule:${rule} is disallowed by policy`);

export const messageOf = ({ reply }: Refusal) =>
  String(unwrap(unwrap(reply.body, "NeutronError"), "message"));

export function parse<Schema extends z.ZodType>(schema: Schema, fields: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(fields);
  if (!error) return data;
  const [issue] = error.issues;
  if (issue?.code === "unrecognized_keys")
    throw badRequest(`Unrecognized attribute(s) '${issue.keys.join(", ")}'`);
  if (!issue?.path[0]) throw badRequest("Resource body required");
  throw badRequest(`Invalid input for ${String(issue.path[0])}. Reason: ${issue.message}.`);
}

export const NETWORK: Kind<FakeNetwork> = {
  one: "network",
  title: "Network",
  records: ({ state }) => state.networks,
  isShared: (_, network) => network.shared || network["router:external"],
};

export const SUBNET: Kind<FakeSubnet> = {
  one: "subnet",
  title: "Subnet",
  records: ({ state }) => state.subnets,
  isShared({ cloud }, subnet) {
    const network = cloud.state.networks.get(subnet.network_id);
    return Boolean(network?.shared || (network?.["router:external"] && cloud.options.externalSubnetsVisible));
  },
};

export const PORT: Kind<FakePort> = {
  one: "port",
  title: "Port",
  records: ({ state }) => state.ports,
  isShared: ({ cloud, projectID }, port) =>
    cloud.state.networks.get(port.network_id)?.project_id === projectID,
};

export const SUBNET_POOL = kindOf("subnetpool", "Subnet Pool", ({ state }) => state.subnetPools);
export const ROUTER = kindOf("router", "Router", ({ state }) => state.routers);
export const FLOATING_IP = kindOf("floatingip", "Floating IP", ({ state }) => state.floatingIPs);
export const TRUNK = kindOf("trunk", "Trunk", ({ state }) => state.trunks);
export const GROUP = kindOf("security_group", "Security Group", ({ state }) => state.securityGroups);

export const RULE: Kind<FakeSecurityGroupRule> = {
  one: "security_group_rule",
  title: "Security Group Rule",
  records: ({ state }) =>
    new Map(
      [...state.securityGroups.values()].flatMap((group) =>
        group.security_group_rules.map((rule) => [rule.id, rule] as const),
      ),
    ),
};

const isVisible = <Item extends FakeNeutronRecord>(scope: Scope, kind: Kind<Item>, item: Item) =>
  (scope.projectID !== "" && item.project_id === scope.projectID) || kind.isShared?.(scope, item) === true;

const notFound = ({ title }: Kind<unknown>, id: string) =>
  neutronError(404, `${title.replaceAll(" ", "")}NotFound`, `${title} ${id} could not be found.`);

export function lookUp<Item extends FakeNeutronRecord>(scope: Scope, kind: Kind<Item>, id: string) {
  const item = kind.records(scope.cloud).get(id);
  return item && isVisible(scope, kind, item) ? item : undefined;
}

/** Another project's record is as missing as a deleted one. */
export function find<Item extends FakeNeutronRecord>(scope: Scope, kind: Kind<Item>, id: string): Item {
  const item = lookUp(scope, kind, id);
  if (!item) throw notFound(kind, id);
  return item;
}

function checkQuota(scope: Scope, kind: Kind<FakeNeutronRecord>): void {
  if (scope.cloud.quotas.has(kind.one) && isAtQuota(scope, kind.one, kind.records(scope.cloud).values()))
    throw neutronError(409, "OverQuota", `Quota exceeded for resources: ['${kind.one}'].`);
}

export function newRecord({ cloud, projectID }: Scope): FakeNeutronRecord {
  const now = `${cloud.timestamp()}Z`;
  return {
    id: randomUUID(),
    project_id: projectID,
    tenant_id: projectID,
    description: "",
    tags: [],
    revision_number: 1,
    created_at: now,
    updated_at: now,
  };
}

/** Makes the changes, and counts a new revision. */
export function revise(cloud: Cloud, record: FakeNeutronRecord, changes: object = {}): void {
  Object.assign(record, changes);
  record.revision_number += 1;
  record.updated_at = `${cloud.timestamp()}Z`;
}

/** What sets one of Neutron's collections apart from the others. */
export interface Resource<Item> {
  readonly kind: Kind<Item>;
  /** The fields that a list can be filtered by, beside those that every record has. */
  readonly filters: readonly string[];
  /** Fields that the default policy keeps for admins, each with the value that anyone may give a new record. */
  readonly adminOnly?: Readonly<Record<string, unknown>>;
  create(scope: Scope, fields: unknown): Item;
  /** Checks an update, and gives the changes to make. */
  changes?(scope: Scope, item: Item, fields: unknown): object;
  remove(scope: Scope, item: Item): void;
  show?(scope: Scope, item: Item): object;
}

export const pathOf = ({ one }: Kind<unknown>) => `/${one.replaceAll("_", "-")}s`;

/** Finds a record in order to change it. */
export function findForWrite<Item extends FakeNeutronRecord>(call: Call, kind: Kind<Item>, id: string): Item {
  const item = find(call, kind, id);
  if (item.project_id !== call.projectID) throw forbidden(`update_${kind.one}`);
  // Any other spelling is ignored, and the write goes through.
  const [, expected] = /^revision_number=(\d+)$/.exec(call.headers["if-match"] ?? "") ?? [];
  const isChecked = call.cloud.options.neutronExtensions.includes("revision-if-match");
  const isCurrent =
    Number(expected) === item.revision_number || call.cloud.portRaces.stillShows(item, Number(expected));
  if (isChecked && expected && !isCurrent) {
    const message = `Constrained to ${expected}, but current revision is ${item.revision_number}`;
    throw neutronError(412, "RevisionNumberConstraintFailed", message);
  }
  return item;
}

/** Applies the policy to a request's fields, and leaves out those that only repeat a default. */
function permitted(scope: Scope, resource: Resource<unknown>, verb: "create" | "update", fields: unknown) {
  if (typeof fields !== "object" || fields === null) return fields;
  const { adminOnly = {}, kind } = resource;
  const defaults = { ...adminOnly, project_id: scope.projectID, tenant_id: scope.projectID };
  const entries = Object.entries(fields).filter(
    ([key, value]) => verb === "update" || value !== unwrap(defaults, key),
  );
  const [denied] = entries.find(([key]) => Object.hasOwn(defaults, key)) ?? [];
  if (denied) throw forbidden(`${verb}_${kind.one}:${denied}`);
  return Object.fromEntries(entries);
}

export function resourceEndpoints<Item extends FakeNeutronRecord>(resource: Resource<Item>): Endpoints<Call> {
  const { kind, changes, show = (_: Scope, item: Item) => item } = resource;
  const path = pathOf(kind);
  const many = `${kind.one}s`;
  const reply = (call: Call, item: Item) => ({ [kind.one]: withFields(show(call, item), call.query) });

  /** A bulk create makes all of its records or none. */
  function createAll(call: Call, bodies: readonly unknown[]): Item[] {
    const created: Item[] = [];
    try {
      for (const fields of bodies) {
        checkQuota(call, kind);
        created.push(resource.create(call, permitted(call, resource, "create", fields)));
      }
      return created;
    } catch (error) {
      for (const item of created) resource.remove(call, item);
      throw error;
    }
  }

  return {
    [`GET ${path}`](call) {
      const { items, links } = listPage(call, kind, resource.filters);
      const shown = items.map((item) => withFields(show(call, item), call.query));
      return ok({ [many]: shown, [`${many}_links`]: links });
    },
    [`POST ${path}`](call) {
      const bulk = unwrap(call.body, many);
      const isBulk = Array.isArray(bulk);
      const created = createAll(call, isBulk ? bulk : [unwrap(call.body, kind.one)]);
      const shown = created.map((item) => show(call, item));
      return { status: 201, body: isBulk ? { [many]: shown } : { [kind.one]: shown[0] } };
    },
    [`GET ${path}/:id`]: (call, id) => ok(reply(call, find(call, kind, id))),
    [`DELETE ${path}/:id`](call, id) {
      resource.remove(call, findForWrite(call, kind, id));
      return NO_CONTENT;
    },
    ...(changes && {
      [`PUT ${path}/:id`](call: Call, id: string) {
        const item = findForWrite(call, kind, id);
        const fields = permitted(call, resource, "update", unwrap(call.body, kind.one));
        revise(call.cloud, item, changes(call, item, fields));
        return ok(reply(call, item));
      },
    }),
  };
}

const COMMON_FILTERS = ["id", "project_id", "tenant_id", "description", "revision_number"];

function listPage<Item extends FakeNeutronRecord>(call: Call, kind: Kind<Item>, known: readonly string[]) {
  const { cloud, query, url } = call;
  const keys = filterKeys(query);
  const unknown = keys.find((key) => !isTagFilter(key) && ![...COMMON_FILTERS, ...known].includes(key));
  if (unknown) throw badRequest(`['${unknown}'] is invalid attribute for filtering`);
  const filters = keys.map((key) =>
    key === "fixed_ips" ? fixedIPFilter(query.getAll(key)) : fieldFilter(key, query.getAll(key)),
  );
  const limit = limitOf(call);
  const items = pageOf({
    records: kind.records(cloud).values(),
    matches: (item) => isVisible(call, kind, item) && filters.every((passes) => passes(item)),
    query,
    limit,
    unknownMarker: (marker) => notFound(kind, marker),
  });
  const [first, last] = [items[0], items.at(-1)];
  const links = [
    ...(last && items.length === limit ? [pageLink("next", url, query, last.id)] : []),
    pageLink("previous", url, query, first?.id),
  ];
  return { items, links };
}

function limitOf({ cloud, query }: Call): number {
  const asked = query.get("limit") ?? "0";
  if (!/^\d+$/.test(asked))
    throw badRequestFor("limit", `Limit must be an integer 0 or greater and not '${asked}'`);
  return Math.min(Number(asked) || Infinity, cloud.options.pageMax);
}

/** Reads `fixed_ips=ip_address=10.0.0.5&fixed_ips=subnet_id=...`. */
function fixedIPFilter(conditions: readonly string[]): Filter {
  const wanted = new URLSearchParams(conditions.join("&"));
  const filters = [...new Set(wanted.keys())].map((key): Filter => {
    const values = wanted.getAll(key);
    if (key !== "ip_address_substr") return fieldFilter(key, values);
    return (ip) => values.some((part) => String(unwrap(ip, "ip_address")).includes(part));
  });
  return (port) => {
    const fixedIPs = unwrap(port, "fixed_ips");
    return Array.isArray(fixedIPs) && fixedIPs.some((ip) => filters.every((passes) => passes(ip)));
  };
}
