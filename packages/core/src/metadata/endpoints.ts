import { networkInterfaces } from "node:os";
import { invalidConfig } from "../config/problems.ts";
import { endpointURL } from "../http/url.ts";

export interface MetadataEndpoint {
  readonly url: URL;
  /** The interface that a link-local IPv6 address is reached through. A `URL` cannot hold it. */
  readonly scope?: string | undefined;
}

/** The `%eth0` of `[fe80::1%eth0]`, which a URL may also spell `%25eth0`. */
const SCOPE = /%(?:25)?([\w.-]+)(?=\])/;

export function parseEndpoint(text: string): MetadataEndpoint {
  const url = endpointURL.safeParse(text.replace(SCOPE, "")).data;
  if (url) return { url: new URL(url), scope: SCOPE.exec(text)?.[1] };
  throw invalidConfig(
    "The metadata endpoint is not a usable URL.",
    "Write it as http://host:port, without a user name, password or query.",
  );
}

/** The IPv4 address, and the IPv6 one on each network card that speaks IPv6. */
export function defaultEndpoints(interfaces = networkInterfaces()): MetadataEndpoint[] {
  // A Node's other interfaces lead to pods, and a pod could answer to any link-local address.
  const cards = Object.entries(interfaces).filter(
    ([name, addresses]) =>
      /^(eth\d|en[opsxX])/.test(name) && addresses?.some(({ family }) => family === "IPv6"),
  );
  return [
    { url: new URL("http://169.254.169.254") },
    ...cards.map(([scope]) => ({ url: new URL("http://[fe80::a9fe:a9fe]"), scope })),
  ];
}

export function describeEndpoint({ url, scope }: MetadataEndpoint): string {
  const address = url.href.replace(/\/$/, "");
  return scope ? address.replace("]", `%${scope}]`) : address;
}
