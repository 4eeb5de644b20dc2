import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";
import type { FakeClock } from "./clock.ts";
import { type FaultQueue, jsonFaultSchema } from "./faults.ts";
import { type InputSchema, readInput } from "./input.ts";
import type { RequestLog } from "./request-log.ts";
import { CONTROL_ROOT, createRouter, type Endpoints, type FakeReply, Refusal } from "./router.ts";

/** One kind of server, as the control API reaches it. Each method gets a body that its schema has passed. */
export interface ControlledServers<ID = unknown, Spec = unknown, Changes = unknown> {
  readonly specSchema: InputSchema<Spec>;
  readonly changesSchema: InputSchema<Changes>;
  /** The ID that this part of a path names, if there is such a server. */
  find(id: string): ID | undefined;
  add(spec: Spec): unknown;
  update(id: ID, changes: Changes): void;
  remove(id: ID): void;
}

/** What a fake cloud supplies to have the control API under `/_fake/`. */
export interface FakeControl {
  /** By their path below `/_fake/`, such as `servers`. */
  readonly servers: Readonly<Record<string, ControlledServers>>;
  /** The live records, by kind. */
  state(): object;
  /** Puts the records back to the start, and keeps the credentials. */
  reset(): void;
}

/** The parts of a fake that are the same on every cloud. */
interface Parts {
  readonly clock: FakeClock;
  readonly faults: FaultQueue;
  readonly log: RequestLog;
  /** Resets the whole fake. */
  readonly reset: () => void;
}

const MAX_BODY_BYTES = 2 ** 20;
/** Later times do not fit the clouds' timestamps. */
const END_OF_TIME = Date.UTC(9999, 0);
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const SECRET_FIELD = /(^|_)(password|secret|token|private_key|payload)$|^adminPass$/;
const DONE: FakeReply = { status: 204 };

const advanceSchema = z.strictObject({ ms: z.number().nonnegative() });
const nothing = z.strictObject({});

const refusal = (status: number, message: string, headers = {}) =>
  new Refusal({ status, headers, body: { error: { message } } });

/** Lets a suite in any language arrange and break a fake over HTTP. */
export class ControlApi {
  readonly #cloud: FakeControl;
  readonly #parts: Parts;
  readonly #endpoints: Endpoints;
  #advancedMs = 0;

  constructor(cloud: FakeControl, parts: Parts) {
    const { faults, log } = parts;
    this.#cloud = cloud;
    this.#parts = parts;
    this.#endpoints = {
      "POST /faults"({ body }) {
        faults.add(readInput(jsonFaultSchema, body, "fault"));
        return DONE;
      },
      "DELETE /faults": command(() => faults.clear()),
      "POST /advance": ({ body }) => this.#advance(readInput(advanceSchema, body, "body").ms),
      "GET /requests": () => ({ ...show(log.entries), headers: { "x-dropped-requests": `${log.dropped}` } }),
      "GET /state": () => show(cloud.state()),
      "POST /reset": command(parts.reset),
    };
    for (const [path, servers] of Object.entries(cloud.servers))
      Object.assign(this.#endpoints, serverEndpoints(path, servers));
  }

  /** Takes back the time that was advanced here, and resets the records. */
  rewind(): void {
    // Left ahead, the clock would keep the tokens that clients hold expired.
    this.#parts.clock.advance(-this.#advancedMs);
    this.#advancedMs = 0;
    this.#cloud.reset();
  }

  async answer(incoming: IncomingMessage, { pathname, searchParams: query }: URL): Promise<FakeReply> {
    const { method = "GET", headers } = incoming;
    const path = pathname.slice(CONTROL_ROOT.length).replace(/\/$/, "");
    try {
      refuseWebPages(incoming);
      const body = await readJSON(incoming);
      if (query.size > 0) throw refusal(400, "The control API takes no query. Send JSON in the body.");
      const route = createRouter(this.#endpoints);
      const reply = route({ method, path, query, headers, body });
      if (reply.status === 501) throw this.#noSuchEndpoint(method, path);
      return reply;
    } catch (error) {
      return (error instanceof Refusal ? error : refusalFor(error)).reply;
    }
  }

  #advance(ms: number): FakeReply {
    const { clock } = this.#parts;
    if (clock.now() + ms > END_OF_TIME) throw refusal(400, "Invalid body: ms would pass the year 9999.");
    clock.advance(ms);
    this.#advancedMs += ms;
    return { status: 200, body: { now: new Date(clock.now()).toISOString() } };
  }

  #noSuchEndpoint(method: string, path: string): Refusal {
    const known = Object.keys(this.#endpoints).map((endpoint) => {
      const [verb, pattern = ""] = endpoint.split(" ");
      return { verb, pattern, shown: CONTROL_ROOT + pattern };
    });
    const asked = CONTROL_ROOT + path;
    const fitting = known.filter(({ pattern }) => [path, path.replace(/[^/]+$/, "{id}")].includes(pattern));
    const allow = fitting.map(({ verb }) => verb).join(", ");
    if (allow) return refusal(405, `${quote(asked)} takes ${allow}, and not ${method}.`, { allow });
    const paths = [...new Set(known.map(({ shown }) => shown))];
    const advice = `${didYouMean(asked, paths)}It has ${paths.join(", ")}.`;
    return refusal(404, `The control API has no ${quote(asked)}. ${advice}`);
  }
}

function serverEndpoints(path: string, servers: ControlledServers): Endpoints {
  function find(text = "") {
    const id = servers.find(text);
    if (id !== undefined) return id;
    throw refusal(404, `The fake has no server ${quote(text)}. Use an id from GET ${CONTROL_ROOT}/state.`);
  }
  return {
    [`POST /${path}`]: ({ body }) => ({
      status: 201,
      body: servers.add(readInput(servers.specSchema, body, "server")),
    }),
    [`PATCH /${path}/{id}`]({ body }, id) {
      servers.update(find(id), readInput(servers.changesSchema, body, "changes"));
      return DONE;
    },
    [`DELETE /${path}/{id}`]: command((id) => servers.remove(find(id))),
  };
}

/** An endpoint that takes no fields. One that was sent may have been meant to narrow it. */
function command(act: (id?: string) => void): Endpoints[string] {
  return ({ body }, id) => {
    readInput(nothing, body, "body");
    act(id);
    return DONE;
  };
}

/**
 * Any page can make a browser send requests to loopback. The browser then says so in `Origin` or
 * `Sec-Fetch-Site`, except to a name that the page's owner has pointed at loopback, which shows in `Host`.
 */
function refuseWebPages({ headers }: IncomingMessage): void {
  if (headers.origin !== undefined || (headers["sec-fetch-site"] ?? "none") !== "none")
    throw refusal(403, "The control API refuses web pages. Send neither Origin nor Sec-Fetch-Site.");
  if (!LOOPBACK_HOST.test(headers.host ?? ""))
    throw refusal(403, "The control API answers only to the host names 127.0.0.1 and localhost.");
}

/** Reads to the end even what it will refuse, since many clients hear no answer while they are sending. */
async function readJSON(incoming: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw refusal(400, `The body has ${bytes} bytes, and the limit is 1 MiB.`);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)) || "{}");
  } catch (error) {
    throw refusal(400, `The body is not JSON: ${(error as Error).message}.`);
  }
}

/** A fake's ways of arranging throw when they are asked for something impossible, such as an ID that is taken. */
function refusalFor(error: unknown): Refusal {
  if (error instanceof CloudError) return refusal(400, `${error.message} ${error.hint}`);
  if (error instanceof Error && !(error instanceof TypeError)) return refusal(400, error.message);
  return refusal(500, `The fake itself failed: ${String(error)}`);
}

function show(records: object): FakeReply {
  return { status: 200, body: JSON.parse(JSON.stringify(records, asJSON)) };
}

function asJSON(field: string, value: unknown): unknown {
  // In a login to Keystone, `token` is an object around the secret, and `password` one around the user.
  if (SECRET_FIELD.test(field) && (typeof value === "string" || field === "token")) return "[redacted]";
  return value instanceof Map || value instanceof Set ? [...value.values()] : value;
}
