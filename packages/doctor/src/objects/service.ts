import type { ServiceLike } from "@mooring/core";
import { canonicalIP } from "@mooring/core/driver";
import { z } from "zod";
import { at, isRecord, metadata, placeOf, spelledRightly, text, timeOf, timestamp } from "./fields.ts";

/** The clouds judge the other fields. They are named here so that one in another case is noticed. */
const specSchema = z.looseObject({
  type: z
    .enum(
      ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName", ""],
      "expected LoadBalancer, NodePort, ClusterIP or ExternalName",
    )
    .nullish(),
  loadBalancerClass: text,
  ports: z.unknown().optional(),
  loadBalancerIP: z.unknown().optional(),
  loadBalancerSourceRanges: z.unknown().optional(),
  externalTrafficPolicy: z.unknown().optional(),
});

const ingress = z.array(z.object({ ip: text, hostname: text })).nullish();
const statusSchema = z.object({ loadBalancer: z.object({ ingress }).nullish() });

const schema = spelledRightly(
  z.object({ metadata, spec: spelledRightly(specSchema), status: spelledRightly(statusSchema).nullish() }),
);

const FIRST_NODE_PORT = 30_000;
const MAX_HOSTNAME_LENGTH = 253;

export type Service = ReturnType<typeof toService>;

export function toService(object: unknown) {
  const { metadata, spec, status } = schema.parse(object);
  const place = placeOf(metadata);
  const { namespace, name } = place;
  // A manifest lacks what the API server fills in, and is not to be blamed for that.
  const completed = {
    ...(object as object),
    metadata: { namespace, name, uid: metadata.uid ?? "unassigned", annotations: metadata.annotations },
    spec: metadata.uid || spec?.allocateLoadBalancerNodePorts === false ? spec : withNodePorts(spec ?? {}),
  };
  const published = (status?.loadBalancer?.ingress ?? [])
    .flatMap((entry) => [at(entry, "ip"), at(entry, "hostname")])
    .flatMap(identifiersIn);
  return {
    ...place,
    published,
    /** Whatever in it may be the address, the ID or the name of something in the cloud. */
    mentions: () => [
      ...published,
      ...[spec?.loadBalancerIP, spec?.externalIPs].flat().flatMap(identifiersIn),
      ...Object.entries(metadata.annotations ?? {}).flatMap(mentionsIn),
    ],
    uid: metadata.uid ?? undefined,
    object: completed as ServiceLike,
    wantsBalancer: spec?.type === "LoadBalancer" && !metadata.deletionTimestamp,
    isBalancerType: spec?.type === "LoadBalancer",
    loadBalancerClass: spec?.loadBalancerClass || undefined,
    pending: Boolean(metadata.uid || status) && !status?.loadBalancer?.ingress?.length,
    created: metadata.creationTimestamp,
  };
}

const IPV4 = /(?<![\d.])\d+(?:\.\d+){3}(?!\d)/g;
const IPV6 = /[\da-f]*(?::[\da-f]*){2,7}/g;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

/** Also inside longer text, such as the host name 203.0.113.7.nip.io. */
function identifiersIn(value: unknown): string[] {
  const words = typeof value === "string" ? value.toLowerCase().split(/[^\w.:-]+/) : [];
  return words
    .filter((word) => word.length <= MAX_HOSTNAME_LENGTH)
    .flatMap((word) => [IPV4, IPV6, UUID].flatMap((form) => word.match(form) ?? []))
    .map(canonicalIP);
}

/** A number or a name can mean anything, so it counts only in an annotation about balancers. */
function mentionsIn([key, value]: [string, unknown]): string[] {
  const items = /load-?balancer/i.test(key) ? [String(value), ...String(value).split(",")] : [];
  return [...identifiersIn(value), ...items.map((item) => item.trim()).filter(Boolean)];
}

function withNodePorts(spec: Readonly<Record<string, unknown>>) {
  if (!Array.isArray(spec.ports)) return spec;
  const ports = spec.ports.map((port, i) =>
    isRecord(port) ? { nodePort: FIRST_NODE_PORT + i, ...port } : port,
  );
  return { ...spec, ports };
}

const target = z.object({ kind: text, namespace: text, name: text, uid: text }).nullish();

/** Fits both the core API and events.k8s.io. */
const eventSchema = z.object({
  metadata,
  involvedObject: target,
  regarding: target,
  type: text,
  reason: text,
  message: text,
  note: text,
  lastTimestamp: timestamp,
  deprecatedLastTimestamp: timestamp,
  eventTime: timestamp,
  series: z.object({ lastObservedTime: timestamp }).nullish(),
});

export type Event = ReturnType<typeof toEvent>;

export function toEvent(object: unknown) {
  const event = eventSchema.parse(object);
  const about = event.involvedObject ?? event.regarding;
  const { series, lastTimestamp, deprecatedLastTimestamp, eventTime } = event;
  return {
    key: placeOf(event.metadata).key,
    /** As `namespace/name`, if it is about a Service. */
    service: about?.kind === "Service" ? `${about.namespace ?? "default"}/${about.name}` : undefined,
    serviceUID: about?.uid || undefined,
    isWarning: event.type === "Warning",
    reason: event.reason ?? "",
    message: event.message ?? event.note ?? "",
    at: timeOf(series?.lastObservedTime ?? lastTimestamp ?? deprecatedLastTimestamp ?? eventTime) ?? 0,
  };
}
