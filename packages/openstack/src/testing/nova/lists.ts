import type { FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { where } from "../cloud.ts";
import { fieldFilter, filterKeys, isTagFilter } from "../requests.ts";
import type { FakeNovaServer } from "./records.ts";
import { listReply } from "./requests.ts";
import { type NovaCall, novaError, portsOf } from "./servers.ts";

/** Nova knows these too, so they are no error at any microversion. */
const KNOWN_FILTERS = /^(status|host|deleted|all_tenants|(project|tenant|user)_id|(not-)?tags(-any)?)$/;

/** Newest first. */
export function listServers(call: NovaCall, show: (page: FakeNovaServer[]) => object[]): FakeReply {
  const { cloud, projectID, query, minor } = call;
  const matches = serverFilter(call);
  const own = where(cloud.servers, (server) => server.projectID === projectID).reverse();
  const reachable = (server: FakeNovaServer) =>
    !server.cellDown && server.listedAt <= cloud.clock.now() && matches(server);
  // Servers of a cell that is down are added only to a list without filters or paging, whatever its size.
  const unreachable = minor >= 69 && query.size === 0 ? own.filter((server) => server.cellDown) : [];
  return listReply(call, "servers", {
    records: own,
    matches: reachable,
    show: (page) => show([...unreachable, ...page]),
  });
}

type Test = (server: FakeNovaServer) => boolean;

const STATUSES =
  /^(ACTIVE|BUILD|ERROR|MIGRATING|PASSWORD|PAUSED|(HARD_)?REBOOT|REBUILD|RESCUE|(REVERT_|VERIFY_)?RESIZE|SHELVED(_OFFLOADED)?|SHUTOFF|SOFT_DELETED|SUSPENDED)$/;

const byAddress =
  (key: string, isIPv6: boolean) =>
  (text: string, call: NovaCall): Test => {
    const pattern = patternOf(key, `^${text}`);
    return (server) =>
      portsOf(call.cloud, server)
        .flatMap((port) => port.fixed_ips)
        .some(({ ip_address }) => ip_address.includes(":") === isIPv6 && pattern.test(ip_address));
  };

const byPattern =
  (key: string, read: (server: FakeNovaServer) => string | null) =>
  (text: string): Test => {
    const pattern = patternOf(key, text);
    return (server) => pattern.test(read(server) ?? "");
  };

/** `direction` is 1 for changes since the time, and -1 for those before it. */
const byChange =
  (key: string, direction: number) =>
  (text: string): Test => {
    const zoned = /T[\d:.]+$/.test(text) ? `${text}Z` : text;
    const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(zoned) : Number.NaN;
    if (Number.isNaN(time)) throw invalid(key, text, "date-time");
    return ({ updated }) => (Date.parse(`${updated}Z`) - time) * direction >= 0;
  };

function byLock(text: string): Test {
  const { data: locked } = z.stringbool().safeParse(text);
  if (locked === undefined) throw invalid("locked", text, "boolean");
  return ({ lock }) => (lock !== undefined) === locked;
}

/** The filters that a member may use, with the microversion that allowed each. Nova ignores the others. */
const FILTERS: Record<string, readonly [since: number, (text: string, call: NovaCall) => Test]> = {
  name: [1, byPattern("name", ({ name }) => name)],
  flavor: [1, (id) => (server) => server.flavor.id === id],
  image: [1, (id) => (server) => server.imageID === id],
  reservation_id: [1, (id) => (server) => server.reservationID === id],
  ip: [1, byAddress("ip", false)],
  ip6: [5, byAddress("ip6", true)],
  "changes-since": [1, byChange("changes-since", 1)],
  "changes-before": [66, byChange("changes-before", -1)],
  locked: [73, byLock],
  availability_zone: [83, (zone) => (server) => server.zone === zone],
  key_name: [83, byPattern("key_name", ({ key_name }) => key_name)],
};

function serverFilter(call: NovaCall): Test {
  const { query, minor } = call;
  const unknown = filterKeys(query).find((key) => !Object.hasOwn(FILTERS, key) && !KNOWN_FILTERS.test(key));
  if (unknown && minor >= 75)
    throw novaError(400, `Additional properties are not allowed ('${unknown}' was unexpected)`);
  if (/^(|1|true|yes|on)$/i.test(query.get("all_tenants") ?? "no"))
    throw novaError(
      403,
      "Policy doesn't allow os_compute_api:servers:detail:get_all_tenants to be performed.",
    );
  const statuses = query.getAll("status").map((status) => status.toUpperCase());
  if (statuses.includes("DELETED")) throw novaError(403, "Only administrators may list deleted instances");
  if (minor >= 38 && statuses.length > 0 && !statuses.some((status) => STATUSES.test(status)))
    throw novaError(400, "Invalid status value");
  const tests = filterKeys(query).flatMap((key): Test[] => {
    if (isTagFilter(key)) return minor >= 26 ? [fieldFilter(key, query.getAll(key))] : [];
    const filter = Object.hasOwn(FILTERS, key) && FILTERS[key];
    return filter && minor >= filter[0] ? [filter[1](query.get(key) ?? "", call)] : [];
  });
  return (server) =>
    (statuses.length > 0 ? statuses.includes(server.status) : !server.status.endsWith("DELETED")) &&
    tests.every((passes) => passes(server));
}

const invalid = (key: string, text: string, format: string) =>
  novaError(400, `Invalid input for query parameters ${key}. Value: ${text}. '${text}' is not a '${format}'`);

/** An unanchored regular expression that ignores case. */
function patternOf(key: string, text: string): RegExp {
  if (text === "") throw invalid(key, text, "regex");
  try {
    return new RegExp(text, "i");
  } catch {
    throw invalid(key, text, "regex");
  }
}
