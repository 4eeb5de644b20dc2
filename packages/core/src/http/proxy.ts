import { invalidConfig } from "../config/problems.ts";
import type { Environment } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { cidrContains, familyOf } from "../net/ip.ts";

/** Gives the proxy for a URL, or `undefined` to connect directly. */
export type ProxyChooser = (url: URL) => URL | undefined;

/** Reads the proxy variables as Go does, except that loopback is not exempt. */
export function readProxies(env: Environment): ProxyChooser {
  const [http, https] = [proxyFrom(env, "HTTP_PROXY"), proxyFrom(env, "HTTPS_PROXY")];
  const exemptions = variable(env, "NO_PROXY")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  return (url) => {
    if (exemptions.some((exemption) => isExempt(url, exemption))) return undefined;
    return url.protocol === "https:" ? https : http;
  };
}

const variable = (env: Environment, name: string) => (env[name] || env[name.toLowerCase()] || "").trim();

function proxyFrom(env: Environment, name: string): URL | undefined {
  const text = variable(env, name);
  if (text === "") return undefined;
  const url = text.includes("://") ? text : `http://${text}`;
  if (URL.canParse(url) && /^https?:/i.test(url) && !/%(?![\da-f]{2})/i.test(url)) return new URL(url);
  throw invalidConfig(
    `${name} is not the URL of an HTTP proxy.`,
    "Write it as http://host:port, with any user name and password percent-encoded, or unset it.",
  );
}

/** An exemption is `*`, a CIDR, or an address or a domain with an optional port. */
function isExempt(url: URL, exemption: string): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (exemption === "*" || exemption === host) return true;
  if (exemption.includes("/")) return cidrContains(exemption, host);
  const [, name = "", port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(exemption) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  return name === host || (!familyOf(host) && host.endsWith(name.replace(/^\*?\.?/, ".")));
}

/** Without this, a proxy that is down or says no would be reported as the cloud not answering. */
export function proxyFailure(proxy: URL, origin: string, error: unknown): CloudError | undefined {
  const { message, code, syscall } = Object(error);
  const status = /^Proxy .*\((\d{3})\)/.exec(message)?.[1];
  if (!status && !["connect", "getaddrinfo"].includes(syscall) && code !== "ECONNREFUSED") return undefined;
  const problem = status ? `answered HTTP ${status}` : `cannot be reached (${code})`;
  return new CloudError(`The proxy ${proxy.origin}, on the way to ${origin}, ${problem}.`, {
    code: "unreachable",
    hint: "Check HTTPS_PROXY or HTTP_PROXY and its credentials, or add the API's host to NO_PROXY.",
    retryable: !status?.startsWith("4"),
    mayHaveApplied: false,
  });
}
