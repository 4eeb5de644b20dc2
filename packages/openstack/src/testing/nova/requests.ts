import type { FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, ok } from "../cloud.ts";
import { pageLink, pageOf, textField } from "../requests.ts";
import { novaError } from "./servers.ts";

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
