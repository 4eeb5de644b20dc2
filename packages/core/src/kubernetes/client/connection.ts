import { createInterface } from "node:readline";
import { addAbortSignal } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Dispatcher } from "undici";
import { type Clock, systemClock } from "../../async/clock.ts";
import { invalidConfig } from "../../config/problems.ts";
import { isCloudError } from "../../errors/cloud-error.ts";
import { Attempt } from "../../http/attempt.ts";
import { HUNG_UP } from "../../http/network-failure.ts";
import { proxyFailure } from "../../http/proxy.ts";
import { parseRetryAfter } from "../../http/reply-failure.ts";
import { LONGEST_RETRY_AFTER_MS } from "../../http/retry.ts";
import { type ClusterTls, type Credential, Credentials } from "./credentials.ts";
import { dial, proxyFor } from "./dial.ts";
import { noAnswer, parseJSON, refusal, unreadable } from "./failures.ts";
import type { KubeConfigLike } from "./kubeconfig.ts";

const TIMEOUT_MS = 30_000;
/** As many as client-go makes. */
const MAX_RETRIES = 10;

export interface Call {
  /** Names the call in messages. */
  readonly label: string;
  readonly method: string;
  readonly path: string;
  readonly body?: unknown;
  /** What is cut out of each successful reply before it is parsed. */
  readonly omit?: RegExp | undefined;
}

/** An answer of any status. */
interface Reply {
  readonly status: number;
  /** The parsed JSON, or `undefined` if it is none. */
  readonly body: unknown;
  /** The `Date` header. */
  readonly date: string | undefined;
  readonly retryAfterMs: number | undefined;
}

type Response = Dispatcher.ResponseData;
type Signal = AbortSignal | undefined;

/** All connections of one kubeconfig share its credentials, so that its plugin runs once. */
const credentialsOf = new WeakMap<KubeConfigLike, Credentials>();

/** Speaks JSON to the API server, with client-go's rules for credentials, proxies and retries. */
export class Connection {
  readonly #server: URL;
  readonly #proxy: URL | undefined;
  readonly #credentials: Credentials;
  readonly #clock: Clock;
  #active: { readonly tls: ClusterTls; readonly dispatcher: Promise<Dispatcher> } | undefined;

  constructor(kubeConfig: KubeConfigLike, clock: Clock = systemClock) {
    const { server = "", proxyUrl } = kubeConfig.getCurrentCluster() ?? {};
    if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
      throw invalidConfig(
        "The kubeconfig's current context names no API server.",
        "Load a kubeconfig whose current-context has a cluster with a server such as https://10.0.0.1:6443.",
      );
    }
    this.#server = new URL(server);
    this.#proxy = proxyFor(this.#server, proxyUrl);
    this.#credentials = credentialsOf.get(kubeConfig) ?? new Credentials(kubeConfig, clock);
    this.#clock = clock;
    credentialsOf.set(kubeConfig, this.#credentials);
  }

  /** The object that the API server answers with. Any other answer throws. */
  async request(call: Call, signal: Signal): Promise<unknown> {
    const { status, body, retryAfterMs } = await this.exchange(call, signal);
    if (status >= 300) throw refusal(call.label, status, body, retryAfterMs);
    return body;
  }

  /** Like `request`, for a caller that judges a refusal itself. */
  exchange(call: Call, signal: Signal): Promise<Reply> {
    return this.#send(call, signal, (response) => this.#read(call, response));
  }

  /** One value for each line of the reply. Once that has begun, it has no deadline. */
  async *stream(call: Call, signal: AbortSignal): AsyncIterable<unknown> {
    const reply = await this.#send(call, signal, async ({ body }) => ({ input: body }));
    if ("status" in reply) throw refusal(call.label, reply.status, reply.body, reply.retryAfterMs);
    const lines = createInterface({ input: addAbortSignal(signal, reply.input) });
    try {
      for await (const line of lines) if (line.trim()) yield readObject(call, line);
    } catch (error) {
      throw this.#explain(call, error, signal);
    } finally {
      lines.close();
      reply.input.on("error", () => {}).destroy();
    }
  }

  /** Gives what `accept` makes of a success, or else the refusal. One that says when to come back is tried again. */
  async #send<T>(call: Call, signal: Signal, accept: (response: Response) => Promise<T>): Promise<T | Reply> {
    for (let retries = 0, waitedMs = 0; ; retries++) {
      const credential = await this.#credentials.current(signal);
      const outcome = await this.#attempt(call, signal, async (attempt) => {
        const response = await this.#open(call, credential, attempt);
        if (response.statusCode === 401) credential.drop();
        return response.statusCode < 300
          ? { accepted: await accept(response) }
          : await this.#read(call, response);
      });
      if ("accepted" in outcome) return outcome.accepted;
      const { status, retryAfterMs } = outcome;
      if (retryAfterMs === undefined || (status !== 429 && status < 500)) return outcome;
      waitedMs += retryAfterMs;
      if (retries === MAX_RETRIES || waitedMs > LONGEST_RETRY_AFTER_MS) return outcome;
      await this.#clock.sleep(retryAfterMs, signal);
    }
  }

  #attempt<T>(call: Call, signal: Signal, work: (attempt: Attempt) => Promise<T>): Promise<T> {
    return Attempt.run([signal], (attempt) => {
      attempt.setDeadline(TIMEOUT_MS, () => new Error(`waited ${TIMEOUT_MS / 1_000} s`));
      return work(attempt);
    }).catch((error: unknown) => {
      throw this.#explain(call, error, signal);
    });
  }

  async #open({ method, path, body }: Call, credential: Credential, signal: Attempt): Promise<Response> {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const options = {
      origin: this.#server.origin,
      path: this.#server.pathname.replace(/\/+$/, "") + path,
      method,
      headers: {
        accept: "application/json",
        "user-agent": "mooring",
        ...(body !== undefined && { "content-type": type }),
        ...credential.headers,
      },
      body: JSON.stringify(body),
      signal,
    };
    const send = async () => (await this.#dispatcherFor(credential.tls)).request(options);
    return send().catch((error: unknown) => {
      // A balancer in front of the API server may have closed a kept connection just then.
      if (method === "GET" && HUNG_UP.has(Object(error).code)) return send();
      throw error;
    });
  }

  /** A connection keeps the certificate that it began with, so a new one needs new connections. */
  #dispatcherFor(tls: ClusterTls): Promise<Dispatcher> {
    if (this.#active && isDeepStrictEqual(this.#active.tls, tls)) return this.#active.dispatcher;
    // Closing lets the requests in flight finish.
    this.#active?.dispatcher.then((earlier) => earlier.close()).catch(() => {});
    this.#active = { tls, dispatcher: dial(this.#server, this.#proxy, tls) };
    return this.#active.dispatcher;
  }

  async #read(call: Call, { statusCode: status, headers, body }: Response): Promise<Reply> {
    const json = await body.text();
    // undici frees the connection one turn later, and would open a second for a request made before that.
    await setImmediate();
    const [date, retryAfter] = [headers.date, headers["retry-after"]].map((value) => [value].flat()[0]);
    return {
      status,
      body: status < 300 ? readObject(call, json) : parseJSON(json),
      date,
      retryAfterMs: parseRetryAfter(retryAfter, this.#clock.now()),
    };
  }

  #explain({ label }: Call, error: unknown, signal: Signal): unknown {
    if (signal?.aborted) return signal.reason;
    if (isCloudError(error)) return error;
    const { origin } = this.#server;
    return (this.#proxy && proxyFailure(this.#proxy, origin, error)) ?? noAnswer(label, origin, error);
  }
}

function readObject({ label, omit }: Call, json: string): object {
  const value = parseJSON(omit ? json.replace(omit, "") : json);
  if (typeof value === "object" && value !== null) return value;
  throw unreadable(label, "it is not a JSON object");
}
