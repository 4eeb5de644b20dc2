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

export const renameBody = z.strictObject({ name: nameField, labels: labelsField });
export const namedBody = renameBody.extend({ labels: labelsField.default({}) });

export const cidrField = z.cidrv4().refine((text) => parseCIDR(text)?.cidr === text, "has host bits set");

/** The document asks for a string, but hcloud-go sends an ID as a number and the API takes it. */
export const idOrNameField = z.union([z.string(), idField]).transform(String);

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  if (typeof body !== "object" || body === null || Array.isArray(body)) {
    throw new ApiError("json_error", "invalid JSON input: expected an object");
  }
  const result = schema.safeParse(withoutNulls(body));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue?.code !== "unrecognized_keys")
    throw invalidInput(issue?.path.join(".") ?? "", issue?.message ?? "is invalid");
  throw invalidInput([...issue.path, issue.keys[0]].join("."), "is not a field that this fake knows");
}

/** For these, `null` clears the value. */
const NULLABLE = new Set(["description", "dns_ptr", "domain"]);

/** Hetzner's clients send `null` for a field that they mean to leave out. */
function withoutNulls(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  const given = Object.entries(value).filter(([key, child]) => child !== null || NULLABLE.has(key));
  return Object.fromEntries(
    given.map(([key, child]) => [key, key === "labels" ? child : withoutNulls(child)]),
  );
}

/** Reads the body of a `PUT`, in which any of the fields may be left out. */
export function readChanges<Schema extends z.ZodObject>(schema: Schema, body: unknown) {
  return parseBody(schema.partial(), body) as Partial<z.output<Schema>>;
}

export const renaming = (body: unknown) => readChanges(renameBody, body);
