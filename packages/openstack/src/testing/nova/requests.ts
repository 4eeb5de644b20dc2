import { type FakeReply, Refusal } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, ok } from "../cloud.ts";
import { pageLink, pageOf, textField, unwrap } from "../requests.ts";
import type { FakeNovaServer } from "./records.ts";
import { cellIsDown, findServer, type NovaCall, novaError, statesOf } from "./servers.ts";

export const nameField = textField.regex(/^[^\s\p{C}]([^\p{C}]*[^\s\p{C}])?$/u);
export const metadataField = z.record(z.string().regex(/^[\w:. -]{1,255}$/), textField);
export const tagsField = z.array(z.string().regex(/^[^,/]{1,60}$/)).max(50);

/** Like Nova, this quotes the value that it refuses. */
export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const result = schema.safeParse(body, { reportInput: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const value = typeof issue?.input === "string" ? issue.input : JSON.stringify(issue?.input);
  const field = String(issue?.path.at(-1) ?? "body");
  throw novaError(400, `Invalid input for field/attribute ${field}. Value: ${value}. ${issue?.message}`);
}

/** `since` has the microversion that brought each field of the body's `key`. */
export function refuseEarlyFields(
  { body, minor }: NovaCall,
  key: string,
  since: Record<string, number>,
): void {
  const given = unwrap(body, key);
  for (const [field, first] of Object.entries(since))
    if (minor < first && unwrap(given, field) !== undefined)
      throw novaError(400, `Additional properties are not allowed ('${field}' was unexpected)`);
}

/** What Nova has and this fake lacks answers 501, so that nothing is dropped in silence. */
export const lacking = (what: string) =>
  new Refusal({ status: 501, body: `This fake does not implement ${what}. The real cloud may.` });

export const ACCEPTED: FakeReply = { status: 202, headers: { "content-type": "application/json" } };

const MAX_METADATA_ITEMS = 128;

export function checkMetadataQuota(metadata: object): void {
  if (Object.keys(metadata).length > MAX_METADATA_ITEMS)
    throw novaError(403, `Maximum number of metadata items exceeds ${MAX_METADATA_ITEMS}`);
}

export function findReachable(call: NovaCall, id: string): FakeNovaServer {
  const server = findServer(call, id);
  if (server.cellDown) throw cellIsDown();
  return server;
}

export function findUnlocked(call: NovaCall, id: string): FakeNovaServer {
  const server = findReachable(call, id);
  if (server.lock) throw novaError(409, `Instance ${id} is locked`);
  return server;
}

export function refuseUnless(
  server: FakeNovaServer,
  verb: string,
  statuses: readonly string[],
  task = server.task,
): void {
  const cannot = (why: string) =>
    novaError(409, `Cannot '${verb}' instance ${server.id} while it is in ${why}`);
  const isRebooting = server.status.endsWith("REBOOT");
  if (!statuses.includes(server.status) && !(isRebooting && task))
    throw cannot(`vm_state ${statesOf(server)[0]}`);
  if (task) throw cannot(`task_state ${task}`);
  if (!server.launched) throw cannot("launched_at None");
}

export function listReply<Item extends { id: string }>(
  { cloud, query, url }: Call,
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
