import { type CloudApi, CloudError } from "@mooring/core";
import { type ApiPage, createCloudApi, didYouMean, type Query, quote } from "@mooring/core/driver";
import { z } from "zod";
import { nextLink } from "./resources.ts";
import { kindOf } from "./services.ts";
import type { Session } from "./session.ts";

/** Any service of an OpenStack cloud, with the provider's credentials, retries and errors. */
export type OpenStackApi = CloudApi<{
  /** A type in the catalog, such as `compute`, `network`, `image` or `block-storage`. */
  readonly service: string;
  /** Such as `"2.60"`. Default: the service's oldest. */
  readonly microversion?: string | undefined;
}>;

const extra = z.object({
  service: z.string('expected a type in the catalog, such as "compute"'),
  microversion: z
    .string()
    .regex(/^(\d+\.\d+|latest)$/, 'expected a version such as "2.60"')
    .optional(),
});

/** Writes to these can change what a lookup shows. */
const ABOUT_SERVERS = new Map([
  ["compute", /^\/servers(\/|$)/],
  ["network", /^\/(ports|floatingips|trunks|networks)(\/|$)/],
]);

const GLANCE_PATCH = { "content-type": "application/openstack-images-v2.1-json-patch" };

/** `changed` is told when a call may have changed a server. */
export function createOpenStackApi(
  session: Pick<Session, "clientFor" | "types">,
  changed: () => void,
): OpenStackApi {
  return createCloudApi(extra, ({ service, microversion }) => {
    const client = session.clientFor(service) ?? notInCatalog(service, session.types);
    const versioned = microversion === undefined ? {} : microversionHeaders(service, microversion);
    return {
      async request(request) {
        const { method = "GET", path } = request;
        refuseEscapedSlash(service, path);
        const patch = service === "image" && method === "PATCH" && GLANCE_PATCH;
        try {
          return await client.request({
            ...request,
            headers: { ...patch, ...versioned, ...request.headers },
          });
        } finally {
          if (method !== "GET" && ABOUT_SERVERS.get(service)?.test(path)) changed();
        }
      },
      // Keystone cuts some lists at a limit and then ignores the marker. Without one it gives all that it can.
      firstPage: (query) => forwards(service === "identity" ? { ...query, limit: undefined } : query),
      nextPage: (page) => nextPage(service, page),
    };
  });
}

/** The services decode a path before they route it. Only the name of one of Swift's objects keeps its slashes. */
function refuseEscapedSlash(service: string, path: string): void {
  const segments = path.split("/").slice(1, service === "object-store" ? 2 : undefined);
  const escaped = segments.find((segment) => /%2f/i.test(segment));
  if (escaped === undefined) return;
  throw new CloudError(
    `The parameter ${quote(escaped.replace(/%2f/gi, "/"))} has a slash, which would lead ${kindOf(service).name} to another path.`,
    { code: "invalid-argument", hint: "Give one ID or name for each parameter, and write slashes in path." },
  );
}

function microversionHeaders(service: string, version: string) {
  const kind = kindOf(service);
  if (kind.microversion) return kind.microversion(version);
  throw new CloudError(`${kind.name} has no microversions.`, {
    code: "invalid-argument",
    hint: "Leave microversion out.",
  });
}

function notInCatalog(service: string, types: readonly string[]): never {
  throw new CloudError(
    `The catalog has no service of the type ${quote(service)} for this region and interface.`,
    {
      code: "unsupported",
      hint: `${didYouMean(service, types)}It has: ${types.join(", ")}.`,
    },
  );
}

function forwards(query: Query): Query {
  if (query.page_reverse === undefined) return query;
  throw new CloudError("api.list reads pages forwards, so its query cannot have page_reverse.", {
    code: "invalid-argument",
    hint: 'Use sort_dir: "desc" for the opposite order.',
  });
}

/** Of a link's query, only these override the caller's: Octavia's link drops the filters, and Keystone's cuts them. */
const POSITION = ["marker", "offset", "page"];

const nextURL = z.union([
  // Glance, Barbican and Ironic.
  z.object({ next: z.string() }).transform(({ next }) => next),
  // Keystone and Designate.
  z.object({ links: z.object({ next: z.string() }) }).transform(({ links }) => links.next),
]);

function nextPage(service: string, { path, query, body, key, items }: ApiPage): Query | undefined {
  const last = Object(items.at(-1));
  // Nova, Neutron, Octavia and Cinder have a list of links, under a name that differs from one list to the next.
  const linkLists = Object.keys(body).filter((name) => /(^|_)links$/.test(name));
  const href = nextURL.safeParse(body).data || linkLists.map((name) => nextLink(body[name])).find(Boolean);
  if (href) {
    const linked = new URLSearchParams(href.slice(href.indexOf("?")));
    const position = [...linked].filter(([name, value]) => POSITION.includes(name) && value !== "");
    const limit = query.limit ?? (Number(linked.get("limit")) || undefined);
    if (position.length > 0) return { ...query, limit, ...Object.fromEntries(position) };
    if (items.length === 0) return undefined;
    if (typeof last.id === "string") return { ...query, marker: last.id };
  }
  if (href || body.truncated === true) throw cutShort(path);
  if (items.length === 0) return undefined;
  // These two cut their lists without a word, so only an empty page shows the end.
  if (service === "compute" && key === "server_groups")
    return { ...query, offset: Number(query.offset ?? 0) + items.length };
  return service === "object-store" ? { ...query, marker: last.name ?? last.subdir } : undefined;
}

function cutShort(path: string): CloudError {
  return new CloudError(`The reply to GET ${path} is only a part of the list, with no way to the rest.`, {
    code: "bad-response",
    retryable: false,
    hint: "Narrow the list with a filter in query, or ask the cloud's operator to raise the service's list limit.",
  });
}
