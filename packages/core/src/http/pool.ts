import type { Dispatcher } from "undici";
import { invalidConfig } from "../config/problems.ts";
import { ReloadingCredentials } from "../config/reloading.ts";
import type { Notice } from "../contract/plan.ts";
import type { Environment } from "../contract/provider.ts";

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

export interface Pool extends Sender {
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
  const proxies = { httpProxy: proxyFrom(env, "http_proxy"), httpsProxy: proxyFrom(env, "https_proxy") };
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
  const settings = new ReloadingCredentials(await tls.read(), tls.files, tls.read, warn);
  // Importing undici replaces the global dispatcher, and importing Mooring must change nothing.
  const { Agent, EnvHttpProxyAgent } = await import("undici");

  function open(connect: TlsSettings) {
    // `Transport` sets one deadline for the whole exchange.
    const options = { connect, connections, headersTimeout: 0, bodyTimeout: 0 };
    const isProxied = proxies.httpProxy || proxies.httpsProxy;
    const proxied = { ...options, ...proxies, noProxy, requestTls: connect, proxyTunnel: false };
    return { connect, agent: isProxied ? new EnvHttpProxyAgent(proxied) : new Agent(options) };
  }

  let active = open(await settings.current());
  return {
    async request(options) {
      const connect = await settings.current();
      if (connect !== active.connect) {
        // Closing lets the requests in flight finish.
        active.agent.close().catch(() => undefined);
        active = open(connect);
      }
      return active.agent.request(options);
    },
    destroy: () => active.agent.destroy(),
  };
}

/** Empty where none is set, so that undici does not look in `process.env` instead. */
function proxyFrom(env: Environment, name: string): string {
  const text = (env[name] || env[name.toUpperCase()] || "").trim();
  const url = text === "" || text.includes("://") ? text : `http://${text}`;
  if (url === "" || (URL.canParse(url) && /^https?:/i.test(url))) return url;
  throw invalidConfig(
    `${name.toUpperCase()} is not the URL of an HTTP proxy.`,
    "Write it as http://host:port, or unset it.",
  );
}
