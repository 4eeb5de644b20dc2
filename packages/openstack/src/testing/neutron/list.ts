import type { Call } from "../cloud.ts";
import { unwrap } from "../fields.ts";
import { type Filter, fieldFilter, filterKeys, isTagFilter, pageLink, pageOf } from "../listing.ts";
import { badRequest, neutronError } from "./errors.ts";
import { isVisible, type Kind, notFound } from "./kinds.ts";
import type { FakeNeutronRecord } from "./records.ts";

const COMMON_FILTERS = ["id", "project_id", "tenant_id", "description", "revision_number"];

export function listPage<Item extends FakeNeutronRecord>(
  call: Call,
  kind: Kind<Item>,
  known: readonly string[],
) {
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
  if (!/^\d+$/.test(asked)) {
    const message = `Bad limit request: Limit must be an integer 0 or greater and not '${asked}'.`;
    throw neutronError(400, "BadRequest", message);
  }
  return Math.min(Number(asked) || Infinity, cloud.options.pageMax);
}

/** Reads `fixed_ips=ip_address=10.0.0.5&fixed_ips=subnet_id=...`. */
function fixedIPFilter(conditions: readonly string[]): Filter {
  const wanted = new URLSearchParams(conditions.join("&"));
  const filters = [...new Set(wanted.keys())].map((key) => fieldFilter(key, wanted.getAll(key)));
  return (port) => {
    const fixedIPs = unwrap(port, "fixed_ips");
    return Array.isArray(fixedIPs) && fixedIPs.some((ip) => filters.every((passes) => passes(ip)));
  };
}
