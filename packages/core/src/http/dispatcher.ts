import type { ConnectionOptions } from "node:tls";
import type { Dispatcher, Pool } from "undici";
import type { Environment } from "../contract/provider.ts";
import { secureContextFor } from "./tls.ts";

/** Node's own limit is 16 KB, and some clouds' tokens alone are twice that. This is the limit of Go's servers. */
export const MAX_HEADER_BYTES = 2 ** 20;

export interface DispatcherOptions extends Pick<Pool.Options, "connections" | "keepAliveTimeout"> {
  /** Unset for plain HTTP. */
  readonly tls:
    | Pick<ConnectionOptions, "secureContext" | "rejectUnauthorized" | "checkServerIdentity" | "servername">
    | undefined;
  readonly proxy: URL | undefined;
  readonly env: Environment;
}

/** Kept-alive connections, direct or through a proxy. The caller sets one deadline for a whole exchange. */
export async function createDispatcher({
  tls,
  proxy,
  env,
  ...pooling
}: DispatcherOptions): Promise<Dispatcher> {
  // Importing undici replaces the global dispatcher, and importing Mooring must change nothing.
  const { Agent, Pool, ProxyAgent } = await import("undici");
  const limits = { ...pooling, headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  if (!proxy) return new Agent({ ...limits, connect: { ...tls } });
  return new ProxyAgent({
    ...limits,
    uri: proxy.href,
    requestTls: { ...tls },
    proxyTls: proxy.protocol === "https:" ? { secureContext: await secureContextFor({}, env) } : undefined,
    proxyTunnel: false,
    // Plain HTTP through a proxy would get undici's limits otherwise.
    factory: (origin, options) => new Pool(origin, { ...options, ...limits }),
  });
}
