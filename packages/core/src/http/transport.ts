import type { Dispatcher } from "undici";
import { Limiter } from "../async/limiter.ts";
import type { HttpOptions } from "../contract/provider.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { readAtMost } from "../text/bytes.ts";
import { Attempt } from "./attempt.ts";
import { networkFailure } from "./network-failure.ts";
import type { Sender } from "./pool.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** A request as it goes on the wire. */
export interface RawRequest {
  /** Names the request in messages, such as `Nova: list servers`. */
  readonly label: string;
  /** Names it in metrics, if the label is a caller's text. */
  readonly metric?: string | undefined;
  readonly method: Method;
  readonly url: URL;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
}

export interface RawReply {
  readonly status: number;
  header(lowerCaseName: string): string | undefined;
  /** Emptied when `ApiClient` takes it to parse. */
  text: string;
}

/** Makes one attempt. `prepare` is called when its turn has come, so that a signature does not age in a queue. */
export type Send = (
  api: string,
  prepare: () => Promise<RawRequest>,
  signal: AbortSignal | undefined,
) => Promise<RawReply>;

interface TransportLimits extends Pick<HttpOptions, "onRequest"> {
  readonly timeoutMs: number;
  readonly maxConcurrency: number;
  readonly maxReplyBytes: number;
}

/**
 * Makes single attempts, each with a deadline and a cap on the reply's size. Each API has its own bound on
 * attempts at once, and its own connections, so that one which hangs takes nothing from the others.
 */
export class Transport {
  readonly #senderFor: (api: string) => Sender;
  readonly #limits: TransportLimits;
  readonly #apis = new Map<string, { sender: Sender; limiter: Limiter }>();
  readonly #closed: AbortSignal;

  constructor(senderFor: (api: string) => Sender, limits: TransportLimits, closed: AbortSignal) {
    this.#senderFor = senderFor;
    this.#limits = limits;
    this.#closed = closed;
  }

  readonly send: Send = (name, prepare, signal) => {
    const api = this.#apis.get(name) ?? {
      sender: this.#senderFor(name),
      limiter: new Limiter(this.#limits.maxConcurrency),
    };
    this.#apis.set(name, api);
    // Closing ends the attempts in flight, and with them the wait of those behind.
    return api.limiter.run(() => this.#attempt(api.sender, prepare, [signal, this.#closed]), signal);
  };

  async #attempt(
    sender: Sender,
    prepare: () => Promise<RawRequest>,
    signals: readonly (AbortSignal | undefined)[],
  ): Promise<RawReply> {
    const { timeoutMs, maxReplyBytes } = this.#limits;
    let sent: { request: RawRequest; at: number } | undefined;
    let reply: RawReply | undefined;
    try {
      reply = await Attempt.run(signals, async (attempt) => {
        const request = await prepare();
        attempt.setDeadline(timeoutMs, () => timedOut(request, timeoutMs));
        sent = { request, at: performance.now() };
        return exchange(sender, request, attempt, maxReplyBytes);
      });
      return reply;
    } finally {
      if (sent) this.#report(sent.request, reply, performance.now() - sent.at);
    }
  }

  #report({ metric, label }: RawRequest, reply: RawReply | undefined, durationMs: number): void {
    const remaining = Number.parseInt(reply?.header("ratelimit-remaining") ?? "", 10);
    this.#limits.onRequest?.({
      operation: metric ?? label,
      status: reply?.status,
      durationMs,
      remaining: Number.isNaN(remaining) ? undefined : remaining,
    });
  }
}

async function exchange(sender: Sender, request: RawRequest, signal: Attempt, maxBytes: number) {
  const { url, method, headers, body } = request;
  const path = url.pathname + url.search;
  try {
    const response = await sender.request({ origin: url.origin, path, method, headers, body, signal });
    return await readReply(response, request, maxBytes);
  } catch (error) {
    throw isCloudError(error) ? error : networkFailure(request, error);
  }
}

async function readReply(
  { statusCode, headers, body }: Dispatcher.ResponseData,
  request: RawRequest,
  maxBytes: number,
): Promise<RawReply> {
  const bytes = await readAtMost(body, maxBytes);
  if (!bytes) throw tooLarge(request, maxBytes);
  return {
    status: statusCode,
    header: (name) => [headers[name]].flat()[0],
    text: new TextDecoder().decode(bytes),
  };
}

export function timedOut({ label, method, url }: RawRequest, timeoutMs: number): CloudError {
  return new CloudError(`${label}: ${url.origin} did not answer within ${timeoutMs / 1000} s.`, {
    code: "timeout",
    hint: "Check that the API is up and can be reached from here. Raise http.timeoutMs on a slow cloud.",
    mayHaveApplied: method !== "GET",
  });
}

function tooLarge({ label, method }: RawRequest, maxReplyBytes: number): CloudError {
  return new CloudError(`${label}: the reply is larger than ${maxReplyBytes} bytes.`, {
    code: "bad-response",
    hint: "Check that the URL is the cloud's API. If the project really is that large, raise http.maxReplyBytes.",
    retryable: false,
    mayHaveApplied: method !== "GET",
  });
}
