import type { Dispatcher } from "undici";
import { ReloadingCredentials } from "../config/reloading.ts";
import type { Notice } from "../contract/plan.ts";
import type { Environment } from "../contract/provider.ts";
import { proxyFailure, readProxies } from "./proxy.ts";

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
  request(options: Dispatcher.RequestOptions): Promise<Dispatcher.ResponseData>;
}

export interface Pool {
  /** APIs behind one host get connections of their own. */
  senderFor(api: string): Sender;
  destroy(): Promise<void>;
}

export interface PoolOptions {
  readonly tls?: TlsSource | undefined;
  /** Where the proxy variables are read from. */
  readonly env: Environment;
  readonly connections: number;
  readonly warn: (notice: Notice) => void;
}

const NO_TLS: TlsSource = { files: [], read: async () => ({}) };

/** Kept-alive connections. When a certificate file changes, later requests use new ones. */
export async function createPool({ tls = NO_TLS, env, connections, warn }: PoolOptions): Promise<Pool> {
  const proxyFor = readProxies(env);
  const settings = new ReloadingCredentials(await tls.read(), tls.files, tls.read, warn);
  // Importing undici replaces the global dispatcher, and importing Mooring must change nothing.
  const { Agent, ProxyAgent } = await import("undici");
  // `Transport` sets one deadline for the whole exchange.
  const limits = { connections, headersTimeout: 0, bodyTimeout: 0 };
  const agents = new Map<string, Dispatcher>();
  let active = await settings.current();

  function agentFor(api: string, proxy: URL | undefined, connect: TlsSettings): Dispatcher {
    if (connect !== active) {
      // Closing lets the requests in flight finish.
      for (const agent of agents.values()) agent.close().catch(() => undefined);
      agents.clear();
      active = connect;
    }
    const key = `${api} ${proxy?.href}`;
    const agent =
      agents.get(key) ??
      (proxy
        ? new ProxyAgent({ ...limits, uri: proxy.href, requestTls: connect, proxyTunnel: false })
        : new Agent({ ...limits, connect }));
    agents.set(key, agent);
    return agent;
  }

  return {
    senderFor: (api) => ({
      async request(options) {
        const origin = String(options.origin);
        const proxy = proxyFor(new URL(origin));
        const connect = await settings.current();
        // The provider may have been closed meanwhile, and a new agent would outlive it.
        if (options.signal instanceof AbortSignal) options.signal.throwIfAborted();
        try {
          return await agentFor(api, proxy, connect).request(options);
        } catch (error) {
          throw (proxy && proxyFailure(proxy, origin, error)) ?? error;
        }
      },
    }),
    async destroy() {
      await Promise.all([...agents.values()].map((agent) => agent.destroy()));
    },
  };
}
