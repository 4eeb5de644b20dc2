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
export type LabelSelector = (labels: Readonly<Record<string, string>>) => boolean;

type Test = (value: string | undefined) => boolean;

const KEY = /^(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?\/)?([^/]+)$/;
const TERM = /^(!?)\s*([^\s!=<>(),]+)(?:\s*(==|!=|=|<|>)\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?$/;
/** A comma, unless it stands inside the brackets of a set. */
const SEPARATOR = /,(?![^()]*\))/;
const MAX_LENGTH = 4096;

export const isLabelKey = (key: string) => LABEL_VALUE.test(KEY.exec(key)?.[1] ?? "");

const MAX_KNOWN_SELECTORS = 1_000;
const knownSelectors = new Map<string, LabelSelector>();

/**
 * Reads a selector in Kubernetes' syntax, such as `tier=edge,zone in (a, b),!draining`.
 * Equal texts give one function, so that Services with the same selector can share a search of the Nodes.
 */
export function parseLabelSelector(text: string): LabelSelector | undefined {
  const selector = knownSelectors.get(text) ?? parseSelector(text);
  if (knownSelectors.size >= MAX_KNOWN_SELECTORS) knownSelectors.clear();
  if (selector) knownSelectors.set(text, selector);
  return selector;
}

function parseSelector(text: string): LabelSelector | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const terms = text.trim() === "" ? [] : text.split(SEPARATOR).map((term) => parseTerm(term.trim()));
  if (!terms.every((term) => term !== undefined)) return undefined;
  return (labels) =>
    terms.every(({ key, test }) => test(Object.hasOwn(labels, key) ? labels[key] : undefined));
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
