import type { FakeReply, FakeRequest } from "@mooring/core/testing";
import { invalidInput } from "./errors.ts";
import type { Labels } from "./records.ts";
import { parseSelector } from "./requests.ts";

const DEFAULT_PAGE_SIZE = 25;
const MAX_PAGE_SIZE = 50;

export interface Listable {
  id: number;
  name?: string | null;
  labels?: Labels;
}

/** Answers with one page, filtered and sorted as the query asks. Only that page is passed to `show`. */
export function listReply<T extends Listable>(
  key: string,
  query: URLSearchParams,
  records: Iterable<T>,
  show: (record: T) => unknown = (record) => record,
  sortable: readonly string[] = ["id", "name", "created"],
): FakeReply {
  const matches = [...records].filter(filterOf(query)).sort(orderOf(query, sortable));
  const pagination = paginate(query, matches.length);
  const start = (pagination.page - 1) * pagination.per_page;
  const page = matches.slice(start, start + pagination.per_page);
  return { status: 200, body: { [key]: page.map((record) => show(record)), meta: { pagination } } };
}

function filterOf(query: URLSearchParams): (record: Listable) => boolean {
  const name = query.get("name");
  const selector = query.get("label_selector");
  const selects = selector ? parseSelector(selector) : () => true;
  return (record) => (!name || record.name === name) && selects(record.labels ?? {});
}

type Comparator = (a: Listable, b: Listable) => number;

function orderOf(query: URLSearchParams, sortable: readonly string[]): Comparator {
  const orders = [...query.getAll("sort"), "id"].map((sort) => parseSort(sort, sortable));
  return (a, b) => orders.reduce((verdict, order) => verdict || order(a, b), 0);
}

function parseSort(sort: string, sortable: readonly string[]): Comparator {
  const field = sortable.find((name) => name === sort.replace(/:(asc|desc)$/, ""));
  if (!field) throw invalidInput("sort", `cannot sort by '${sort}'`);
  const direction = sort.endsWith(":desc") ? -1 : 1;
  return (a, b) => {
    const [left, right] = [Reflect.get(a, field) ?? "", Reflect.get(b, field) ?? ""];
    if (left === right) return 0;
    return left < right ? -direction : direction;
  };
}

function paginate(query: URLSearchParams, total: number) {
  const page = positiveInteger(query, "page") ?? 1;
  const size = Math.min(positiveInteger(query, "per_page") ?? DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  const lastPage = Math.max(1, Math.ceil(total / size));
  return {
    page,
    per_page: size,
    previous_page: page > 1 ? page - 1 : null,
    next_page: page < lastPage ? page + 1 : null,
    last_page: lastPage,
    total_entries: total,
  };
}

function positiveInteger(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^[1-9]\d{0,14}$/.test(text)) throw invalidInput(name, "must be a positive integer");
  return Number(text);
}

/** Whether the query leaves this field open, or asks for this value among others. */
export const allows = (query: URLSearchParams, field: string, value: unknown) =>
  !query.has(field) || query.getAll(field).includes(String(value));

/** The `Link` header of a reply that is one page of a list. */
export function linkHeader({ path, query, headers }: FakeRequest, { body }: FakeReply): { Link?: string } {
  const pages = (body as { meta?: { pagination?: ReturnType<typeof paginate> } } | undefined)?.meta
    ?.pagination;
  if (!pages) return {};
  const links = Object.entries({ prev: pages.previous_page, next: pages.next_page, last: pages.last_page })
    .filter(([, page]) => page)
    .map(([relation, page]) => {
      const target = new URLSearchParams(query);
      target.set("page", String(page));
      return `<${headers.host ? `http://${headers.host}` : ""}${path}?${target}>; rel="${relation}"`;
    });
  return links.length > 0 ? { Link: links.join(", ") } : {};
}
