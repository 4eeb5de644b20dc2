import { invalidConfig } from "../config/problems.ts";
import type { Environment } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { cidrContains, familyOf } from "../net/ip.ts";

/** Gives the proxy for a URL, or `undefined` to connect directly. */
export type ProxyChooser = (url: URL) => URL | undefined;

/** Reads the proxy variables as Go does, except that loopback is not exempt. */
export function readProxies(env: Environment, options?: { socks: boolean }): ProxyChooser {
  const [http, https] = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) =>
    parseProxy(variable(env, name), name, options),
  );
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

/** `name` says where the text is from. The error does not repeat the text, which may hold a password. */
export function parseProxy(text: string, name: string, { socks = false } = {}): URL | undefined {
  if (text === "") return undefined;
  // A SOCKS proxy is always left to resolve the host's name.
  const url = text.includes("://") ? text.replace(/^socks(5h)?:/i, "socks5:") : `http://${text}`;
  const isSpoken = /^https?:/i.test(url) || (socks && /^socks5:\/\/./.test(url));
  // With a bare / ? or # in a password, the user's name and a part of that password would pass for host and port.
  if (isSpoken && URL.canParse(url) && !/%(?![\da-f]{2})|\/\/.*[/?#].*@/i.test(url)) return new URL(url);
  throw invalidConfig(
    `${name} is not the URL of an HTTP ${socks ? "or SOCKS5 " : ""}proxy.`,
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
  return new CloudError(`The proxy ${proxy.protocol}//${proxy.host}, on the way to ${origin}, ${problem}.`, {
    code: "unreachable",
    hint: "Check the proxy's URL and credentials. If it comes from HTTPS_PROXY or HTTP_PROXY, NO_PROXY can exempt the API's host.",
    retryable: !status?.startsWith("4"),
    mayHaveApplied: false,
  });
}
