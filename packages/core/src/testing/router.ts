import type { IncomingHttpHeaders } from "node:http";

/** A request as a fake's handler gets it. */
export interface FakeRequest {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  /** Parsed JSON, the raw text if it is not JSON, or `undefined` if there is none. */
  readonly body: unknown;
  /** A test's own handler for this request. The router calls it, so the fake's checks of the token come first. */
  readonly standIn?: (() => FakeReply) | undefined;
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
    if (request.standIn) return request.standIn();
    const actual = partsOf(`${request.method} ${request.path}`);
    for (const { parts, handler } of table) {
      const parameters = match(parts, actual);
      if (parameters) return handler(request, ...parameters);
    }
    const body = `This fake does not implement ${request.method} ${request.path}. The real cloud may. Add it with fake.route().`;
    return { status: 501, body };
  };
}

export const CONTROL_ROOT = "/_fake";
export const isControlPath = (path: string) => `${path}/`.startsWith(`${CONTROL_ROOT}/`);

/** What comes before the paths of one API in a fake: `/v1`, `/robot`, or `/compute/v2.1` and perhaps a project. */
const API_ROOT = /^(\/[\w-]+)?\/v\d+(\.\d+)?(\/[\da-f]{32})?(?=\/)|^\/robot(?=\/)/;

/** The endpoints that a test has added to a fake. */
export class AddedRoutes {
  readonly #routes: { parts: string[]; handler: Endpoints[string] }[] = [];

  add(method: string, path: string, handler: Endpoints[string]): void {
    if (!path.startsWith("/"))
      throw new RangeError(`A route's path starts with a slash, and "${path}" does not`);
    if (path.includes("?"))
      throw new RangeError(`A route's path has no query, and "${path}" does. Read it from request.query`);
    if (isControlPath(path))
      throw new RangeError(`The paths under ${CONTROL_ROOT}/ belong to the control API`);
    this.#routes.unshift({ parts: partsOf(`${method.toUpperCase()} ${path}`), handler });
  }

  /** The request, with the latest handler that fits its whole path, or the part below its API's root. */
  attachTo(request: FakeRequest): FakeRequest {
    for (const { parts, handler } of this.#routes) {
      const [parameters] = [request.path, request.path.replace(API_ROOT, "")].flatMap((path) => {
        const found = match(parts, partsOf(`${request.method} ${path}`));
        return found ? [found] : [];
      });
      if (parameters) return { ...request, standIn: () => checked(handler(request, ...parameters)) };
    }
    return request;
  }
}

function checked(reply: FakeReply): FakeReply {
  if (Number.isInteger(reply?.status)) return reply;
  throw new TypeError("A route's handler must return { status, body }, and cannot be async");
}

/** The values of the pattern's parameters, if the path fits it. */
function match(pattern: readonly string[], actual: readonly string[]): string[] | undefined {
  const fits =
    pattern.length === actual.length && pattern.every((part, i) => isParameter(part) || part === actual[i]);
  return fits ? actual.filter((_, i) => isParameter(pattern[i])).map(decodeURIComponent) : undefined;
}

const partsOf = (route: string) => route.replace(/\/$/, "").split("/");
const isParameter = (part = "") => part.startsWith(":") || part.startsWith("{");
