import type { Endpoints, FakeReply } from "@mooring/core/testing";
import type { Call, Cloud, Scope } from "../cloud.ts";
import { unwrap } from "../fields.ts";
import { fieldFilter, filterKeys, isTagFilter, pageLink, pageOf, withFields } from "../listing.ts";
import { NO_CONTENT, ok } from "../service.ts";
import { octaviaError } from "./errors.ts";
import { find, type Kind } from "./kinds.ts";
import type { FakeOctaviaRecord } from "./records.ts";
import { asOfVersion, isAtLeast } from "./versions.ts";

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
  const filters = filterKeys(query).map((key) => {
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
  const kept = new URLSearchParams({ limit: String(limit) });
  const [first, last] = [page[0], page.at(-1)];
  const links = [
    ...(first && query.has("marker") ? [pageLink("previous", url, kept, first.id)] : []),
    ...(last && page.length === limit ? [pageLink("next", url, kept, last.id)] : []),
  ];
  const many = `${view.kind.one}s`;
  return ok({ [many]: page.map((item) => present(call, view, item)), [`${many}_links`]: links });
}

function limitOf({ cloud, query }: Call): number {
  const asked = query.get("limit") ?? String(cloud.options.pageMax);
  if (!/^\d+$/.test(asked)) throw octaviaError(400, `Supplied pagination limit '${asked}' is not valid.`);
  if (Number(asked) === 0)
    throw octaviaError(500, "'>=' not supported between instances of 'int' and 'NoneType'");
  return Math.min(Number(asked), cloud.options.pageMax);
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
