import { z } from "zod";

export const text = z.string().nullish();

/** Unquoted in YAML, a name such as `101` is a number, and a condition's `True` a boolean. */
export const scalar = z.union([z.string(), z.number(), z.boolean()]);

/** Left as it is, since copying every label of every Node would cost more than all checks together. */
export const stringMap = z.custom<Readonly<Record<string, unknown>>>(isRecord, "expected a map").nullish();

/** A `Date` comes from the official client. */
export const timestamp = z.union([z.string(), z.date()]).nullish();

export const metadata = z.object({
  name: scalar,
  namespace: scalar.nullish(),
  uid: text,
  labels: stringMap,
  annotations: stringMap,
  creationTimestamp: timestamp,
  deletionTimestamp: timestamp,
});

export const conditions = z
  .array(
    z.object({
      type: text,
      status: scalar.nullish(),
      reason: text,
      message: text,
      lastHeartbeatTime: timestamp,
    }),
  )
  .nullish();

export type Condition = NonNullable<z.output<typeof conditions>>[number];

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What lies at a path of keys, if anything does. */
export function at(value: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function isTrue(condition: Condition | undefined): boolean {
  return condition?.status === "True" || condition?.status === true;
}

/** In milliseconds since 1970. */
export function timeOf(stamp: z.output<typeof timestamp>): number | undefined {
  return (stamp && new Date(stamp).getTime()) || undefined;
}

/** The name and place of a namespaced object. `key` is `namespace/name`. */
export function placeOf(meta: z.output<typeof metadata>) {
  const [namespace, name] = [String(meta.namespace ?? "default"), String(meta.name)];
  return { namespace, name, key: `${namespace}/${name}` };
}
