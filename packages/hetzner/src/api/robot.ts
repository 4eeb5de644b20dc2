import { type Clock, CloudError, isCloudError } from "@mooring/core";
import {
  ApiClient,
  type ApiFault,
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
const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export type WireRobotServer = z.output<typeof serverReply>["server"];

function readFault(body: unknown): ApiFault | undefined {
  const error = errorSchema.safeParse(body).data?.error;
  if (!error) return undefined;
  const fault = { cloudCode: error.code, message: error.message };
  if (error.code === "RATE_LIMIT_EXCEEDED") return { ...fault, code: "rate-limited" };
  // The plain NOT_FOUND is about the path, and says nothing of a server.
  return error.code === "NOT_FOUND" ? { ...fault, code: "bad-response" } : fault;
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

  function clientFor({ user, password = "" }: RobotLogin): ApiClient {
    const basic = Buffer.from(`${user}:${password}`).toString("base64");
    const credentials = { headers: { authorization: `Basic ${basic}` }, secrets: [basic, password] };
    return new ApiClient(
      { ...connection, maxAttempts: 1 },
      {
        service: "Hetzner Robot",
        baseURL: config.endpoint,
        requestIDHeader: "x-request-id",
        credentials: async () => credentials,
        readFault,
      },
    );
  }

  function learnFrom(error: CloudError, login: RobotLogin): void {
    if (error.code === "unauthorized") {
      refusedLogins.set(login, error);
      logins.refused(login);
      return;
    }
    const isLimit = error.code === "rate-limited" || error.code === "forbidden";
    pause = {
      until: clock.now() + (isLimit ? config.rateLimitWaitMs || DEFAULT_PAUSE_MS : OUTAGE_PAUSE_MS),
      reason: error,
    };
  }

  function endpoint<T>(operation: string, perHour: number, schema: z.ZodType<T>) {
    const ration = new Ration(clock, perHour);
    const send = async (path: string, signal: Signal) => {
      const login = await logins.current();
      const obstacle =
        refusedLogins.get(login) ?? (pause && clock.now() < pause.until ? pause.reason : undefined);
      if (obstacle) throw obstacle;
      ration.take();
      sentAt = clock.now();
      try {
        return await unlessNotFound(clientFor(login).request({ operation, path, schema, signal }));
      } catch (error) {
        if (isCloudError(error)) learnFrom(error, login);
        throw error;
      } finally {
        sentAt = undefined;
      }
    };
    return async (path: string, signal: Signal) => {
      if (isSlow()) throw stillWaiting();
      return queue.run(() => send(path, signal), signal);
    };
  }

  const list = endpoint("list servers", 200, z.array(serverReply));
  const get = endpoint("get server", 200, serverReply);
  const reset = endpoint("get power state", 500, resetReply);
  return {
    /** Whether a request has been unanswered for long. No other is taken until it ends. */
    isSlow,
    // An account without servers answers 404.
    list: async (signal: Signal) => (await list("/server", signal))?.map(({ server }) => server) ?? [],
    get: async (number: number, signal: Signal) => (await get(urlPath`/server/${number}`, signal))?.server,
    operatingStatus: async (number: number, signal: Signal) =>
      (await reset(urlPath`/reset/${number}`, signal))?.reset.operating_status ?? "not supported",
  };
}

function stillWaiting(): CloudError {
  return new CloudError("Hetzner Robot has not answered an earlier request yet, so this one was not sent.", {
    code: "busy",
    hint: "Robot is slow or down. It is asked again shortly.",
  });
}

export type RobotApi = ReturnType<typeof robotApi>;
