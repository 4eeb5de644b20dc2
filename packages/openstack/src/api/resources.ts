import { isDeepStrictEqual } from "node:util";
import { isCloudError } from "@mooring/core";
import {
  type ApiClient,
  type Query,
  type ReplyMemo,
  readAllPages,
  unlessNotFound,
  urlPath,
} from "@mooring/core/driver";
import { z } from "zod";
import type { Signal } from "./keystone.ts";

/** A write as plain data. */
export interface Write {
  readonly operation: string;
  readonly method: "POST" | "PUT" | "DELETE";
  readonly path: string;
  readonly query?: Query | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: unknown;
}

export interface ResourceKind<Item> {
  /** The collection's path, such as `/lbaas/pools`. */
  readonly path: string;
  /** The keys under which replies and requests carry many, and one. */
  readonly many: string;
  readonly one: string;
  readonly schema: z.ZodType<Item>;
}

const linksSchema = z.array(z.object({ rel: z.string(), href: z.string() })).nullish();

export const nextLink = (links: unknown) =>
  linksSchema.safeParse(links).data?.find(({ rel }) => rel === "next")?.href;

/** Of a `next` link only the marker is taken: Octavia's drops the filters, and a proxied API's names the wrong host. */
function nextMarker(links: unknown): string | undefined {
  const href = nextLink(links);
  return href === undefined
    ? undefined
    : (new URLSearchParams(href.slice(href.indexOf("?"))).get("marker") ?? "");
}

/** Apache and nginx refuse a request line past 8 KB. Half of that leaves room for a proxy's path and the marker. */
const MAX_QUERY_LENGTH = 4_000;
/** A repeated filter means "any of these", except for these keys. */
const NOT_ALTERNATIVES = /^(fields|tags|not-tags(-any)?|sort(_key|_dir)?)$/;

/** Queries that are short enough to send, and together find what this one would. */
function splitQuery(query: Query): Query[] {
  const filters = Object.entries(query).map(([key, value]) => ({ key, values: [value ?? []].flat() }));
  const pairs = filters.flatMap(({ key, values }) =>
    values.map((value): [string, string] => [key, String(value)]),
  );
  if (String(new URLSearchParams(pairs)).length <= MAX_QUERY_LENGTH) return [query];
  const [longest] = filters
    .filter(({ key, values }) => values.length > 1 && !NOT_ALTERNATIVES.test(key))
    .sort((a, b) => b.values.length - a.values.length);
  if (!longest) return [query];
  const { key, values } = longest;
  const middle = Math.ceil(values.length / 2);
  return [values.slice(0, middle), values.slice(middle)].flatMap((half) =>
    splitQuery({ ...query, [key]: half }),
  );
}

/** How often a list is begun again because the item that marked its next page was deleted meanwhile. */
const MAX_RESTARTS = 3;

/** Neutron answers such a marker with 404, and Nova and Octavia with 400. */
const refusesMarker = (error: unknown) =>
  isCloudError(error) && (error.status === 400 || error.status === 404);

type Earlier<Item> = (id: string) => Item | undefined;

/**
 * A list of `schema`, in which the `earlier` reading of an item stands for a new one that says the same. A copy of each
 * server from each list would make the heap of a large cluster grow severalfold.
 */
function unlessChanged<Item>(schema: z.ZodType<Item>, earlier: Earlier<Item>): z.ZodType<Item[]> {
  return z.custom<unknown[]>(Array.isArray, "expected array").transform((items, context) =>
    items.map((sent, index) => {
      const known = earlier(Object(sent).id);
      // Where only the fields that we read are sent, an unchanged item needs no validating.
      if (known && isDeepStrictEqual(known, sent)) return known;
      const { data, error } = schema.safeParse(sent);
      if (!error) return known && isDeepStrictEqual(known, data) ? known : data;
      for (const issue of error.issues) context.addIssue({ ...issue, path: [index, ...issue.path] });
      return z.NEVER;
    }),
  );
}

export interface ListOptions<Item> {
  /** Where the list is, if not at the collection's path. */
  readonly path?: string;
  /** Gives the item of an earlier list, which is kept `unlessChanged`. Pass the same function each time. */
  readonly earlier?: Earlier<Item> | undefined;
  /** Gains a memo for each page, to be passed with the next list too. Only for items that we never edit. */
  readonly memos?: ReplyMemo<Record<string, Item[]>>[];
}

/** Reads one kind of resource, in the manner that Nova, Neutron and Octavia share. */
export function reader<Item extends { id: string }>(
  client: ApiClient,
  kind: ResourceKind<Item>,
  headers?: Write["headers"],
) {
  const { path, many, one } = kind;
  const pageSchema = z.looseObject({ [many]: z.array(kind.schema) });
  const oneSchema = z.object({ [one]: kind.schema });
  const schemas = new WeakMap<Earlier<Item>, z.ZodType<Record<string, Item[]>>>();
  function pageSchemaFor(earlier: Earlier<Item>) {
    const schema = schemas.get(earlier) ?? z.looseObject({ [many]: unlessChanged(kind.schema, earlier) });
    schemas.set(earlier, schema);
    return schema;
  }
  function listPart(query: Query, signal: Signal, options: ListOptions<Item>, restarts = 0): Promise<Item[]> {
    const { path: listPath = path, earlier, memos } = options;
    const schema = earlier ? pageSchemaFor(earlier) : pageSchema;
    let pagesAsked = 0;
    return readAllPages<Item, string>(many, async (marker) => {
      if (memos) memos[pagesAsked] ??= {};
      const memo = memos?.[pagesAsked];
      pagesAsked += 1;
      const page = await client.request({
        operation: `list ${many}`,
        path: listPath,
        query: marker === undefined ? query : { ...query, marker },
        headers,
        schema,
        memo,
        signal,
      });
      const items = page[many] ?? [];
      const next = nextMarker(page[`${many}_links`]);
      return { items, next: next === undefined || items.length === 0 ? undefined : next || items.at(-1)?.id };
    }).catch((error) => {
      if (pagesAsked === 1 || restarts >= MAX_RESTARTS || !refusesMarker(error)) throw error;
      return listPart(query, signal, options, restarts + 1);
    });
  }
  return {
    async list(query: Query, signal: Signal, options: ListOptions<Item> = {}): Promise<Item[]> {
      const parts = splitQuery(query);
      if (parts.length === 1) return listPart(query, signal, options);
      const items = new Map<string, Item>();
      for (const part of parts)
        for (const item of await listPart(part, signal, options)) items.set(item.id, item);
      return [...items.values()];
    },
    /** `undefined` only for the API's own "not found". */
    async get(id: string, signal: Signal): Promise<Item | undefined> {
      const request = {
        operation: `get ${one}`,
        path: path + urlPath`/${id}`,
        headers,
        schema: oneSchema,
        signal,
      };
      return (await unlessNotFound(client.request(request)))?.[one];
    },
  };
}

/** Builds the writes of one kind of resource. */
export function writer({ path, one }: Pick<ResourceKind<unknown>, "path" | "one">) {
  return {
    create: (fields: object): Write => ({
      operation: `create ${one}`,
      method: "POST",
      path,
      body: { [one]: fields },
    }),
    update: (id: string, fields: object, revision?: number): Write => ({
      operation: `update ${one}`,
      method: "PUT",
      path: path + urlPath`/${id}`,
      // Neutron ignores any other spelling, and lets the write through.
      headers: revision === undefined ? undefined : { "if-match": `revision_number=${revision}` },
      body: { [one]: fields },
    }),
    delete: (id: string, query?: Query): Write => ({
      operation: `delete ${one}`,
      method: "DELETE",
      path: path + urlPath`/${id}`,
      query,
    }),
  };
}

const ANYTHING = z.unknown();

/** Deleting what is already gone is no error. */
export function send(client: ApiClient, write: Write, signal: Signal): Promise<unknown> {
  const sending = client.request({ schema: ANYTHING, signal, ...write });
  return write.method === "DELETE" ? unlessNotFound(sending) : sending;
}

/** `2.26` as a number that sorts rightly against `2.5`. */
export function versionNumber(text: string): number {
  const [, major = 0, minor = 0] = /^v?(\d+)\.(\d+)/.exec(text) ?? [];
  return Number(major) * 1000 + Number(minor);
}

export const byID = <T extends { id: string }>(items: readonly T[]) =>
  new Map(items.map((item) => [item.id, item]));

export const hasSameItems = <T>(a: readonly T[], b: readonly T[]) =>
  a.length === b.length && a.every((item, i) => item === b[i]);
