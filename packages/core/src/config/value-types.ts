import { endpointURL } from "../http/url.ts";
import { parseLabelSelector } from "../kubernetes/labels.ts";
import { canonicalIP, familyOf, type IPFamily, parseCIDR } from "../net/ip.ts";
import { parseGoBoolean, parseGoDuration } from "./go-values.ts";

/** How the text of an annotation or a setting is read. */
export interface ValueType<T> {
  /** Completes "expected …" in errors, and fills the reference page. */
  readonly accepts: string;
  /** `undefined` for text that is not such a value. */
  parse(text: string): T | undefined;
}

const MAX_URL_LENGTH = 2_048;

function valueType<T>(accepts: string, parse: (text: string) => T | undefined): ValueType<T> {
  return { accepts, parse };
}

const within = (value: number | undefined, min: number, max: number) =>
  value !== undefined && min <= value && value <= max ? value : undefined;

/** Seconds may be written bare, or with Go's units. */
function parseDurationMs(text: string): number | undefined {
  return parseGoDuration(/^\d+$/.test(text) ? `${text}s` : text);
}

/** The kinds of value that annotations and settings take. */
export const valueTypes = {
  custom: valueType,
  boolean: valueType("true or false", (text) => parseGoBoolean(text.toLowerCase())),
  text: (maxLength = 255) =>
    valueType(`text of up to ${maxLength} characters`, (text) =>
      text.length <= maxLength && !/\p{Cc}/u.test(text) ? text : undefined,
    ),
  matching: (pattern: RegExp, accepts: string) =>
    valueType(accepts, (text) => (pattern.test(text) ? text : undefined)),
  hostname: valueType("a DNS name", (text) =>
    text.length <= 253 && /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/i.test(text) ? text.toLowerCase() : undefined,
  ),
  integer: (min: number, max: number) =>
    valueType(`a whole number from ${min} to ${max}`, (text) =>
      /^[-+]?\d+$/.test(text) ? within(Number(text), min, max) : undefined,
    ),
  /** Gives whole seconds, rounded down. */
  seconds: (min: number, max: number) =>
    valueType(`${min} to ${max} seconds, as in ${max} or ${max}s`, (text) =>
      within(Math.floor((parseDurationMs(text) ?? -1) / 1000), min, max),
    ),
  durationMs: valueType("a duration such as 30s or 5m", (text) =>
    within(parseDurationMs(text), 0, Number.POSITIVE_INFINITY),
  ),
  /** In any letter case. */
  oneOf: <const Word extends string>(...words: Word[]) =>
    valueType(`one of ${words.join(", ")}`, (text) =>
      words.find((word) => word.toLowerCase() === text.toLowerCase()),
    ),
  listOf: <T>({ accepts, parse }: ValueType<T>) =>
    valueType(`a comma-separated list, each item ${accepts}`, (text) => {
      const texts = new Set(text.split(",").map((item) => item.trim()));
      const items = [...texts].filter(Boolean).map(parse);
      return items.length > 0 && items.every((item) => item !== undefined) ? (items as T[]) : undefined;
    }),
  ip: (family: IPFamily) =>
    valueType(`an ${family} address`, (text) => (familyOf(text) === family ? canonicalIP(text) : undefined)),
  url: valueType("an http:// or https:// URL without a user name, password or query", (text) =>
    text.length > MAX_URL_LENGTH ? undefined : endpointURL.safeParse(text).data?.replace(/\/+$/, ""),
  ),
  cidr: valueType("a range such as 10.0.1.0/24", (text) => parseCIDR(text)?.cidr),
  labelSelector: valueType("a label selector such as tier=edge", parseLabelSelector),
};
