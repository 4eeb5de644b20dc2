import { CloudError } from "@mooring/core";
import { MAX_DEPTH } from "@mooring/core/internal";

// The API server stores JSON that nests 10,000 deep, and a recursive walk, such as that of JSON.stringify, runs out of
// stack before that. Whatever it sends is therefore walked with a list, and whatever we send has a limit.

const isNested = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/** Freezes parsed JSON throughout. */
export function frozen<T>(value: T): T {
  const pending: unknown[] = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (!isNested(next) || Object.isFrozen(next)) continue;
    for (const part of Object.values(Object.freeze(next))) pending.push(part);
  }
  return value;
}

/** A copy of parsed JSON that shares nothing with it. */
export function copyOf<T>(value: T): T {
  const root = { value };
  const pending: object[] = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const [key, part] of Object.entries(next)) {
      if (!isNested(part)) continue;
      const copy = Array.isArray(part) ? [...part] : { ...part };
      Reflect.set(next, key, copy);
      pending.push(copy);
    }
  }
  return root.value;
}

/** Whether two values of parsed JSON say the same. */
export function isSameJSON(first: unknown, second: unknown): boolean {
  const pending = [[first, second]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [a, b] = pair;
    if (a === b) continue;
    if (!isNested(a) || !isNested(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length || !keys.every((key) => Object.hasOwn(b, key))) return false;
    for (const key of keys) pending.push([a[key], b[key]]);
  }
  return true;
}

const exceeds = (value: unknown, levels: number): boolean =>
  isNested(value) && (levels === 0 || Object.values(value).some((part) => exceeds(part, levels - 1)));

/** Refuses a patch or an object that is too deep to send. */
export function withinDepth<T>(value: T, what: string): T {
  if (!exceeds(value, MAX_DEPTH)) return value;
  throw new CloudError(`${what} is nested more than ${MAX_DEPTH} deep, or holds itself.`, {
    code: "invalid-argument",
    hint: "Send only the fields that change. If it is copied from an object, flatten that one.",
  });
}
