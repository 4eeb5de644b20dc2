import {
  type AnnotationKey,
  type AnnotationValues,
  annotationKey,
  readAnnotations,
  type ServiceIdentity,
  valueTypes as types,
  type ValueType,
} from "@mooring/core/driver";
import { lbMethod } from "../config/settings.ts";
import { UUID } from "../instances/driver.ts";

const PREFIX = "loadbalancer.openstack.org/";
export const INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer";

const row = <T>(type: ValueType<T>, absent: string, meaning: string) => ({ type, absent, meaning });
/** Empty text cancels the default from cloud.conf. */
const cancellable = (meaning: string) => ({
  ...row(types.text(), "From cloud.conf", `${meaning}. Empty cancels the default`),
  keepsEmpty: true,
});

const { boolean, integer, text } = types;
const id = types.matching(/^[^\s/]{1,255}$/, "an ID");
const milliseconds = integer(0, 2 ** 31 - 1);
const proxyVersion = types.custom("one of true, v1, v2, false", (value) => {
  const enabled = boolean.parse(value);
  return enabled === undefined ? types.oneOf("v1", "v2").parse(value) : enabled ? "v1" : "off";
});

const rows = {
  [INTERNAL]: row(boolean, "`false`", "No floating IP. It can be switched on a live Service"),
  "load-balancer-id": row(
    types.matching(UUID, "a balancer's UUID"),
    "Written back",
    "The balancer to use. Set it to share another Service's",
  ),
  "load-balancer-address": row(text(), "Written back", "The balancer's address. Only written"),
  class: row(text(), "None", "A `[LoadBalancerClass]` of cloud.conf"),
  "subnet-id": row(
    id,
    "From cloud.conf, else the first Node's",
    "The subnet of the balancer's address, on creation only",
  ),
  "network-id": row(id, "From cloud.conf", "Its network, on creation only"),
  "port-id": row(id, "None", "An existing port to use in place of both, on creation only. Not on OVN"),
  "member-subnet-id": row(
    id,
    "From cloud.conf, else each Node's own",
    "The subnet through which members are reached",
  ),
  "floating-network-id": row(id, "From cloud.conf, else the router's", "Where a new floating IP comes from"),
  "floating-subnet-id": row(id, "From cloud.conf", "One subnet of that network"),
  "floating-subnet": row(
    text(),
    "From cloud.conf",
    "Its subnets by name: a glob or `~regex`, negated by `!`",
  ),
  "floating-subnet-tags": row(
    text(),
    "From cloud.conf",
    "Its subnets by tag: `a,b` for any, `&a,b` for all, negated by `!`",
  ),
  "keep-floatingip": row(boolean, "`false`", "Never releases the floating IP"),
  "flavor-id": cancellable("Octavia's flavor, on creation only"),
  "availability-zone": cancellable("Octavia's zone, on creation only"),
  "lb-method": row(lbMethod, "From cloud.conf", "The pools' algorithm"),
  "connection-limit": row(integer(-1, 2 ** 31 - 1), "-1, no limit", "Connections for each listener"),
  "timeout-client-data": row(milliseconds, "50000", "A client's idle time, in ms"),
  "timeout-member-data": row(milliseconds, "50000", "A member's idle time, in ms"),
  "timeout-member-connect": row(milliseconds, "5000", "The time to connect to a member, in ms"),
  "timeout-tcp-inspect": row(milliseconds, "0", "The time to wait for content to inspect, in ms"),
  "proxy-protocol": row(proxyVersion, "`false`", "Speaks PROXY on TCP ports, and sets `ipMode: Proxy`"),
  "x-forwarded-for": row(boolean, "`false`", "Serves TCP ports as HTTP, and adds that header"),
  "default-tls-container-ref": cancellable("Terminates TLS on all TCP ports with this certificate"),
  "enable-health-monitor": row(
    boolean,
    "`create-monitor`, or `true` under `externalTrafficPolicy: Local`",
    "Gives each pool a health monitor",
  ),
  "health-monitor-delay": row(types.seconds(1, 86_400), "From cloud.conf", "The time between probes"),
  "health-monitor-timeout": row(types.seconds(1, 86_400), "From cloud.conf", "When a probe counts as failed"),
  "health-monitor-max-retries": row(integer(1, 10), "From cloud.conf", "Good probes before a member is used"),
  "health-monitor-max-retries-down": row(
    integer(1, 10),
    "From cloud.conf",
    "Failed probes before it is taken out",
  ),
  "node-selector": {
    ...cancellable("The Nodes that become members: a label selector, in which `key=` tests for presence"),
    type: text(4096),
  },
  hostname: row(types.hostname, "None", "Published in the status in place of the address"),
};

export const ANNOTATIONS = { prefix: PREFIX, rows };

export type Annotations = AnnotationValues<typeof rows>;

export const keyOf = (name: keyof Annotations) => annotationKey(ANNOTATIONS, name);

/** As much as can be read, so that a Service with a bad annotation can still be found, updated and deleted. */
export const readLeniently = (service: ServiceIdentity): Annotations =>
  readAnnotations(ANNOTATIONS, service, "lenient").values;

export const proxyOf = (annotations: Annotations) =>
  annotations["proxy-protocol"] === "off" ? undefined : annotations["proxy-protocol"];

/**
 * The annotations of a Service on OpenStack.
 *
 * @example const annotations = { "loadbalancer.openstack.org/lb-method": "SOURCE_IP" } satisfies OpenStackAnnotations;
 */
export type OpenStackAnnotations = { [Key in AnnotationKey<typeof PREFIX, keyof typeof rows>]?: string };
