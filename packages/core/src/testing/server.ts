import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { MAX_HEADER_BYTES } from "../http/dispatcher.ts";
import { stallOf } from "../http/manual-time.ts";
import { readOptions } from "../provider/settings.ts";
import type { FakeClock } from "./clock.ts";
import { ControlApi, type FakeControl } from "./control.ts";
import { type Fault, FaultQueue, isOnlyLate } from "./faults.ts";
import { type LoggedRequest, RequestLog } from "./request-log.ts";
import { AddedRoutes, type FakeReply, type FakeRequest, isControlPath, Refusal } from "./router.ts";

/** How a fake is served. */
export interface FakeServerOptions {
  /** The port to listen on, at 127.0.0.1. Default: a free one. */
  readonly port?: number | undefined;
  /** How much of `requests` to keep, measured as JSON. The oldest make room. Default: all of it. */
  readonly maxLogBytes?: number | undefined;
}

const optionsSchema = z.object({
  port: z.int().min(0).max(65_535).default(0),
  maxLogBytes: z.number().nonnegative().or(z.literal(Infinity)).default(Infinity),
});

/** What every fake cloud offers, beside its own ways of arranging state. */
export interface FakeServer {
  /** Scheme, loopback address and port. */
  readonly url: string;
  /** Every request so far, oldest first. Empty it with `requests.length = 0`. */
  readonly requests: LoggedRequest[];
  /** Pass this as the provider's `clock`, and its waits move the fake's time instead of taking any. */
  readonly clock: FakeClock;
  /** Answers a request in process, for a simulation: it takes no socket, meets no fault and is not logged. */
  answer(request: FakeRequest): FakeReply;
  /** Adds an endpoint, or replaces one. The handler gets the request, then the value of each `{name}` in the path. */
  route(
    method: string,
    path: string,
    handler: (request: FakeRequest, ...params: string[]) => FakeReply,
  ): void;
  /** How many TCP connections clients have opened. */
  connectionCount(): number;
  /** Makes coming requests fail. With no argument, the next one gets a 500. */
  failNext(fault?: Fault): void;
  clearFaults(): void;
  /** Moves the fake's clock forward. */
  advance(ms: number): void;
  /** Goes back to the start, with no faults and an empty log. Credentials, tokens and added routes stay. */
  reset(): void;
  close(): Promise<void>;
}

/** What sets one fake cloud apart from the next. */
export interface FakeBehaviour {
  readonly clock: FakeClock;
  /** Answers a request, or throws a `Refusal`. */
  handle(request: FakeRequest): FakeReply;
  /** The cloud's own error body for a staged fault. */
  errorBody(status: number, request: FakeRequest): unknown;
  /** With this, the fake serves the control API. */
  readonly control?: FakeControl;
}

/** Serves a fake cloud on loopback, with a request log and staged faults. */
export async function startFakeServer(
  own: FakeBehaviour,
  options: FakeServerOptions = {},
): Promise<FakeServer> {
  const { port, maxLogBytes } = readOptions(optionsSchema, options);
  const routes = new AddedRoutes();
  const behaviour: FakeBehaviour = { ...own, handle: (request) => own.handle(routes.attachTo(request)) };
  const log = new RequestLog(maxLogBytes);
  const faults = new FaultQueue();
  const control = own.control && new ControlApi(own.control, { clock: own.clock, faults, log, reset });
  let connections = 0;

  function reset(): void {
    faults.clear();
    log.clear();
    control?.rewind();
  }

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const url = new URL(`http://fake${incoming.url}`);
    if (control && isControlPath(url.pathname)) return send(await control.answer(incoming, url), outgoing);
    const request = await readRequest(incoming, url);
    const { method, path, query, body } = request;
    const fault = faults.take(method, path);
    const reply = fault ? stage(fault, behaviour, request) : answer(behaviour, request);
    log.add({ method, path, query: query.toString(), body, status: reply?.status });
    const stall = stallOf(request.headers);
    if (fault?.connection === "hang") await stall?.();
    if (fault?.delayMs)
      await (stall?.(fault.delayMs) ?? setTimeout(fault.delayMs, undefined, { ref: false }));
    if (reply) send(reply, outgoing);
    else if (fault?.connection === "drop") outgoing.destroy();
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (incoming, outgoing) => {
    serve(incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on("connection", () => connections++);
  await listen(server, port);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: log.entries,
    clock: behaviour.clock,
    answer: (request) => answer(behaviour, request),
    route: (method, path, handler) => routes.add(method, path, handler),
    connectionCount: () => connections,
    failNext: (fault = {}) => faults.add(fault),
    clearFaults: () => faults.clear(),
    advance: (ms) => behaviour.clock.advance(ms),
    reset,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function listen(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "EADDRINUSE" ? "it is in use" : message;
    throw new CloudError(`The fake cannot listen on port ${port} of 127.0.0.1: ${reason}.`, {
      code: "invalid-config",
      hint: "Choose another port, or name none to get a free one.",
      cause,
    });
  }
}

function answer(behaviour: FakeBehaviour, request: FakeRequest): FakeReply {
  try {
    return behaviour.handle(request);
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    return { status: 500, body: `The fake itself failed: ${String(error)}` };
  }
}

function stage(fault: Fault, behaviour: FakeBehaviour, request: FakeRequest): FakeReply | undefined {
  if (fault.malformed) return cutShort(answer(behaviour, request));
  if (isOnlyLate(fault)) return answer(behaviour, request);
  if (fault.when === "after") answer(behaviour, request);
  if (fault.connection) return undefined;
  const { status = 500, headers = {} } = fault;
  return { status, headers, body: fault.body ?? behaviour.errorBody(status, request) };
}

function cutShort({ status, headers, body = {} }: FakeReply): FakeReply {
  const whole = typeof body === "string" ? body : JSON.stringify(body);
  const half = whole.slice(0, Math.ceil(whole.length / 2));
  return { status, headers: { "content-type": "application/json", ...headers }, body: half };
}

async function readRequest(incoming: IncomingMessage, url: URL): Promise<FakeRequest> {
  const { pathname: path, searchParams: query } = url;
  const body = parseBody(await text(incoming));
  return { method: incoming.method ?? "GET", path, query, headers: incoming.headers, body };
}

function parseBody(raw: string): unknown {
  try {
    return JSON.parse(raw);
  } catch {
    return raw || undefined;
  }
}

function send({ status, body, headers }: FakeReply, outgoing: ServerResponse): void {
  const isText = typeof body === "string";
  if (body !== undefined) outgoing.setHeader("content-type", isText ? "text/plain" : "application/json");
  outgoing.writeHead(status, headers).end(isText ? body : JSON.stringify(body));
}
