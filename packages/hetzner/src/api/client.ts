import type { CloudErrorCode } from "@mooring/core";
import {
  ApiClient,
  type ApiDialect,
  type ApiFault,
  allEnded,
  type Connection,
  Pacer,
  type Query,
  type ReloadingCredentials,
  readAllPages,
} from "@mooring/core/driver";
import { z } from "zod";
import type { HetznerConfig } from "../config/types.ts";

export type Signal = AbortSignal | undefined;

/** The ID that a text spells, if it does. */
export const parseID = (text: string) => (/^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined);

const HOUR_MS = 3_600_000;
export const PAGE_SIZE = 50;
const MAX_PAGES_AT_ONCE = 100;

const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

/** Where Hetzner's code says more than its HTTP status. */
const MEANINGS: Readonly<Record<string, { code: CloudErrorCode; hint?: string }>> = {
  locked: { code: "busy" },
  conflict: { code: "busy" },
  maintenance: { code: "unavailable" },
  resource_limit_exceeded: { code: "quota-exceeded" },
  resource_unavailable: {
    code: "unavailable",
    hint: "Hetzner has none to spare there now. Try later, or another location.",
  },
  source_port_already_used: { code: "rejected" },
  uniqueness_error: {
    code: "conflict",
    hint: "The project already has something of this name. Choose another.",
  },
  token_readonly: { code: "forbidden", hint: "Use a token with Read & Write permission." },
  unauthorized: {
    code: "unauthorized",
    hint: "Check HCLOUD_TOKEN. It is made in the Hetzner Console, under the project's Security page.",
  },
};

function readFault(body: unknown): ApiFault | undefined {
  const error = errorSchema.safeParse(body).data?.error;
  if (!error) return undefined;
  return {
    cloudCode: error.code,
    message: error.message,
    ...(Object.hasOwn(MEANINGS, error.code) && MEANINGS[error.code]),
  };
}

/** Paths with `/actions` may have a budget of their own. The headers tell. */
const laneOf = (url: URL) => (url.pathname.includes("/actions") ? "actions" : "main");

/** Both draw on one budget. Balancers have their own connections, or Services that hang would take them all. */
export function createCloudClients(
  connection: Connection,
  { endpoint, debug }: Pick<HetznerConfig, "endpoint" | "debug">,
  tokens: ReloadingCredentials<{ token: string }>,
): { client: ApiClient; balancerClient: ApiClient } {
  const pacer = new Pacer(connection.clock);
  const dialect: ApiDialect = {
    service: "Hetzner Cloud",
    baseURL: endpoint,
    requestIDHeader: "x-correlation-id",
    async credentials() {
      const current = await tokens.current();
      const { token } = current;
      return {
        headers: { authorization: `Bearer ${token}` },
        secrets: [token],
        discard: () => tokens.refused(current),
      };
    },
    readFault,
    beforeSend: (url, signal) => pacer.turn(laneOf(url), signal),
    onReply(url, { header, status }) {
      if (debug) connection.logger.info({ path: url.pathname, status }, "Hetzner Cloud answered.");
      const [limit = 0, remaining = -1] = ["ratelimit-limit", "ratelimit-remaining"].map((name) =>
        Number(header(name)),
      );
      if (limit > 0 && remaining >= 0) pacer.observe(laneOf(url), { limit, remaining, windowMs: HOUR_MS });
    },
  };
  return {
    client: new ApiClient(connection, dialect),
    balancerClient: new ApiClient(connection, { ...dialect, pool: "Hetzner Cloud balancers" }),
  };
}

export const pageSchema = z.object({
  meta: z.object({ pagination: z.object({ next_page: z.int().nullable(), last_page: z.int().nullish() }) }),
});

/** Reads the pages of one collection, such as `servers`. */
export function collection<Item extends { id: number }>(
  client: ApiClient,
  name: string,
  item: z.ZodType<Item>,
  path = `/${name}`,
) {
  const schema = z.looseObject({ [name]: z.array(item) }).transform((reply, context) => {
    const paging = pageSchema.safeParse(reply);
    if (!paging.success) context.addIssue("meta.pagination is missing");
    return paging.success ? { items: reply[name] ?? [], ...paging.data.meta.pagination } : z.NEVER;
  });
  const subject = name.replaceAll("_", " ");

  async function readPage(query: Query, signal: Signal, page?: number) {
    const reply = await client.request({
      operation: `list ${subject}`,
      path,
      query: { ...query, page, per_page: PAGE_SIZE },
      schema,
      signal,
    });
    return { items: reply.items, next: reply.next_page ?? undefined, last: reply.last_page ?? undefined };
  }

  /** The first page says how many there are, so the others are asked for together. */
  async function readFrom(query: Query, signal: Signal, page: number | undefined) {
    const first = await readPage(query, signal, page);
    const { next, last = 0 } = first;
    if (page !== undefined || next === undefined || last < next) return first;
    const numbers = Array.from({ length: Math.min(last - next + 1, MAX_PAGES_AT_ONCE) }, (_, i) => next + i);
    const rest = await allEnded(numbers.map((number) => readPage(query, signal, number)));
    return { items: [first, ...rest].flatMap(({ items }) => items), next: rest.at(-1)?.next };
  }

  return {
    readPage,
    list: (query: Query, signal: Signal) =>
      readAllPages<Item, number>(subject, (page) => readFrom(query, signal, page)),
  };
}
