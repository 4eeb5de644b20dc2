import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https, { type RequestOptions } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { abortable, withSignals } from "../../async/abort.ts";
import { invalidConfig } from "../../config/problems.ts";
import { isCloudError } from "../../errors/cloud-error.ts";
import { noAnswer, refusal, unreadable, unusableKubeConfig } from "./failures.ts";
import type { KubeConfigLike } from "./kubeconfig.ts";

const TIMEOUT_MS = 30_000;

export interface Call {
  /** Names the call in messages. */
  readonly label: string;
  readonly method: string;
  readonly path: string;
  readonly body?: unknown;
}

/** An answer of any status. */
interface Reply {
  readonly status: number;
  /** The parsed JSON, or `undefined` if it is none. */
  readonly body: unknown;
  /** The `Date` header. */
  readonly date: string | undefined;
}

/** Speaks JSON to the API server. The official client gives the credentials, but would connect anew each time. */
export class Connection {
  readonly #kubeConfig: KubeConfigLike;
  readonly #server: URL;
  readonly #protocol: typeof http | typeof https;
  /** Unset behind a proxy, for which the kubeconfig supplies the agent. */
  readonly #agent: http.Agent | undefined;

  constructor(kubeConfig: KubeConfigLike) {
    const { server = "", proxyUrl } = kubeConfig.getCurrentCluster() ?? {};
    if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
      throw invalidConfig(
        "The kubeconfig's current context names no API server.",
        "Load a kubeconfig whose current-context has a cluster with a server such as https://10.0.0.1:6443.",
      );
    }
    this.#kubeConfig = kubeConfig;
    this.#server = new URL(server);
    this.#protocol = this.#server.protocol === "http:" ? http : https;
    this.#agent = proxyUrl ? undefined : new this.#protocol.Agent({ keepAlive: true, timeout: TIMEOUT_MS });
  }

  /** The object that the API server answers with. Any other answer throws. */
  async request(call: Call, signal: AbortSignal | undefined): Promise<unknown> {
    const { status, body } = await this.exchange(call, signal);
    if (status >= 300) throw refusal(call.label, status, body);
    return body;
  }

  /** Like `request`, for a caller that judges a refusal itself. */
  exchange(call: Call, signal: AbortSignal | undefined): Promise<Reply> {
    return withSignals([signal], async (attempt) => {
      const giveUp = () => attempt.abort(new Error(`waited ${TIMEOUT_MS / 1_000} s`));
      const timer = setTimeout(giveUp, TIMEOUT_MS);
      try {
        const reply = await this.#open(call, attempt.signal);
        const [status, json] = [reply.statusCode ?? 0, await text(reply)];
        const body = status < 300 ? readObject(call, json) : parseJSON(json);
        return { status, body, date: reply.headers.date };
      } catch (error) {
        throw this.#explain(call, attempt.signal.reason ?? error, signal);
      } finally {
        clearTimeout(timer);
      }
    });
  }

  /** One value for each line of the reply. It has no deadline. */
  async *stream(call: Call, signal: AbortSignal): AsyncIterable<unknown> {
    let reply: IncomingMessage | undefined;
    try {
      reply = await this.#open(call, signal);
      const status = reply.statusCode ?? 0;
      if (status >= 300) throw refusal(call.label, status, parseJSON(await text(reply)));
      for await (const line of createInterface({ input: reply }))
        if (line.trim()) yield readObject(call, line);
    } catch (error) {
      throw this.#explain(call, error, signal);
    } finally {
      reply?.destroy();
    }
  }

  async #open({ method, path, body }: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const payload = Buffer.from(JSON.stringify(body) ?? "");
    const headers = { accept: "application/json", "user-agent": "mooring" };
    const options: RequestOptions = {
      method,
      signal,
      headers: body ? { ...headers, "content-type": type, "content-length": payload.length } : headers,
    };
    // Asked each time, because tokens and certificates are rotated under a running process.
    const signedIn = this.#kubeConfig.applyToHTTPSOptions(options).catch((error: unknown) => {
      throw unusableKubeConfig(error);
    });
    await abortable(signedIn, signal);
    // The client passes on the newline at the end of a token file.
    const sent = options.headers as OutgoingHttpHeaders;
    if (typeof sent.Authorization === "string") sent.Authorization = sent.Authorization.trim();
    options.agent = this.#agent ?? options.agent;
    const url = this.#server.origin + this.#server.pathname.replace(/\/+$/, "") + path;
    return new Promise<IncomingMessage>((resolve, reject) => {
      this.#protocol.request(url, options, resolve).on("error", reject).end(payload);
    });
  }

  #explain({ label }: Call, error: unknown, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return signal.reason;
    return isCloudError(error) ? error : noAnswer(label, this.#server.origin, error);
  }
}

function parseJSON(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function readObject({ label }: Call, json: string): object {
  const value = parseJSON(json);
  if (typeof value === "object" && value !== null) return value;
  throw unreadable(label, "it is not a JSON object");
}
