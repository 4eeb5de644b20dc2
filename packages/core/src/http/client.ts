import type { z } from "zod";
import type { Clock } from "../async/clock.ts";
import type { Logger } from "../contract/provider.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { describeIssues } from "../errors/validate.ts";
import { type ApiFault, replyFailure } from "./reply-failure.ts";
import { retryDelayMs } from "./retry.ts";
import type { Method, RawReply, RawRequest, Transport } from "./transport.ts";
import { buildURL, type Query } from "./url.ts";

/** What signs one request. */
export interface Credentials {
  readonly headers: Readonly<Record<string, string>>;
  /** Masked wherever the cloud repeats them. */
  readonly secrets: readonly string[];
  /** Forgets these credentials after a 401. If it says that there are others, the request gets one more try. */
  discard?(): boolean;
}

/** What sets one API apart from the next. */
export interface ApiDialect {
  /** Names the API in messages, such as `Nova`. */
  readonly service: string;
  /** Clients with the same pool share connections and a limit on requests in flight. Default: `service`. */
  readonly pool?: string | undefined;
  readonly baseURL: string;
  readonly requestIDHeader: string;
  credentials(signal: AbortSignal | undefined): Promise<Credentials>;
  /** Reads the API's own error body. Anything else must give `undefined`. */
  readFault(body: unknown, status: number): ApiFault | undefined;
  /** Runs before every attempt, and may delay it. */
  beforeSend?(url: URL, signal: AbortSignal | undefined): Promise<void>;
  onReply?(url: URL, reply: RawReply): void;
}

/** One call to a JSON API. */
export interface ApiRequest<T> {
  /** What the request does, such as `list servers`. */
  readonly operation: string;
  readonly method?: Method;
  readonly path: string;
  readonly query?: Query | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: unknown;
  /** The fields that we read from the reply. An empty reply is `undefined`. */
  readonly schema: z.ZodType<T>;
  /** Whether it is safe to send twice. Default: every method but POST. */
  readonly repeatable?: boolean;
  readonly signal: AbortSignal | undefined;
}

export interface HttpRuntime {
  readonly transport: Transport;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly maxAttempts: number;
}

/** Speaks JSON to one API. Retries, signing in again and the mapping of errors live here and nowhere else. */
export class ApiClient {
  readonly #runtime: HttpRuntime;
  readonly #dialect: ApiDialect;

  constructor(runtime: HttpRuntime, dialect: ApiDialect) {
    this.#runtime = runtime;
    this.#dialect = dialect;
  }

  async request<T>(request: ApiRequest<T>): Promise<T> {
    return (await this.requestWithReply(request)).data;
  }

  /** For the rare answer that has its result in a header. */
  async requestWithReply<T>(request: ApiRequest<T>): Promise<{ data: T; reply: RawReply }> {
    const { clock, maxAttempts } = this.#runtime;
    const { signal, repeatable = request.method !== "POST" } = request;
    let failures = 0;
    let renewed = false;
    let mayHaveApplied = false;
    while (true) {
      // Outside the `try`: signing in has retries of its own.
      const credentials = await this.#dialect.credentials(signal);
      try {
        return await this.#attempt(request, credentials);
      } catch (error) {
        if (!isCloudError(error)) throw error;
        if (error.status === 401 && !renewed && credentials.discard?.()) {
          renewed = true;
          continue;
        }
        failures += 1;
        const delayMs = retryDelayMs(error, failures, repeatable);
        if (delayMs === undefined || failures >= maxAttempts) throw mayHaveApplied ? inDoubt(error) : error;
        mayHaveApplied ||= error.mayHaveApplied === true;
        this.#runtime.logger.debug({ code: error.code, delayMs }, `Will retry: ${error.message}`);
        await clock.sleep(delayMs, signal);
      }
    }
  }

  async #attempt<T>(request: ApiRequest<T>, credentials: Credentials): Promise<{ data: T; reply: RawReply }> {
    const { transport, clock, logger } = this.#runtime;
    const dialect = this.#dialect;
    const raw = this.#encode(request, credentials);
    await dialect.beforeSend?.(raw.url, request.signal);
    const reply = await transport.send(dialect.pool ?? dialect.service, raw, request.signal);
    dialect.onReply?.(raw.url, reply);
    logger.debug({ method: raw.method, path: raw.url.pathname, status: reply.status }, raw.label);

    const body = parseJSON(reply.text);
    if (reply.status >= 300) {
      throw replyFailure(raw, reply, {
        fault: dialect.readFault(body, reply.status),
        requestID: reply.header(dialect.requestIDHeader),
        secrets: credentials.secrets,
        now: clock.now(),
      });
    }
    if (body === NOT_JSON) throw unreadable(raw, reply, "it is not complete JSON");
    const parsed = request.schema.safeParse(body);
    if (!parsed.success) throw unreadable(raw, reply, describeIssues(parsed.error));
    return { data: parsed.data, reply };
  }

  #encode(request: ApiRequest<unknown>, credentials: Credentials): RawRequest {
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    return {
      label: `${this.#dialect.service}: ${request.operation}`,
      method: request.method ?? "GET",
      url: buildURL(this.#dialect.baseURL, request.path, request.query),
      headers: {
        accept: "application/json",
        "user-agent": "mooring",
        ...(body === undefined ? {} : { "content-type": "application/json" }),
        ...credentials.headers,
        ...request.headers,
      },
      body,
    };
  }
}

/** However the last attempt ended, an earlier one may have taken effect. */
function inDoubt(error: CloudError): CloudError {
  return Object.assign(error, { mayHaveApplied: true });
}

const NOT_JSON = Symbol("not JSON");

// The parser's own error is dropped, because it quotes the text.
function parseJSON(text: string): unknown {
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch {
    return NOT_JSON;
  }
}

function unreadable({ label, method, url }: RawRequest, { status }: RawReply, reason: string): CloudError {
  return new CloudError(`${label}: cannot read the reply from ${url.origin}${url.pathname}: ${reason}.`, {
    code: "bad-response",
    hint: "Check that the URL is this API's, and that no proxy or login page answers in its place.",
    status,
    mayHaveApplied: method !== "GET",
  });
}
