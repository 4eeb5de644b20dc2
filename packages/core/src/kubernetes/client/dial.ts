import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import type { Dispatcher } from "undici";
import { invalidConfig } from "../../config/problems.ts";
import { createDispatcher, type DispatcherOptions } from "../../http/dispatcher.ts";
import { parseProxy, readProxies } from "../../http/proxy.ts";
import { pemCertificates, secureContextFor } from "../../http/tls.ts";
import { cidrContains } from "../../net/ip.ts";
import type { ClusterTls } from "./credentials.ts";
import { unusableKeyPair } from "./failures.ts";

const KEEP_ALIVE_MS = 30_000;

const hostOf = ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, "");

/** As in client-go, the kubeconfig's own proxy comes first, and the variables never apply to this machine. */
export function proxyFor(server: URL, proxyUrl: string | undefined): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "The kubeconfig's proxy-url", { socks: true });
  const host = hostOf(server);
  const isLoopback = ["localhost", "::1"].includes(host) || cidrContains("127.0.0.0/8", host);
  return isLoopback ? undefined : readProxies(process.env, { socks: true })(server);
}

/** Connections to the API server. There is no limit to them, since each watch holds one. */
export async function dial(server: URL, proxy: URL | undefined, tls: ClusterTls): Promise<Dispatcher> {
  const options = server.protocol === "https:" ? await tlsOptions(server, proxy, tls) : undefined;
  return createDispatcher({ tls: options, proxy, env: process.env, keepAliveTimeout: KEEP_ALIVE_MS });
}

async function tlsOptions(
  server: URL,
  proxy: URL | undefined,
  tls: ClusterTls,
): Promise<DispatcherOptions["tls"]> {
  const { servername, rejectUnauthorized, ...files } = tls;
  if (files.ca !== undefined && pemCertificates(files.ca).length === 0) {
    throw invalidConfig(
      "The kubeconfig's certificate-authority holds no PEM certificate.",
      "It should contain a line -----BEGIN CERTIFICATE-----. In certificate-authority-data, that text is in base64.",
    );
  }
  if (!files.cert !== !files.key) throw unusableKeyPair();
  const secureContext = await secureContextFor(files, process.env).catch(() => {
    throw unusableKeyPair();
  });
  const name = servername || hostOf(server);
  // An address may not be sent in the handshake, yet under SOCKS undici sends it unless it is given a name.
  const unnamed = proxy?.protocol === "socks5:" ? "kubernetes" : undefined;
  return {
    secureContext,
    ...(rejectUnauthorized !== undefined && { rejectUnauthorized }),
    servername: isIP(name) ? unnamed : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}
