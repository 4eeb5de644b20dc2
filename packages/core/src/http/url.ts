import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { quote } from "../text/format.ts";

/** A list repeats its key, and `undefined` leaves it out. */
export type Query = Readonly<Record<string, string | number | readonly (string | number)[] | undefined>>;

/** A template tag that keeps each value inside its own path segment: urlPath`/servers/${id}`. */
export function urlPath(fixed: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: fixed }, ...values.map(String).map(pathSegment));
}

function pathSegment(value: string): string {
  // No encoding protects these: URL parsers resolve `%2e%2e` as they do `..`.
  if (/^\.{0,2}$/.test(value)) {
    throw new CloudError(`${quote(value)} cannot be the ID of a cloud resource.`, {
      code: "invalid-argument",
      hint: "Use the ID that the cloud shows for it.",
    });
  }
  return encodeURIComponent(Buffer.from(value).toString());
}

export function buildURL(baseURL: string, path: string, query: Query = {}): URL {
  return withQuery(baseURL.replace(/\/+$/, "") + path, query);
}

export function withQuery(address: string | URL, query: Query): URL {
  const url = new URL(address);
  for (const [key, value] of Object.entries(query)) {
    for (const item of [value ?? []].flat()) url.searchParams.append(key, String(item));
  }
  return url;
}

/** The address of an API in a setting. Credentials in it are refused, because URLs appear in messages. */
export const endpointURL = z
  .string()
  .trim()
  .refine((text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    return url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash);
  }, "expected a URL that starts with https:// or http:// and has no user name, password or query");
