import { canonicalIP, familyOf, parseCIDR } from "@mooring/core/driver";
import { z } from "zod";

export const textField = z.string().max(255);
export const cidrField = z.string().refine((text) => parseCIDR(text) !== undefined, "is not a valid CIDR");

export const ipField = z
  .string()
  .refine((text) => familyOf(text) !== undefined, "is not a valid IP address")
  .transform(canonicalIP);

/** Neutron and Octavia both take a number that is written as a string. */
export const integerField = (min: number, max: number) =>
  z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  );

/** What a request's body has under `key`, whatever the body turns out to be. */
export const unwrap = (body: unknown, key: string): unknown =>
  typeof body === "object" && body !== null ? Reflect.get(body, key) : undefined;

export const firstDuplicate = (keys: readonly string[]) => {
  const seen = new Set<string>();
  return keys.find((key) => seen.has(key) || !seen.add(key));
};

/** The `26` of `2.26`. Nova and Octavia have never left major version 2. */
export const minorOf = (version: string) => Number(version.split(".")[1]);
