import { canonicalIP, familyOf, parseCIDR } from "@mooring/core/driver";
import type { Refusal } from "@mooring/core/testing";
import { z } from "zod";

export const textField = z.string().max(255);
export const cidrField = z.string().refine((text) => parseCIDR(text) !== undefined, "is not a valid CIDR");

export const ipField = z
  .string()
  .refine((text) => familyOf(text) !== undefined, "is not a valid IP address")
  .transform(canonicalIP);

export const routeField = z.strictObject({ destination: cidrField, nexthop: ipField });

/** Neutron and Octavia both take a number that is written as a string. */
export const integerField = (min: number, max: number) =>
  z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  );

/** What a request's body has under `key`, whatever the body turns out to be. */
export const unwrap = (body: unknown, key: string): unknown =>
  typeof body === "object" && body !== null ? Reflect.get(body, key) : undefined;

export const firstDuplicate = (keys: readonly string[]) => {
  const seen = new Set<string>();
  return keys.find((key) => seen.has(key) || !seen.add(key));
};

/** The `26` of `2.26`. Nova and Octavia have never left major version 2. */
export const minorOf = (version: string) => Number(version.split(".")[1]);

interface PageRequest<Item> {
  readonly records: Iterable<Item>;
  readonly matches: (item: Item) => boolean;
  readonly query: URLSearchParams;
  readonly limit: number;
  readonly unknownMarker: (marker: string) => Refusal;
}

/** The matches after the marker, or before it with `page_reverse`. The marker itself need not match. */
export function pageOf<Item extends { id: string }>(request: PageRequest<Item>): Item[] {
  const { records, matches, query, limit } = request;
  const marker = query.get("marker");
  const backwards = query.get("page_reverse")?.toLowerCase() === "true";
  const ordered = backwards ? [...records].reverse() : [...records];
  const start = marker ? ordered.findIndex(({ id }) => id === marker) + 1 : 0;
  if (marker && start === 0) throw request.unknownMarker(marker);
  const page: Item[] = [];
  for (const item of ordered.slice(start)) {
    if (page.length >= limit) break;
    if (matches(item)) page.push(item);
  }
  return backwards ? page.reverse() : page;
}

export function pageLink(rel: "next" | "previous", url: string, kept: URLSearchParams, marker?: string) {
  const query = new URLSearchParams(kept);
  if (marker) query.set("marker", marker);
  else query.delete("marker");
  query.delete("page_reverse");
  if (rel === "previous") query.set("page_reverse", "True");
  return { rel, href: `${url}?${query}` };
}

/** Applies `?fields=`. */
export function withFields(record: object, query: URLSearchParams): object {
  const fields = query.getAll("fields");
  if (fields.length === 0) return record;
  const shown: Record<string, unknown> = {};
  for (const key of Object.keys(record)) if (fields.includes(key)) shown[key] = Reflect.get(record, key);
  return shown;
}

export type Filter = (record: object) => boolean;

const TAG_FILTERS = new Map<string, (found: number, asked: number) => boolean>([
  ["tags", (found, asked) => found === asked],
  ["tags-any", (found) => found > 0],
  ["not-tags", (found, asked) => found < asked],
  ["not-tags-any", (found) => found === 0],
]);

const PAGING_KEYS = ["limit", "marker", "page_reverse", "fields", "sort", "sort_key", "sort_dir"];

export const filterKeys = (query: URLSearchParams) =>
  [...new Set(query.keys())].filter((key) => !PAGING_KEYS.includes(key));

export const isTagFilter = (key: string) => TAG_FILTERS.has(key);

/** Whole values match, ignoring case as the database does. A list matches through any of its entries. */
export function fieldFilter(key: string, values: readonly string[]): Filter {
  const judgeTags = TAG_FILTERS.get(key);
  if (judgeTags) {
    const asked = values.flatMap((value) => value.split(","));
    return (record) => {
      const tags: readonly string[] = Reflect.get(record, "tags") ?? [];
      return judgeTags(asked.filter((tag) => tags.includes(tag)).length, asked.length);
    };
  }
  const wanted = new Set(values.map((value) => value.toLowerCase()));
  const isWanted = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(isWanted);
    if (typeof value === "object") return value !== null && isWanted(Reflect.get(value, "id"));
    return wanted.has(String(value).toLowerCase());
  };
  return (record) => isWanted(Reflect.get(record, key));
}
