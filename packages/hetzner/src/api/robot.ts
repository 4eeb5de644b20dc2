import { type Clock, CloudError, isCloudError } from "@mooring/core";
import {
  ApiClient,
  type ApiFault,
  type ApiRequest,
  type Connection,
  Limiter,
  type ReloadingCredentials,
  unlessNotFound,
  urlPath,
} from "@mooring/core/driver";
import { z } from "zod";
import type { RobotConfig } from "../config/types.ts";
import type { Signal } from "./client.ts";

export interface RobotLogin {
  readonly user: string | undefined;
  readonly password: string | undefined;
}

const HOUR_MS = 3_600_000;
const DEFAULT_PAUSE_MS = 300_000;
/** After an outage, lookups do not each wait for a time-out of their own. */
const OUTAGE_PAUSE_MS = 20_000;
/** Cloud Nodes are looked up together with dedicated ones, and must not wait longer than this for Robot. */
export const ROBOT_WAIT_MS = 5_000;

const serverReply = z.object({
  server: z.object({
    server_number: z.int(),
    server_name: z.string().nullish(),
    server_ip: z.string().nullish(),
    server_ipv6_net: z.string().nullish(),
    product: z.string().nullish(),
    dc: z.string().nullish(),
    status: z.string().nullish(),
  }),
});
const resetReply = z.object({ reset: z.object({ operating_status: z.string().nullish() }) });
const fieldNames = z.array(z.string()).catch([]);
const errorSchema = z.object({
  error: z.object({ code: z.string(), message: z.string(), missing: fieldNames, invalid: fieldNames }),
});

export type WireRobotServer = z.output<typeof serverReply>["server"];

function readFault(body: unknown): ApiFault | undefined {
  const error = errorSchema.safeParse(body).data?.error;
  if (!error) return undefined;
  // The message of INVALID_INPUT does not say which input.
  const fields = (["missing", "invalid"] as const).flatMap((kind) =>
    error[kind].length > 0 ? `(${kind}: ${error[kind].join(", ")})` : [],
  );
  const fault = { cloudCode: error.code, message: [error.message, ...fields].join(" ") };
  return error.code === "RATE_LIMIT_EXCEEDED" ? { ...fault, code: "rate-limited" } : fault;
}

/** Where servers are read, the plain NOT_FOUND is about the path, and says nothing of a server. */
function readLookupFault(body: unknown): ApiFault | undefined {
  const fault = readFault(body);
  return fault?.cloudCode === "NOT_FOUND" ? { ...fault, code: "bad-response" } : fault;
}

/** Robot takes forms, nested as PHP does it: `server[]=1&rules[input][0][name]=ssh`. */
function asForm(body: unknown) {
  const fieldsOf = (value: unknown, name: string): [string, string][] => {
    if (typeof value !== "object" || value === null) return [[name, String(value ?? "")]];
    return Object.entries(value).flatMap(([key, child]) => {
      const index = Array.isArray(value) && typeof child !== "object" ? "" : key;
      return fieldsOf(child, name ? `${name}[${index}]` : key);
    });
  };
  // By way of JSON, so that the same fields are left out as there.
  const text = new URLSearchParams(fieldsOf(JSON.parse(JSON.stringify(body)), "")).toString();
  return { contentType: "application/x-www-form-urlencoded", text };
}

/** Rations one endpoint: a burst of a tenth of its hourly limit, then a steady 85 % of it. */
class Ration {
  readonly #clock: Clock;
  readonly #perHour: number;
  #left: number;
  #at: number;

  constructor(clock: Clock, perHour: number) {
    this.#clock = clock;
    this.#perHour = perHour;
    this.#left = perHour / 10;
    this.#at = clock.now();
  }

  take(): void {
    const [now, refillMs] = [this.#clock.now(), HOUR_MS / (this.#perHour * 0.85)];
    this.#left = Math.min(this.#perHour / 10, this.#left + Math.max(0, now - this.#at) / refillMs);
    this.#at = now;
    if (this.#left < 1) {
      throw new CloudError(
        `Robot allows only ${this.#perHour} such requests an hour, so this one was not sent.`,
        {
          code: "rate-limited",
          hint: "Ask less often.",
          retryAfterMs: Math.ceil(refillMs),
        },
      );
    }
    this.#left -= 1;
  }
}

/** The Robot webservice, used so that it never hits an hourly limit or blocks our address. */
export function robotApi(
  connection: Connection,
  config: RobotConfig,
  logins: ReloadingCredentials<RobotLogin>,
) {
  const { clock } = connection;
  // Three failed logins block the caller's address, so requests go one by one and are never repeated.
  const queue = new Limiter(1);
  const refusedLogins = new WeakMap<RobotLogin, CloudError>();
  let pause: { until: number; reason: CloudError } | undefined;
  /** When the request that is under way was sent. */
  let sentAt: number | undefined;
  const isSlow = () => sentAt !== undefined && clock.now() - sentAt >= ROBOT_WAIT_MS;

  function clientFor({ user, password = "" }: RobotLogin, faultReader: typeof readFault): ApiClient {
    const basic = Buffer.from(`${user}:${password}`).toString("base64");
    const credentials = { headers: { authorization: `Basic ${basic}` }, secrets: [basic, password] };
    return new ApiClient(
      { ...connection, maxAttempts: 1 },
      {
        service: "Hetzner Robot",
        baseURL: config.endpoint,
        requestIDHeader: "x-request-id",
        credentials: async () => credentials,
        readFault: faultReader,
        encodeBody: asForm,
      },
    );
  }

  function learnFrom(error: CloudError, login: RobotLogin, isLookup: boolean): void {
    if (error.code === "unauthorized") {
      refusedLogins.set(login, error);
      logins.refused(login);
      return;
    }
    // Robot's own refusal of another call, its limit included, says nothing of the endpoints that lookups use.
    const isAboutTheCall = error.cloudCode !== undefined && !isCloudError(error, "unavailable");
    if (error.code === "not-found" || (isAboutTheCall && !isLookup)) return;
    const isLimit = error.code === "rate-limited" || error.code === "forbidden";
    pause = {
      until: clock.now() + (isLimit ? config.rateLimitWaitMs || DEFAULT_PAUSE_MS : OUTAGE_PAUSE_MS),
      reason: error,
    };
  }

  /** The endpoints that lookups use. Whoever calls one draws on its ration. */
  const rations = [
    { path: /^\/server\/?$/, ration: new Ration(clock, 200) },
    { path: /^\/server\/[^/]+$/, ration: new Ration(clock, 200) },
    { path: /^\/reset\/[^/]+$/, ration: new Ration(clock, 500) },
  ];

  async function sendNow<T>(request: ApiRequest<T>, isOurs: boolean): Promise<T> {
    const { method = "GET" } = request;
    const ration = rations.find(({ path }) => method === "GET" && path.test(request.path))?.ration;
    const login = await logins.current();
    const paused = pause && clock.now() < pause.until ? pause.reason : undefined;
    const obstacle =
      refusedLogins.get(login) ?? (!ration && paused?.code === "rate-limited" ? undefined : paused);
    // The earlier request may have taken effect, but this one is not even sent.
    if (obstacle) throw new CloudError(obstacle.message, { ...obstacle, mayHaveApplied: undefined });
    ration?.take();
    sentAt = clock.now();
    try {
      return await clientFor(login, isOurs ? readLookupFault : readFault).request(request);
    } catch (error) {
      // A reply that the caller's schema refuses is no outage.
      const hasAnswered = isCloudError(error) && error.status !== undefined && error.status < 300;
      if (isCloudError(error) && (isOurs || !hasAnswered)) learnFrom(error, login, ration !== undefined);
      throw error;
    } finally {
      sentAt = undefined;
    }
  }

  async function send<T>(request: ApiRequest<T>, isOurs: boolean): Promise<T> {
    if (isSlow()) throw stillWaiting();
    return queue.run(() => sendNow(request, isOurs), request.signal);
  }

  const read = <T>(operation: string, path: string, schema: z.ZodType<T>, signal: Signal) =>
    unlessNotFound(send({ operation, path, schema, signal }, true));

  return {
    /** Whether a request has been unanswered for long. No other is taken until it ends. */
    isSlow,
    /** For the provider's `api`. */
    request: <T>(request: ApiRequest<T>) => send(request, false),
    // An account without servers answers 404.
    list: async (signal: Signal) =>
      (await read("list servers", "/server", z.array(serverReply), signal))?.map(({ server }) => server) ??
      [],
    get: async (number: number, signal: Signal) =>
      (await read("get server", urlPath`/server/${number}`, serverReply, signal))?.server,
    operatingStatus: async (number: number, signal: Signal) =>
      (await read("get power state", urlPath`/reset/${number}`, resetReply, signal))?.reset
        .operating_status ?? "not supported",
  };
}

function stillWaiting(): CloudError {
  return new CloudError("Hetzner Robot has not answered an earlier request yet, so this one was not sent.", {
    code: "busy",
    hint: "Robot is slow or down. It is asked again shortly.",
  });
}

export type RobotApi = ReturnType<typeof robotApi>;
