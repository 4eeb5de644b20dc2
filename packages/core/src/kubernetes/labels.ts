import { oncePerObject } from "../once.ts";

export const LABEL_VALUE = /^[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$/;

export const REGION_LABELS = [
  "topology.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/region",
] as const;

/** Makes a cloud's name for something fit a Kubernetes label, or gives `undefined` if nothing is left. */
export function toLabelValue(text: string | undefined): string | undefined {
  const value = text
    ?.replace(/[^A-Za-z0-9_.-]+/g, "-")
    .replace(/^[-_.]+/, "")
    .slice(0, 63)
    // After the cut, which can end on punctuation.
    .replace(/[-_.]+$/, "");
  return value || undefined;
}

/** Tells whether an object with these labels is selected. */
export interface LabelSelector {
  (labels: Readonly<Record<string, string>>): boolean;
  /** What it was read from. Selectors with the same text select the same objects. */
  readonly text?: string;
}

type Test = (value: string | undefined) => boolean;

const KEY = /^(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?\/)?([^/]+)$/;
const TERM = /^(!?)\s*([^\s!=<>(),]+)(?:\s*(==|!=|=|<|>)\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?$/;
/** A comma, unless it stands inside the brackets of a set. */
const SEPARATOR = /,(?![^()]*\))/;
const MAX_LENGTH = 4096;

export const isLabelKey = (key: string) => LABEL_VALUE.test(KEY.exec(key)?.[1] ?? "");

/** Reads a selector in Kubernetes' syntax, such as `tier=edge,zone in (a, b),!draining`. */
export function parseLabelSelector(text: string): LabelSelector | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const terms = text.trim() === "" ? [] : text.split(SEPARATOR).map((term) => parseTerm(term.trim()));
  if (!terms.every((term) => term !== undefined)) return undefined;
  // It is asked millions of times in a large cluster, and `every` would make a closure each time.
  const selects: LabelSelector = (labels) => {
    for (const { key, test } of terms)
      if (!test(Object.hasOwn(labels, key) ? labels[key] : undefined)) return false;
    return true;
  };
  return Object.assign(selects, { text });
}

/**
 * Remembers what `search` finds in a list for each text of a selector, for as long as that list lives, so that Services
 * with the same selector share one search of the Nodes. No selector is the same as an empty one.
 */
export function oncePerSelector<List extends object, Found>(
  search: (list: List, selector: LabelSelector | undefined) => Found,
): typeof search {
  const knownIn = oncePerObject((_: object) => new Map<string, Found>());
  return (list, selector) => {
    const text = selector ? selector.text : "";
    if (text === undefined) return search(list, selector);
    const found = knownIn(list).get(text) ?? search(list, selector);
    knownIn(list).set(text, found);
    return found;
  };
}

function parseTerm(term: string): { key: string; test: Test } | undefined {
  const [, negated, key = "", comparison, operand = "", setOperator, members = ""] = TERM.exec(term) ?? [];
  if (!isLabelKey(key)) return undefined;
  const operator = comparison ?? setOperator;
  if (!operator) return { key, test: (value) => (value === undefined) === Boolean(negated) };
  const values = comparison ? [operand] : members.split(",").map((member) => member.trim());
  if (negated || !values.every((value) => value === "" || LABEL_VALUE.test(value))) return undefined;
  if (operator === "<" || operator === ">") {
    const sign = operator === ">" ? 1 : -1;
    const test: Test = (value = "") =>
      /^\d+$/.test(value) && Math.sign(Number(value) - Number(operand)) === sign;
    return /^\d+$/.test(operand) ? { key, test } : undefined;
  }
  const wanted = operator !== "!=" && operator !== "notin";
  return { key, test: (value) => (value !== undefined && values.includes(value)) === wanted };
}
