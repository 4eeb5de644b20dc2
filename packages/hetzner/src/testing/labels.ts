import { z } from "zod";
import { invalidInput } from "./errors.ts";
import type { Labels } from "./records.ts";

const NAME = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const DNS_LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

function isKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || isSubdomain(key.slice(0, slash)));
}

const isSubdomain = (text: string) =>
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
