import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { MAX_HEADER_BYTES } from "../http/dispatcher.ts";
import { stallOf } from "../http/manual-time.ts";
import type { FakeClock } from "./clock.ts";
import { type Fault, FaultQueue, isOnlyLate } from "./faults.ts";
import { AddedRoutes, type FakeReply, type FakeRequest, Refusal } from "./router.ts";

/** One request that a fake received. Headers are left out, since they carry tokens. */
export interface LoggedRequest {
  readonly method: string;
  readonly path: string;
  /** The query string, without its `?`. */
  readonly query: string;
  readonly body: unknown;
  /** Absent when no answer was sent. */
  readonly status: number | undefined;
}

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
  close(): Promise<void>;
}

/** What sets one fake cloud apart from the next. */
export interface FakeBehaviour {
  readonly clock: FakeClock;
  /** Answers a request, or throws a `Refusal`. */
  handle(request: FakeRequest): FakeReply;
  /** The cloud's own error body for a staged fault. */
  errorBody(status: number, request: FakeRequest): unknown;
}

/** Serves a fake cloud on a free loopback port, with a request log and staged faults. */
export async function startFakeServer(own: FakeBehaviour): Promise<FakeServer> {
  const routes = new AddedRoutes();
  const behaviour: FakeBehaviour = { ...own, handle: (request) => own.handle(routes.attachTo(request)) };
  const requests: LoggedRequest[] = [];
  const faults = new FaultQueue();
  let connections = 0;

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const request = await readRequest(incoming);
    const { method, path, query, body } = request;
    const fault = faults.take(method, path);
    const reply = fault ? stage(fault, behaviour, request) : answer(behaviour, request);
    requests.push({ method, path, query: query.toString(), body, status: reply?.status });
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
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    clock: behaviour.clock,
    answer: (request) => answer(behaviour, request),
    route: (method, path, handler) => routes.add(method, path, handler),
    connectionCount: () => connections,
    failNext: (fault = {}) => faults.add(fault),
    clearFaults: () => faults.clear(),
    advance: (ms) => behaviour.clock.advance(ms),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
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

async function readRequest(incoming: IncomingMessage): Promise<FakeRequest> {
  const { pathname: path, searchParams: query } = new URL(`http://fake${incoming.url}`);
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
