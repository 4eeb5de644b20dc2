import { z } from "zod";
import type { Cloud, Scope } from "../cloud.ts";
import { minorOf, textField } from "../fields.ts";
import { octaviaError } from "./errors.ts";

/** The minor version of the API that brought each field, and each value. */
const FIELDS_SINCE = new Map([
  ["timeout_client_data", 1],
  ["timeout_member_connect", 1],
  ["timeout_member_data", 1],
  ["timeout_tcp_inspect", 1],
  ["tags", 5],
  ["flavor_id", 6],
  ["allowed_cidrs", 12],
  ["availability_zone", 14],
  ["additional_vips", 26],
]);
const VALUES_SINCE = new Map<unknown, number>([
  ["PROXYV2", 22],
  ["SCTP", 23],
]);

export const isAtLeast = ({ options }: Cloud, minor = 0) => minorOf(options.octaviaVersion) >= minor;

/** Leaves out the fields that this version has not heard of. */
export const asOfVersion = (cloud: Cloud, record: object) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => isAtLeast(cloud, FIELDS_SINCE.get(key))));

export const commonFields = z
  .strictObject({ name: textField, admin_state_up: z.boolean(), tags: z.array(textField) })
  .partial();

export function parse<Schema extends z.ZodType<object>>(
  { cloud }: Scope,
  schema: Schema,
  fields: unknown,
): z.output<Schema> {
  const unknown = (name: string) => octaviaError(400, `Unknown attribute for argument: ${name}`);
  const wrong = (name: unknown, reason: string) =>
    octaviaError(400, `Invalid input for field/attribute ${String(name)}. ${reason}`);
  const { data, error } = schema.safeParse(fields);
  if (error) {
    const [issue] = error.issues;
    if (issue?.code === "unrecognized_keys") throw unknown(issue.keys.join(", "));
    throw wrong(issue?.path[0] ?? "body", issue?.message ?? "");
  }
  for (const [name, value] of Object.entries(data)) {
    if (!isAtLeast(cloud, FIELDS_SINCE.get(name))) throw unknown(name);
    if (["protocol", "type"].includes(name) && !isAtLeast(cloud, VALUES_SINCE.get(value)))
      throw wrong(name, `Value: '${value}'.`);
  }
  return data;
}

export function showVersions(cloud: Cloud) {
  const current = minorOf(cloud.options.octaviaVersion);
  return Array.from({ length: current + 1 }, (_, minor) => ({
    id: `v2.${minor}`,
    status: minor === current ? "CURRENT" : "SUPPORTED",
    updated: "2022-08-29T00:00:00Z",
    links: [{ href: `${cloud.url}/load-balancer/v2`, rel: "self" }],
  }));
}
