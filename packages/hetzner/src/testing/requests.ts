import { familyOf, parseCIDR } from "@mooring/core/driver";
import type { FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { ApiError, invalidInput } from "./errors.ts";
import type { Labels } from "./records.ts";

export const ok = (body: unknown): FakeReply => ({ status: 200, body });

const NAME = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const DNS_LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

function isKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || isSubdomain(key.slice(0, slash)));
}

export const isSubdomain = (text: string) =>
  text.length <= 253 && text.split(".").every((part) => DNS_LABEL.test(part));
const isValue = (value: string) => value === "" || NAME.test(value);

export const labelsField = z.record(z.string(), z.string()).superRefine((labels, context) => {
  for (const [key, value] of Object.entries(labels)) {
    if (!isKey(key)) context.addIssue(`'${key}' is not a valid label key`);
    if (key.startsWith("hetzner.cloud/")) context.addIssue("the prefix 'hetzner.cloud/' is reserved");
    if (!isValue(value)) context.addIssue(`'${value}' is not a valid label value`);
  }
});

type Matcher = (labels: Labels) => boolean;

const COMMA_OUTSIDE_BRACKETS = /,(?![^(]*\))/;

/** Reads Hetzner's selector language, or refuses the request. */
export function parseSelector(selector: string): Matcher {
  const terms = selector.split(COMMA_OUTSIDE_BRACKETS).map((term) => matcherOf(readTerm(term.trim())));
  return (labels) => terms.every((matches) => matches(labels));
}

/** Every form comes down to "has this key, with one of these values", or its opposite. */
interface Term {
  key: string;
  values?: string[];
  negated: boolean;
}

function readTerm(text: string): Term {
  const match = /^(\S+)\s+(in|notin)\s*\((.*)\)$/.exec(text) ?? /^([^\s!=]+)\s*(==|=|!=)(.*)$/.exec(text);
  if (!match) return { key: text.replace(/^!/, ""), negated: text.startsWith("!") };
  const [, key = "", operator, list = ""] = match;
  const values = list.split(",").map((value) => value.trim());
  return { key, values, negated: operator === "notin" || operator === "!=" };
}

function matcherOf({ key, values, negated }: Term): Matcher {
  if (!isKey(key) || values?.every(isValue) === false) throw invalidInput("label_selector", "is malformed");
  return (labels) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const holds = value !== undefined && (values?.includes(value) ?? true);
    return holds !== negated;
  };
}

export const idField = z.int().positive();
export const ipField = z.string().refine((text) => familyOf(text) !== undefined, "must be an IP address");

export const nameField = z
  .string()
  .max(128)
  .regex(/^\S(.*\S)?$/, "must not be empty, or begin or end with a space");

export const updateBody = z.object({ name: nameField.optional(), labels: labelsField.optional() });

export const cidrField = z.cidrv4().refine((text) => parseCIDR(text)?.cidr === text, "has host bits set");

/** The document asks for a string, but hcloud-go sends an ID as a number and the API takes it. */
export const idOrNameField = z.union([z.string(), idField]).transform(String);

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  if (typeof body !== "object" || body === null || Array.isArray(body)) {
    throw new ApiError("json_error", "invalid JSON input: expected an object");
  }
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalidInput(issue?.path.join(".") ?? "", issue?.message ?? "is invalid");
}

const DEFAULT_PAGE_SIZE = 25;
const MAX_PAGE_SIZE = 50;

interface Listable {
  id: number;
  name?: string | null;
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

type Comparator = (a: Listable, b: Listable) => number;

function orderOf(query: URLSearchParams): Comparator {
  const orders = [...query.getAll("sort"), "id"].map(parseSort);
  return (a, b) => orders.reduce((verdict, order) => verdict || order(a, b), 0);
}

function parseSort(sort: string): Comparator {
  const field = (["id", "name", "created"] as const).find(
    (name) => name === sort.replace(/:(asc|desc)$/, ""),
  );
  if (!field) throw invalidInput("sort", `cannot sort by '${sort}'`);
  const direction = sort.endsWith(":desc") ? -1 : 1;
  return (a, b) => {
    const [left, right] = [a[field] ?? "", b[field] ?? ""];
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
