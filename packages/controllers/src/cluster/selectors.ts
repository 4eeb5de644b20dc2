import { CloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import {
  checkName,
  type KindDefinition,
  LABEL_VALUE,
  type ObjectName,
  parseLabelSelector,
  type Selection,
} from "@mooring/core/internal";
import type { Identified } from "./objects.ts";

/** Kubernetes' own syntax, such as `tier=edge,!draining`, or the values that must all be equal. */
export type Selector = string | Readonly<Record<string, string>>;

/** Which objects of a kind. Default: all of them. */
export interface Filter {
  readonly namespace?: string | undefined;
  readonly labelSelector?: Selector | undefined;
  /** Such as `{ "spec.nodeName": name }`. */
  readonly fieldSelector?: Selector | undefined;
}

/** One object: `worker-1` or `default/web`, a name with its namespace, or the object itself. */
export type Key = string | ObjectName | { readonly metadata: ObjectName };

/** As with kubectl, a name without a namespace is in the default one. */
export function nameOf({ namespaced }: KindDefinition, key: Key, defaultNamespace: string): ObjectName {
  const { namespace, name } =
    typeof key === "string" ? parseKey(key, namespaced) : Object(Object(key).metadata ?? key);
  checkName(name);
  return namespaced ? { namespace: checkName(namespace || defaultNamespace), name } : { name };
}

function parseKey(key: string, namespaced: boolean): ObjectName {
  const slash = namespaced ? key.indexOf("/") : -1;
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** Checks a filter, and spells its selectors as the API server takes them. */
export function selectionOf(kind: KindDefinition, filter: Filter = {}): Selection {
  const { namespace, labelSelector, fieldSelector, ...others } = filter;
  // Ignoring a misspelt selector would select everything.
  const [unknown] = Object.keys(others);
  if (unknown) throw invalid(unknown, "part of a filter", "Use namespace, labelSelector or fieldSelector.");
  const selection = {
    namespace: kind.namespaced && namespace !== undefined ? checkName(namespace) : undefined,
    labelSelector: spell(labelSelector, labelValue),
    fieldSelector: spell(fieldSelector, (value) => value.replace(/[\\,=]/g, "\\$&")),
  };
  matcherOf(selection);
  return selection;
}

function spell(selector: Selector | undefined, encode: (value: string) => string): string | undefined {
  if (typeof selector !== "object") return selector || undefined;
  const terms = Object.entries(selector).map(([key, value]) => {
    if (!/^[\w./-]+$/.test(key))
      throw invalid(key, "key of a selector", "Use a label's key or a field's path.");
    if (typeof value !== "string") throw invalid(String(value), `value for ${key}`, "Give a string.");
    return `${key}=${encode(value)}`;
  });
  return terms.join(",") || undefined;
}

function labelValue(value: string): string {
  if (value === "" || LABEL_VALUE.test(value)) return value;
  throw invalid(value, "label value", "Use at most 63 letters, digits, '-', '_' and '.'.");
}

/** Tells whether an object is selected, as the API server would. */
export function matcherOf({ namespace, labelSelector = "", fieldSelector }: Selection) {
  const hasLabels = parseLabelSelector(labelSelector);
  if (!hasLabels) throw invalid(labelSelector, "label selector", "Write it like pool=cloud,!edge.");
  const terms = fieldTermsOf(fieldSelector);
  return (object: Identified): boolean =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    hasLabels(object.metadata.labels ?? {}) &&
    terms.every(({ field, value, isWanted }) => hasValue(object, field, value) === isWanted);
}

export function fieldTermsOf(selector = "") {
  return (selector.match(/(?:\\.?|[^,\\])+/gs) ?? []).map((term) => {
    const [, field, operator, value = ""] = /^([\w./-]+)(!=|==?)((?:\\[\\,=]|[^\\=])*)$/.exec(term) ?? [];
    if (!field)
      throw invalid(selector, "field selector", "Write it like spec.nodeName=a,status.phase!=Failed.");
    return { field, value: value.replace(/\\(.)/g, "$1"), isWanted: operator !== "!=" };
  });
}

/** JSON leaves out a field that is empty or false. */
function hasValue(object: object, field: string, value: string): boolean {
  const found = field.split(".").reduce<unknown>((part, key) => Object(part)[key], object);
  return found === undefined ? value === "" || value === "false" : String(found) === value;
}

function invalid(text: string, what: string, hint: string): CloudError {
  return new CloudError(`${quote(text)} is not a valid ${what}.`, { code: "invalid-argument", hint });
}
