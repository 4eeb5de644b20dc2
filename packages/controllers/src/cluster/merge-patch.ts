import { isSameJSON } from "./nesting.ts";

/** A JSON merge patch of a `T`: objects are merged, lists are replaced whole, and `null` removes a field. */
export type MergePatch<T> = T extends readonly (infer Item)[]
  ? readonly Item[]
  : T extends Date
    ? Date | string
    : T extends object
      ? { readonly [Field in keyof T]?: MergePatch<T[Field]> | null | undefined }
      : T;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What would arrive at the other end of a request. */
export const asJSON = <T>(value: T): T => (value === undefined ? value : JSON.parse(JSON.stringify(value)));

/** RFC 7386. It changes neither argument. */
export function mergePatch<T>(target: T, patch: unknown): T {
  if (!isRecord(patch)) return patch as T;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged) as T;
}

/** Whether two objects differ in a field that the patch sets. */
export function differWithin(patch: unknown, a: unknown, b: unknown): boolean {
  if (!isRecord(patch)) return !isSameJSON(a, b);
  return Object.entries(patch).some(([key, part]) => differWithin(part, Object(a)[key], Object(b)[key]));
}

/** The API server takes the status and the rest in separate requests. The rest comes first. */
export function splitPatch({ status, ...rest }: { readonly status?: unknown }): object[] {
  return [...(Object.keys(rest).length > 0 ? [rest] : []), ...(status === undefined ? [] : [{ status }])];
}
