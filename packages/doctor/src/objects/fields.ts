import { z } from "zod";

export const text = z.string().nullish();

/** Unquoted in YAML, a name such as `101` is a number. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], "expected a string");

/** Left as it is, since copying every label of every Node would cost more than all checks together. */
const stringMap = z.custom<Readonly<Record<string, unknown>>>(isRecord, "expected a map").nullish();

/** A `Date` comes from the official client. */
export const timestamp = z.union([z.string(), z.date()]).nullish();

/** The API server drops a key in another case, such as `providerId`, and to do the same would hide the slip. */
export function spelledRightly<Shape extends z.ZodRawShape, Config extends z.core.$ZodObjectConfig>(
  schema: z.ZodObject<Shape, Config>,
) {
  const spellings = new Map(Object.keys(schema.shape).map((key) => [key.toLowerCase(), key]));
  return z.preprocess((value, context) => {
    for (const key of isRecord(value) ? Object.keys(value) : []) {
      const meant = key in schema.shape ? undefined : spellings.get(key.toLowerCase());
      if (meant) context.addIssue({ code: "custom", path: [key], message: `expected the spelling ${meant}` });
    }
    return value;
  }, schema);
}

export const metadataFields = z.object({
  name: scalar,
  namespace: scalar.nullish(),
  uid: text,
  labels: stringMap,
  annotations: stringMap,
  creationTimestamp: timestamp,
  deletionTimestamp: timestamp,
});

export const metadata = spelledRightly(metadataFields);

export interface Condition {
  readonly type?: unknown;
  readonly status?: unknown;
  readonly reason?: string | null;
  readonly message?: string | null;
  readonly lastHeartbeatTime?: unknown;
}

const isText = (value: unknown) => typeof (value ?? "") === "string";
const isCondition = (value: unknown) =>
  isRecord(value) && typeof value.type === "string" && isText(value.reason) && isText(value.message);

/** Checked in place, as conditions outnumber everything else in a dump. */
export const conditions = z
  .custom<readonly Condition[]>(
    (value) => Array.isArray(value) && value.every(isCondition),
    "expected a list of conditions",
  )
  .nullish();

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What lies at a path of keys, if anything does. */
export function at(value: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

/** The same as text, or "" unless it is a scalar. `String` would walk a list, however deep that is. */
export function textAt(value: unknown, ...keys: readonly string[]): string {
  const found = at(value, ...keys) ?? "";
  return typeof found === "object" ? "" : String(found);
}

export function isTrue(condition: Condition | undefined): boolean {
  return /^true$/i.test(textAt(condition, "status"));
}

/** In milliseconds since 1970. */
export function timeOf(stamp: unknown): number | undefined {
  if (stamp instanceof Date) return stamp.getTime();
  return (typeof stamp === "string" && Date.parse(stamp)) || undefined;
}

/** The name and place of a namespaced object. `key` is `namespace/name`. */
export function placeOf(meta: z.output<typeof metadata>) {
  const [namespace, name] = [String(meta.namespace ?? "default"), String(meta.name)];
  return { namespace, name, key: `${namespace}/${name}` };
}
