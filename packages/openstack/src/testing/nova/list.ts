import type { FakeReply } from "@mooring/core/testing";
import { where } from "../cloud.ts";
import { filterKeys, pageLink, pageOf } from "../listing.ts";
import { ok } from "../service.ts";
import { novaError } from "./errors.ts";
import type { NovaCall } from "./microversion.ts";
import type { Server } from "./records.ts";

/** Nova knows these, so they are no error at any microversion. */
const KNOWN_FILTERS =
  /^(name|status|flavor|image|ip6?|host|deleted|all_tenants|availability_zone|(project|tenant|user)_id|changes-(since|before)|(not-)?tags(-any)?|reservation_id|locked)$/;

export function listReply<Item extends { id: string }>(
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
export function listServers(call: NovaCall, show: (page: Server[]) => object[]): FakeReply {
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
