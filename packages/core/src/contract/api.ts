import type { Schema } from "../errors/validate.ts";
import type { CallOptions } from "./plan.ts";

type Scalar = string | number | boolean;

interface Target extends CallOptions {
  /** Below the API's versioned root, with a `{name}` for each of `params`: `/servers/{id}/actions`. */
  readonly path: string;
  /** Each is escaped, and stays inside its segment of the path. */
  readonly params?: Readonly<Record<string, string | number>> | undefined;
  /** A list repeats its key, and `undefined` leaves it out. */
  readonly query?: Readonly<Record<string, Scalar | readonly Scalar[] | undefined>> | undefined;
  /** Further headers, such as `If-Match`. With an `Accept` that is not JSON, the reply is given as text. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** What `api.request` takes. */
export interface ApiCall<T = unknown> extends Target {
  /** Default `GET`. */
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | undefined;
  readonly body?: unknown;
  /** Any Standard Schema, for the reply's body. An empty reply is `undefined`. */
  readonly schema?: Schema<T> | undefined;
  /** Whether it is safe to send again when its answer is lost. Default: every method but POST and PATCH. */
  readonly repeatable?: boolean | undefined;
}

/** What `api.list` takes. */
export interface ApiListCall<Item = unknown> extends Target {
  /** The field of the reply that has the items. Needed only if the reply has several lists. */
  readonly key?: string | undefined;
  /** Any Standard Schema, for each item. */
  readonly schema?: Schema<Item> | undefined;
}

/** A cloud's own API, with the provider's credentials, pacing, retries and errors. `Extra` is what a cloud adds. */
export interface CloudApi<Extra = unknown> {
  /** Sends one request, and gives the parsed body of its reply. */
  request<T = unknown>(call: ApiCall<T> & Extra): Promise<T>;
  /** Gives the items of every page, or throws. */
  list<Item = unknown>(call: ApiListCall<Item> & Extra): Promise<Item[]>;
}
