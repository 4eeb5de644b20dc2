import type { IncomingHttpHeaders } from "node:http";

/** A request as a fake's handler gets it. */
export interface FakeRequest {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  /** Parsed JSON, the raw text if it is not JSON, or `undefined` if there is none. */
  readonly body: unknown;
}

/** A fake's answer. */
export interface FakeReply {
  readonly status: number;
  /** A string is sent as it is, anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Thrown inside a handler to answer with an error at once. */
export class Refusal extends Error {
  readonly reply: FakeReply;

  constructor(reply: FakeReply) {
    super(`Refused with status ${reply.status}`);
    this.reply = reply;
  }
}

/** Handlers by `"METHOD /path/:parameter"`. Each gets the request, then the path's parameters in order. */
export type Endpoints<Request = FakeRequest> = Record<
  string,
  (request: Request, ...parameters: string[]) => FakeReply
>;

/** Sends each request to its handler. An endpoint that is not listed answers 501 and says so. */
export function createRouter<Request extends FakeRequest>(
  endpoints: Endpoints<Request>,
): (request: Request) => FakeReply {
  const table = Object.entries(endpoints).map(([route, handler]) => ({ parts: partsOf(route), handler }));
  return (request) => {
    const actual = partsOf(`${request.method} ${request.path}`);
    const match = table.find(
      ({ parts }) =>
        parts.length === actual.length && parts.every((part, i) => isParameter(part) || part === actual[i]),
    );
    if (!match) {
      const body = `This fake does not implement ${request.method} ${request.path}. The real cloud may.`;
      return { status: 501, body };
    }
    const parameters = actual.filter((_, i) => isParameter(match.parts[i])).map(decodeURIComponent);
    return match.handler(request, ...parameters);
  };
}

const partsOf = (route: string) => route.replace(/\/$/, "").split("/");
const isParameter = (part: string | undefined) => part?.startsWith(":") === true;
