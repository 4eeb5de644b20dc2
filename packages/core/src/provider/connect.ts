import type { Dispatcher } from "undici";
import { z } from "zod";
import { withSignals } from "../async/abort.ts";
import { type Clock, holding, LONGEST_TIMER_MS } from "../async/clock.ts";
import type { ConfigNotice } from "../contract/plan.ts";
import type { CloudProvider, ConnectOptions, HttpOptions } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { Connection } from "../http/client.ts";
import { inManualTime } from "../http/manual-time.ts";
import { borrowPool, createPool, type TlsSource } from "../http/pool.ts";
import { Transport } from "../http/transport.ts";
import type { Server } from "../instances/driver.ts";
import { nearMatches } from "../text/similar.ts";
import { type CloudDriver, closedError, createProvider } from "./create-provider.ts";
import { objectWith, readOptions, settingsSchema } from "./settings.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

const callback = <T>() =>
  z.custom<T>((value) => typeof value === "function", "expected a function").optional();

const connectSchema = settingsSchema.extend({
  http: z
    .strictObject({
      timeoutMs: z.number().positive().max(LONGEST_TIMER_MS).optional(),
      maxAttempts: z.int().positive().default(4),
      maxConcurrency: z.int().positive().default(8),
      maxReplyBytes: z
        .int()
        .positive()
        .default(64 * 2 ** 20),
      onRequest: callback<HttpOptions["onRequest"]>(),
    })
    .prefault({}),
  dispatcher: objectWith<Dispatcher>("request").optional(),
  onWarning: callback<ConnectOptions["onWarning"]>(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** What `connectProvider` needs to know of a cloud. */
export interface CloudSetup<S extends Server, Own = unknown> {
  readonly tls?: TlsSource | undefined;
  /** The deadline of a request, unless the caller's options have one. */
  readonly timeoutMs?: number | undefined;
  /** From reading the configuration. */
  readonly warnings: readonly ConfigNotice[];
  /** Signs in, and finds out what the cloud offers. */
  open(connection: Connection): Promise<CloudDriver<S, Own>>;
}

/** Makes a provider for a cloud behind an HTTP API. The connections are closed again if that fails. */
export async function connectProvider<S extends Server, Own = unknown>(
  options: ConnectOptions,
  setup: CloudSetup<S, Own>,
): Promise<CloudProvider & Own> {
  const { http, dispatcher, signal, logger, onWarning, waitTimeoutMs, ...settings } = readOptions(
    connectSchema,
    options,
  );
  refuseMisspeltOptions(options);
  signal?.throwIfAborted();

  const closed = new AbortController();
  const clock = endingWith(closed.signal, settings.clock);
  function warn(notice: ConfigNotice): void {
    logger.warn({ code: notice.code, hint: notice.hint }, notice.message);
    onWarning?.(notice);
  }
  const { env = process.env } = options;
  const pool = dispatcher
    ? borrowPool(dispatcher)
    : await holding(
        clock,
        createPool({ tls: setup.tls, env, connections: http.maxConcurrency, warn, logger }),
      );
  const timeoutMs = http.timeoutMs ?? Math.min(setup.timeoutMs ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMER_MS);
  async function close() {
    closed.abort(closedError());
    await pool.destroy();
  }

  setup.warnings.forEach(warn);
  try {
    const { send } = new Transport(pool.senderFor, { ...http, timeoutMs }, closed.signal);
    // A stand-in that has nothing but `request` opens no socket, and may itself sleep on the clock.
    const hasSockets = !dispatcher || "dispatch" in dispatcher;
    const driver = await setup.open({
      clock,
      waitTimeoutMs,
      logger,
      warn,
      send: hasSockets ? inManualTime(send, clock, timeoutMs) : send,
      maxAttempts: http.maxAttempts,
    });
    return createProvider({ ...driver, close }, { ...options, clock });
  } catch (error) {
    await close();
    throw error;
  }
}

function endingWith(closed: AbortSignal, clock: Clock): Clock {
  return {
    now: () => clock.now(),
    sleep: (ms, signal) => withSignals([signal, closed], (either) => clock.sleep(ms, either.signal)),
    timeout: clock.timeout?.bind(clock),
    hold: clock.hold?.bind(clock),
  };
}

/** `clusterCIDR` for `clusterCIDRs` would silently switch a feature off. Unrelated keys do no harm. */
function refuseMisspeltOptions(options: object): void {
  const known = Object.keys(connectSchema.shape);
  for (const key of Object.keys(options).filter((name) => !known.includes(name))) {
    const meant = nearMatches(key, known).find((name) => Math.abs(name.length - key.length) <= 1);
    if (meant) {
      throw new CloudError(`There is no option "${key}".`, {
        code: "invalid-config",
        hint: `Write "${meant}".`,
      });
    }
  }
}
