import {
  type AnnotationKey,
  type AnnotationValues,
  annotationKey,
  valueTypes as types,
  type ValueType,
} from "@mooring/core/driver";

const PREFIX = "load-balancer.hetzner.cloud/";

const row = <T>(type: ValueType<T>, absent: string, meaning: string) => ({ type, absent, meaning });

const { boolean, hostname, integer, listOf, matching, oneOf, seconds, text } = types;
const protocol = oneOf("tcp", "http", "https");
const domain = types.custom("a domain name", (name) =>
  hostname.parse(name.replace(/^\*\./, "")) ? name.toLowerCase() : undefined,
);
const statusCodes = listOf(matching(/^[\d?*]{1,3}$/, "a status such as 200 or 2??"));

const rows = {
  name: row(text(128), "`a` and the Service's UID", "The balancer's name"),
  type: row(text(), "`lb11`", "Its type, changed in place"),
  location: {
    ...row(text(), "Where most backends are", "Its location, on creation only. Empty cancels the variable"),
    keepsEmpty: true,
  },
  "network-zone": {
    ...row(text(), "None", "Its network zone, on creation only. A location comes first"),
    keepsEmpty: true,
  },
  "algorithm-type": row(oneOf("round_robin", "least_connections"), "`round_robin`", "How targets are chosen"),
  hostname: row(hostname, "None", "Published in the status in place of the addresses"),
  "ipv6-disabled": row(boolean, "`false`", "Leaves the IPv6 address out of the status"),
  "disable-private-ingress": row(
    boolean,
    "`false`",
    "Leaves the private address out of the status, as IPVS needs",
  ),
  "disable-public-network": row(
    boolean,
    "`false`",
    "Switches the public interface off. Needs `use-private-ip`",
  ),
  "use-private-ip": row(boolean, "`false`", "Reaches the targets through the private network"),
  "private-ipv4": row(
    types.ip("IPv4"),
    "Any",
    "Its address in the network. A change detaches it for a moment",
  ),
  "private-subnet-ip-range": row(
    types.cidr,
    "Any",
    "The subnet that it joins. A change detaches it for a moment",
  ),
  "node-selector": row(types.labelSelector, "All Nodes", "The Nodes that become targets"),
  "ipv4-rdns": row(hostname, "Hetzner's own", "The PTR record of its IPv4 address"),
  "ipv6-rdns": row(hostname, "None", "The PTR record of its IPv6 address"),
  protocol: row(protocol, "`tcp`", "The protocol of every port"),
  "uses-proxyprotocol": row(boolean, "`false`", "Speaks PROXY to the targets, and sets `ipMode: Proxy`"),
  "http-sticky-sessions": row(boolean, "`false`", "Keeps a client on one target, by a cookie"),
  "http-cookie-name": row(text(100), "`HCLBSTICKY`", "That cookie's name"),
  "http-cookie-lifetime": row(seconds(30, 86_400), "300", "That cookie's lifetime"),
  "http-timeout-idle": row(seconds(30, 300), "50", "When an idle connection is closed"),
  "http-redirect-http": row(
    boolean,
    "`false`",
    "Redirects port 80 to HTTPS on port 443, or else on the first port",
  ),
  "certificate-type": row(oneOf("uploaded", "managed"), "`uploaded`", "Where HTTPS certificates come from"),
  "http-certificates": row(listOf(text()), "None", "The IDs or names of uploaded certificates"),
  "http-managed-certificate-name": row(
    text(),
    "`ccm-managed-certificate-<UID>`",
    "The managed certificate's name",
  ),
  "http-managed-certificate-domains": row(
    listOf(domain),
    "None",
    "Its domains, which must be in Hetzner DNS",
  ),
  "http-managed-certificate-acme-staging": row(boolean, "`false`", "Has it issued by the staging CA"),
  "health-check-protocol": row(protocol, "See [health checks](#health-checks)", "How targets are probed"),
  "health-check-port": row(integer(1, 65_535), "The node port", "The port that is probed"),
  "health-check-interval": row(
    seconds(3, 60),
    "15, or the timeout if that is longer",
    "The time between probes",
  ),
  "health-check-timeout": row(
    seconds(1, 60),
    "10, or the interval if that is shorter",
    "When a probe counts as failed",
  ),
  "health-check-retries": row(integer(1, 5), "3", "Failed probes before a target is taken out"),
  "health-check-http-domain": row(
    matching(/^[^\s%\\]{1,128}$/, "a host name"),
    "None",
    "The probe's Host header",
  ),
  "health-check-http-path": row(matching(/^\S{1,256}$/, "a path without spaces"), "`/`", "The probe's path"),
  "health-check-http-validate-certificate": row(
    boolean,
    "`false`",
    "Probes over HTTPS, whatever its name says",
  ),
  "http-status-codes": row(
    types.custom(`${statusCodes.accepts}, and at most 20`, (list) => {
      const codes = statusCodes.parse(list);
      return codes && codes.length <= 20 ? codes : undefined;
    }),
    "`2??,3??`",
    "The statuses that count as healthy",
  ),
};

/** Mooring writes the balancer's ID here. A backup keeps it, which tells a restored Service from a namesake. */
export const ID_ANNOTATION = `${PREFIX}id`;

/** The ignored ones set nothing. The Go controller declares them, and neither reads nor writes them. */
export const ANNOTATIONS = { prefix: PREFIX, alias: "hcloud", rows, ignored: ["id", "ipv4", "ipv6"] };

export type Annotations = AnnotationValues<typeof rows>;

export type AnnotationName = keyof Annotations;

/** The annotation's full key. */
export const keyOf = (name: AnnotationName) => annotationKey(ANNOTATIONS, name);

/**
 * The annotations of a Service on Hetzner.
 *
 * @example const annotations = { "load-balancer.hetzner.cloud/location": "fsn1" } satisfies HetznerAnnotations;
 */
export type HetznerAnnotations = { [Key in AnnotationKey<typeof PREFIX, keyof typeof rows>]?: string };
