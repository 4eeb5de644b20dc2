import { hash } from "node:crypto";
import type { Patience } from "../async/poll.ts";
import type { ConfigNotice } from "../contract/plan.ts";
import type { Logger } from "../contract/provider.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { describeIssues, type Schema } from "../errors/validate.ts";
import { MAX_DEPTH, scanJSON } from "../text/json.ts";
import { type ApiFault, mask, replyFailure } from "./reply-failure.ts";
import { retryDelayMs } from "./retry.ts";
import type { Method, RawReply, RawRequest, Send } from "./transport.ts";
import { buildURL, type Query, withQuery } from "./url.ts";

type Headers = Readonly<Record<string, string>>;

/** A signature's shorter parts, such as a version or a Unix time, are no secrets and would garble a message. */
const SHORTEST_SIGNATURE = 16;

/** What signing adds to a request. */
export interface Signature {
  readonly headers?: Headers | undefined;
  readonly query?: Query | undefined;
}

/** What proves who sends a request. */
export interface Credentials {
  readonly headers?: Headers | undefined;
  /**
   * For an API that wants each request signed. It sees every attempt exactly as it is about to be sent, after all
   * pacing and queueing. It must make no request to the same API: fetch keys in the dialect's `credentials`.
   */
  sign?(request: Omit<RawRequest, "label">): Signature | Promise<Signature>;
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
  /** For an API that does not take JSON. */
  encodeBody?(body: unknown): { readonly contentType: string; readonly text: string };
  /** Runs before every attempt, and may delay it. */
  beforeSend?(url: URL, signal: AbortSignal | undefined): Promise<void>;
  onReply?(url: URL, reply: RawReply): void;
}

/** Where `ApiClient` keeps the last result of a request. Start with `{}`, and never change that result. */
export interface ReplyMemo<T> {
  last?: { readonly digest: string; readonly data: T };
}

/** One call to a JSON API. */
export interface ApiRequest<T> {
  /** What the request does, such as `list servers`. */
  readonly operation: string;
  /** Stands for the operation in metrics, where a text that varies would make a series for each value. */
  readonly metric?: string | undefined;
  readonly method?: Method;
  readonly path: string;
  readonly query?: Query | undefined;
  readonly headers?: Headers | undefined;
  readonly body?: unknown;
  /** The fields that we read from the reply. An empty reply is `undefined`. */
  readonly schema: Schema<T>;
  /** For a large reply that seldom changes: the same text as last time gives the very same result, unparsed. */
  readonly memo?: ReplyMemo<T> | undefined;
  /** Whether it is safe to send twice. Default: every method but POST and PATCH. */
  readonly repeatable?: boolean | undefined;
  /** Takes a secret of the body out of the cloud's error message, before that is shortened, logged or thrown. */
  readonly redact?: ((text: string) => string) | undefined;
  readonly signal: AbortSignal | undefined;
}

/** What `connectProvider` hands a cloud to build its clients on. */
export interface Connection extends Patience {
  readonly logger: Logger;
  /** Logs something that the operator should know. */
  warn(notice: ConfigNotice): void;
  /** With `maxAttempts`, this is for `ApiClient`. */
  readonly send: Send;
  readonly maxAttempts: number;
}

/** Speaks JSON to one API. Retries, signing in again and the mapping of errors live here and nowhere else. */
export class ApiClient {
  readonly #connection: Connection;
  readonly #dialect: ApiDialect;

  constructor(connection: Connection, dialect: ApiDialect) {
    this.#connection = connection;
    this.#dialect = dialect;
  }

  async request<T>(request: ApiRequest<T>): Promise<T> {
    return (await this.requestWithReply(request)).data;
  }

  /** For the rare answer that has its result in a header. */
  async requestWithReply<T>(request: ApiRequest<T>): Promise<{ data: T; reply: RawReply }> {
    const { clock, maxAttempts } = this.#connection;
    const { signal, method, repeatable = method !== "POST" && method !== "PATCH" } = request;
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
        this.#connection.logger.debug({ code: error.code, delayMs }, `Will retry: ${error.message}`);
        await clock.sleep(delayMs, signal);
      }
    }
  }

  async #attempt<T>(request: ApiRequest<T>, credentials: Credentials): Promise<{ data: T; reply: RawReply }> {
    const { send, clock, logger } = this.#connection;
    const dialect = this.#dialect;
    const raw = this.#encode(request, credentials);
    await dialect.beforeSend?.(raw.url, request.signal);
    const secrets = [...credentials.secrets];
    const prepare = async () => (credentials.sign ? signed(raw, await credentials.sign(raw), secrets) : raw);
    const reply = await send(dialect.pool ?? dialect.service, prepare, request.signal);
    dialect.onReply?.(raw.url, reply);
    logger.debug({ method: raw.method, path: raw.url.pathname, status: reply.status }, raw.label);
    if (reply.status >= 300) {
      const fault = dialect.readFault(parseJSON(reply.text), reply.status);
      throw replyFailure(raw, reply, {
        fault: fault && { ...fault, message: request.redact?.(fault.message) ?? fault.message },
        requestID: reply.header(dialect.requestIDHeader),
        secrets,
        now: clock.now(),
      });
    }
    const data = await decodeOnce(reply, request.memo, () => decode(request.schema, raw, reply, secrets));
    return { data, reply };
  }

  #encode(request: ApiRequest<unknown>, credentials: Credentials): RawRequest {
    const { service, encodeBody = asJSON } = this.#dialect;
    const body = request.body === undefined ? undefined : encodeBody(request.body);
    return {
      label: `${service}: ${request.operation}`,
      ...(request.metric && { metric: `${service}: ${request.metric}` }),
      method: request.method ?? "GET",
      url: buildURL(this.#dialect.baseURL, request.path, request.query),
      headers: {
        accept: "application/json",
        "user-agent": "mooring",
        ...(body === undefined ? {} : { "content-type": body.contentType }),
        ...lowerCased(credentials.headers),
        ...lowerCased(request.headers),
      },
      body: body?.text,
    };
  }
}

/** The promises that waited for a slow reply hold it until a full collection, and a page can be megabytes. */
function takeText(reply: RawReply): string {
  const { text } = reply;
  reply.text = "";
  return text;
}

function takeBody({ headers }: RawRequest, reply: RawReply): unknown {
  return headers.accept?.includes("json") ? parseJSON(takeText(reply)) : takeText(reply);
}

async function decode<T>(schema: Schema<T>, raw: RawRequest, reply: RawReply, secrets: string[]): Promise<T> {
  const body = takeBody(raw, reply);
  if (body === TOO_DEEP) throw unreadable(raw, reply, `it is nested more than ${MAX_DEPTH} deep`);
  if (body === NOT_JSON) throw unreadable(raw, reply, "it is not complete JSON");
  const parsed = await schema["~standard"].validate(body);
  // Some libraries quote the value that they refuse.
  if (parsed.issues) throw unreadable(raw, reply, mask(describeIssues(parsed), secrets));
  return parsed.value;
}

async function decodeOnce<T>(
  reply: RawReply,
  memo: ReplyMemo<T> | undefined,
  decodeText: () => Promise<T>,
): Promise<T> {
  if (!memo) return decodeText();
  const digest = hash("sha256", reply.text, "base64");
  const last = memo.last?.digest === digest ? memo.last : { digest, data: await decodeText() };
  reply.text = "";
  memo.last = last;
  return last.data;
}

const asJSON = (body: unknown) => ({ contentType: "application/json", text: JSON.stringify(body) });

function lowerCased(headers: Headers = {}): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** Adds the signature to the request, and to `secrets`: whoever reads it in a log could replay the request. */
function signed(request: RawRequest, { headers = {}, query = {} }: Signature, secrets: string[]): RawRequest {
  const values = [...Object.values(headers), ...Object.values(query).flat()].map(String);
  const words = values.flatMap((value) => [value, ...value.split(/[\s,="]+/)]);
  secrets.push(...words.filter(({ length }) => length >= SHORTEST_SIGNATURE));
  return {
    ...request,
    url: withQuery(request.url, query),
    headers: { ...request.headers, ...lowerCased(headers) },
  };
}

/** However the last attempt ended, an earlier one may have taken effect. */
function inDoubt(error: CloudError): CloudError {
  return Object.assign(error, { mayHaveApplied: true });
}

const NOT_JSON = Symbol("not JSON");
const TOO_DEEP = Symbol("too deep");

// The parser's own error is dropped, because it quotes the text.
function parseJSON(text: string): unknown {
  const flaw = scanJSON(text);
  if (flaw) return flaw === "too-deep" ? TOO_DEEP : NOT_JSON;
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
