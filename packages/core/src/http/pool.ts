import type { SecureContext } from "node:tls";
import type { Dispatcher } from "undici";
import { ReloadingCredentials } from "../config/reloading.ts";
import type { Notice } from "../contract/plan.ts";
import type { Environment, Logger } from "../contract/provider.ts";
import type { Attempt } from "./attempt.ts";
import { createDispatcher } from "./dispatcher.ts";
import { proxyFailure, readProxies } from "./proxy.ts";
import { secureContextFor } from "./tls.ts";

/** PEM text, not file names. */
export interface TlsSettings {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly rejectUnauthorized?: boolean | undefined;
}

/** TLS settings, and the files whose change makes them worth reading again. */
export interface TlsSource {
  readonly files: readonly string[];
  read(): Promise<TlsSettings>;
}

export interface Sender {
  request(options: Dispatcher.RequestOptions & { signal: Attempt }): Promise<Dispatcher.ResponseData>;
}

export interface Pool {
  /** APIs behind one host get connections of their own. */
  senderFor(api: string): Sender;
  destroy(): Promise<void>;
}

export interface PoolOptions {
  readonly tls?: TlsSource | undefined;
  /** Where the variables for proxies and the system's certificates are read from. */
  readonly env: Environment;
  readonly connections: number;
  readonly warn: (notice: Notice) => void;
  readonly logger?: Logger;
}

/** A caller's own dispatcher may follow redirects, and would take a token in a header along to another origin. */
const NO_REDIRECTS = { maxRedirections: 0 };

/** Sends through a caller's dispatcher, which stays theirs to close. It may be a stand-in that needs a real signal. */
export function borrowPool(dispatcher: Pick<Dispatcher, "request">): Pool {
  const request: Sender["request"] = (options) => {
    const controller = new AbortController();
    options.signal.on("abort", (reason) => controller.abort(reason));
    return dispatcher.request({ ...options, signal: controller.signal, ...NO_REDIRECTS });
  };
  return { senderFor: () => ({ request }), destroy: async () => {} };
}

const NO_TLS: TlsSource = { files: [], read: async () => ({}) };

/** Kept-alive connections. When a certificate file changes, later requests use new ones. */
export async function createPool({
  tls = NO_TLS,
  env,
  connections,
  warn,
  logger,
}: PoolOptions): Promise<Pool> {
  const proxyFor = readProxies(env);
  const settings = new ReloadingCredentials(await tls.read(), tls.files, tls.read, warn, logger);
  const agents = new Map<string, Promise<Dispatcher>>();
  let active = await settings.current();
  /** Made once, and only if needed: loading the system's store takes a tenth of a second. */
  let context: Promise<SecureContext> | undefined;

  async function createAgent(isSecure: boolean, proxy: URL | undefined): Promise<Dispatcher> {
    const { rejectUnauthorized, ...files } = active;
    if (!isSecure) return createDispatcher({ tls: undefined, proxy, env, connections });
    context ??= secureContextFor(files, env);
    const options = {
      secureContext: await context,
      ...(rejectUnauthorized !== undefined && { rejectUnauthorized }),
    };
    return createDispatcher({ tls: options, proxy, env, connections });
  }

  function agentFor(api: string, url: URL, proxy: URL | undefined, latest: TlsSettings): Promise<Dispatcher> {
    if (latest !== active) {
      // Closing lets the requests in flight finish.
      for (const agent of agents.values()) agent.then((earlier) => earlier.close()).catch(() => undefined);
      agents.clear();
      [active, context] = [latest, undefined];
    }
    const key = `${api} ${url.protocol} ${proxy?.href}`;
    const agent = agents.get(key) ?? createAgent(url.protocol === "https:", proxy);
    agents.set(key, agent);
    return agent;
  }

  return {
    senderFor: (api) => ({
      async request(options) {
        const url = new URL(String(options.origin));
        const proxy = proxyFor(url);
        const latest = await settings.current();
        // The provider may have been closed meanwhile, and a new agent would outlive it.
        options.signal.throwIfAborted();
        try {
          return await (await agentFor(api, url, proxy, latest)).request(options);
        } catch (error) {
          throw (proxy && proxyFailure(proxy, url.origin, error)) ?? error;
        }
      },
    }),
    async destroy() {
      await Promise.allSettled([...agents.values()].map(async (agent) => (await agent).destroy()));
    },
  };
}
