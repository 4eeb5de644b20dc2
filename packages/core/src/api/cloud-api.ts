import type { ApiCall, ApiListCall, CloudApi } from "../contract/api.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import type { Schema } from "../errors/validate.ts";
import type { ApiRequest } from "../http/client.ts";
import { readAllPages } from "../http/pages.ts";
import type { Query } from "../http/url.ts";
import { listSome, quote } from "../text/format.ts";
import { readExtra, readListCall, readRequestCall } from "./call.ts";

/** One page of a list, as the cloud sent it. */
export interface ApiPage {
  readonly path: string;
  /** What was asked for. */
  readonly query: Query;
  /** The reply's fields. It has none if it is a bare list. */
  readonly body: Readonly<Record<string, unknown>>;
  /** The field that has the items. */
  readonly key: string;
  readonly items: readonly unknown[];
}

/** One of a cloud's APIs, as `createCloudApi` needs it. */
export interface ApiService {
  /** Usually an `ApiClient`'s own method. */
  request<T>(request: ApiRequest<T>): Promise<T>;
  /** The query for a list's first page, given the caller's. */
  firstPage?(query: Query): Query;
  /** The query for the page after this one. Never a URL, so that no link can lead the credentials elsewhere. */
  nextPage(page: ApiPage): Query | undefined;
  /** Whether this error is the API's way to say that a list is empty. */
  meansEmpty?(error: CloudError, path: string): boolean;
}

/** Makes a provider's `api`. `extra` checks the fields that the cloud adds to a call, which choose the service. */
export function createCloudApi<Extra extends object>(
  extra: Schema<Extra> & { readonly shape: object },
  serviceFor: (extra: Extra) => ApiService,
): CloudApi<Extra> {
  const extraFields = Object.keys(extra.shape);
  return {
    async request<T>(call: ApiCall<T>) {
      const { template, signal, ...request } = readRequestCall(call, extraFields);
      return (await send(serviceFor(readExtra(extra, call)), template, { ...request, signal })) as T;
    },
    async list<Item>(call: ApiListCall<Item>) {
      const checked = readListCall(call, extraFields);
      return (await list(serviceFor(readExtra(extra, call)), checked)) as Item[];
    },
  };
}

async function send<T>(service: ApiService, template: string, request: Omit<ApiRequest<T>, "operation">) {
  const { method = "GET", signal } = request;
  signal?.throwIfAborted();
  try {
    // A caller may write IDs into the path, so metrics leave it out.
    return await service.request({ ...request, operation: `${method} ${template}`, metric: `api ${method}` });
  } catch (error) {
    if (!isCloudError(error) || error.status !== 404) throw error;
    const hint =
      error.code === "not-found"
        ? "Check the IDs in the path, and that the credentials are for their project."
        : `Check the path. It starts below the API's version, as in "/servers". ${error.hint}`;
    throw new CloudError(error.message, { ...error, hint });
  }
}

async function list(service: ApiService, call: ReturnType<typeof readListCall>): Promise<unknown[]> {
  const { template, path, headers, signal } = call;
  const first = service.firstPage?.(call.query) ?? call.query;
  let serial = 0;

  async function readPage(cursor: string | undefined) {
    const query: Query = cursor === undefined ? first : JSON.parse(cursor);
    const schema = pageSchema(call);
    const { values, ...page } = await send(service, template, { path, query, headers, schema, signal });
    const next = service.nextPage({ ...page, path, query });
    return {
      // Pages shift while they are read, and then an item may come twice.
      items: values.map((value, i) => ({ id: identityOf(page.items[i]) ?? serial++, value })),
      next: next && JSON.stringify(next),
    };
  }

  const entries = await readAllPages(template, (cursor: string | undefined) =>
    readPage(cursor).catch((error) => {
      if (cursor === undefined && isCloudError(error) && service.meansEmpty?.(error, path))
        return { items: [], next: undefined };
      throw error;
    }),
  );
  return entries.map(({ value }) => value);
}

/** Some of Nova's records have a number that is unique only within a cell, and a UUID. */
function identityOf(item: unknown): string | undefined {
  const { uuid, id } = Object(item);
  return JSON.stringify(uuid ?? id ?? undefined);
}

interface ReadPage extends Pick<ApiPage, "body" | "key" | "items"> {
  /** What the caller's schema made of the items. */
  readonly values: readonly unknown[];
}

function pageSchema(call: { template: string; key?: string | undefined; schema: Schema<unknown> }) {
  const validate: Schema<ReadPage>["~standard"]["validate"] = async (reply) => {
    if (typeof reply !== "object" || reply === null) return { issues: [{ message: "expected a list" }] };
    const page = Array.isArray(reply) ? { body: {}, key: "", items: reply } : findItems({ ...reply }, call);
    const values: unknown[] = [];
    for (const [index, item] of page.items.entries()) {
      const outcome = await call.schema["~standard"].validate(item);
      if (outcome.issues) {
        const at = page.key ? [page.key, index] : [index];
        return {
          issues: outcome.issues.map(({ message, path = [] }) => ({ message, path: [...at, ...path] })),
        };
      }
      values.push(outcome.value);
    }
    return { value: { ...page, values } };
  };
  return { "~standard": { validate } };
}

function findItems(body: Record<string, unknown>, call: { template: string; key?: string | undefined }) {
  const lists = Object.keys(body).filter((key) => Array.isArray(body[key]) && !/(^|_)links$/.test(key));
  // One resource may have one list among its fields, such as an image and its tags.
  const isCollection = lists.length === 1 && body.id === undefined;
  const key = call.key ?? (isCollection ? lists[0] : undefined);
  const items = key === undefined ? undefined : body[key];
  if (key !== undefined && Array.isArray(items)) return { body, key, items };
  const problem = key === undefined ? "is not one list" : `has no list ${quote(key)}`;
  throw new CloudError(`The reply to GET ${call.template} ${problem}.`, {
    code: "invalid-argument",
    hint: `Use api.request for one resource${lists.length > 0 ? `, or set key to one of: ${listSome(lists.map(quote))}` : ""}.`,
  });
}
