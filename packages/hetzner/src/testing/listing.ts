import type { FakeReply } from "@mooring/core/testing";
import { invalidInput } from "./errors.ts";
import { parseSelector } from "./labels.ts";
import type { Labels } from "./records.ts";

const DEFAULT_PAGE_SIZE = 25;
const MAX_PAGE_SIZE = 50;

interface Listable {
  id: number;
  name: string;
  created?: string;
  labels?: Labels;
}

/** Answers with one page, filtered and sorted as the query asks. Only that page is passed to `show`. */
export function listReply<T extends Listable>(
  key: string,
  query: URLSearchParams,
  records: Iterable<T>,
  show: (record: T) => unknown = (record) => record,
): FakeReply {
  const matches = [...records].filter(filterOf(query)).sort(orderOf(query));
  const pagination = paginate(query, matches.length);
  const start = (pagination.page - 1) * pagination.per_page;
  const page = matches.slice(start, start + pagination.per_page);
  return { status: 200, body: { [key]: page.map(show), meta: { pagination } } };
}

function filterOf(query: URLSearchParams): (record: Listable) => boolean {
  const name = query.get("name");
  const selector = query.get("label_selector");
  const selects = selector ? parseSelector(selector) : () => true;
  return (record) => (!name || record.name === name) && selects(record.labels ?? {});
}

type Order = (a: Listable, b: Listable) => number;

function orderOf(query: URLSearchParams): Order {
  const orders = [...query.getAll("sort"), "id"].map(parseSort);
  return (a, b) => orders.reduce((verdict, order) => verdict || order(a, b), 0);
}

function parseSort(sort: string): Order {
  const field = (["id", "name", "created"] as const).find(
    (name) => name === sort.replace(/:(asc|desc)$/, ""),
  );
  if (!field) throw invalidInput("sort", `cannot sort by '${sort}'`);
  const direction = sort.endsWith(":desc") ? -1 : 1;
  return (a, b) => {
    const [left = "", right = ""] = [a[field], b[field]];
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
