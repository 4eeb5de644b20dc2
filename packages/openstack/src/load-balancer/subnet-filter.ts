import { runInNewContext } from "node:vm";
import type { WireSubnet } from "../api/neutron.ts";

export type SubnetFilter = (subnet: Pick<WireSubnet, "name" | "tags">) => boolean;

const PATTERN_TIMEOUT_MS = 250;

/** A glob, or `~regex`, for the whole name. `!` negates. `undefined` if the regular expression is not one. */
export function parseNameFilter(text: string): SubnetFilter | undefined {
  const [, negated, isRegex, body = ""] = /^(!?)(~?)(.*)$/s.exec(text) ?? [];
  const source = isRegex
    ? body
    : body
        .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
        .replace(/\*+/g, ".*")
        .replaceAll("?", ".");
  try {
    const pattern = new RegExp(`^(?:${new RegExp(source).source})$`);
    return ({ name }) => matchesInTime(pattern, name) === !negated;
  } catch {
    return undefined;
  }
}

/** The pattern comes from a Service, and one that backtracks without end must not stall the process. */
function matchesInTime(pattern: RegExp, name: string): boolean | undefined {
  try {
    return runInNewContext("pattern.test(name)", { pattern, name }, { timeout: PATTERN_TIMEOUT_MS });
  } catch {
    return undefined;
  }
}

/** `a,b` is any of these tags and `&a,b` all. `!` gives exactly the other subnets. */
export function parseTagFilter(text: string): SubnetFilter {
  const [, negated, all, list = ""] = /^(!?)(&?)(.*)$/s.exec(text) ?? [];
  const wanted = list
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  return ({ tags }) => {
    const has = (tag: string) => tags?.includes(tag) === true;
    return (all ? wanted.every(has) : wanted.some(has)) === !negated;
  };
}
