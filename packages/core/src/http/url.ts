import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { quote } from "../text/format.ts";

type Scalar = string | number | boolean;

/** A list repeats its key, and `undefined` leaves it out. */
export type Query = Readonly<Record<string, Scalar | readonly Scalar[] | undefined>>;

/** A template tag that keeps each value inside its own path segment: urlPath`/servers/${id}`. */
export function urlPath(fixed: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: fixed }, ...values.map(String).map(pathSegment));
}

/** Fills a caller's `/servers/{id}`, and refuses whatever a URL parser would lead out of the API's root. */
export function fillPath(template: string, params: Readonly<Record<string, string | number>>): string {
  const invalid = (problem: string, hint: string) =>
    // What follows a `?` may be a secret.
    new CloudError(`The path ${quote(template.replace(/\?.*/s, "?…"))} ${problem}.`, {
      code: "invalid-argument",
      hint,
    });
  if (!/^\/(?!\/)/.test(template))
    throw invalid(
      "does not start with one slash",
      'Give only what follows the API\'s version, such as "/servers".',
    );
  const unused = new Set(Object.keys(params));
  const path = template.replace(/\{([\w-]+)\}/g, (_, name: string) => {
    if (!Object.hasOwn(params, name)) throw invalid(`has no value for {${name}}`, `Add ${name} to params.`);
    unused.delete(name);
    return pathSegment(String(params[name]));
  });
  const [stray] = unused;
  if (stray !== undefined)
    throw invalid(
      `has no place for the parameter ${quote(stray)}`,
      "Add it to the path in braces, or move it to query.",
    );
  if (/[?#\\{}\s\p{Cc}]/u.test(path) || /\/(\.|%2e){1,2}(\/|$)/i.test(path))
    throw invalid(
      "is not a plain path",
      "Put values into params and filters into query, and leave out . and .. segments.",
    );
  return path;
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
