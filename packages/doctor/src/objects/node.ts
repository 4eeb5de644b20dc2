import type { NodeLike } from "@mooring/core";
import { addressesSchema, PROVIDED_IP, providerIDSchema, UNINITIALIZED_TAINT } from "@mooring/core/internal";
import { z } from "zod";
import { conditions, isTrue, metadata, spelledRightly, text, timeOf } from "./fields.ts";

const specSchema = z.object({
  providerID: providerIDSchema,
  podCIDR: text,
  podCIDRs: z.array(z.string()).nullish(),
  taints: z.array(z.object({ key: z.string() })).nullish(),
});

const statusSchema = z.object({
  addresses: addressesSchema,
  conditions,
  nodeInfo: z.object({ systemUUID: text, kubeletVersion: text }).nullish(),
});

const schema = spelledRightly(
  z.object({
    metadata,
    spec: spelledRightly(specSchema).nullish(),
    status: spelledRightly(statusSchema).nullish(),
  }),
).refine(
  ({ metadata, spec, status }) => !metadata.uid || spec || status,
  "it has neither spec nor status, so it may be cut short",
);

export type Node = ReturnType<typeof toNode>;

export function toNode(object: unknown) {
  const { metadata, spec, status } = schema.parse(object);
  const condition = (wanted: string) => status?.conditions?.find(({ type }) => type === wanted);
  const [ready, unavailable] = [condition("Ready"), condition("NetworkUnavailable")];
  const name = String(metadata.name);
  const providedIP = metadata.annotations?.[PROVIDED_IP];
  return {
    key: name,
    name,
    object: withoutBulk(object),
    providerID: spec?.providerID || undefined,
    systemUUID: status?.nodeInfo?.systemUUID || undefined,
    addresses: status?.addresses ?? [],
    providedIP: typeof providedIP === "string" ? providedIP : undefined,
    podCIDRs: spec?.podCIDRs?.length ? spec.podCIDRs : spec?.podCIDR ? [spec.podCIDR] : [],
    uninitialized: spec?.taints?.some(({ key }) => key === UNINITIALIZED_TAINT) === true,
    ready: isTrue(ready),
    /** A route controller has said that it failed. */
    routeFailed: isTrue(unavailable) && unavailable?.reason === "NoRouteCreated",
    kubeletVersion: status?.nodeInfo?.kubeletVersion || undefined,
    created: metadata.creationTimestamp,
    heartbeatAt: timeOf(ready?.lastHeartbeatTime),
  };
}

/** Its images and managed fields are most of a Node, and no check reads them. */
function withoutBulk(object: unknown): NodeLike {
  const node = Object(object);
  return {
    ...node,
    metadata: { ...node.metadata, managedFields: undefined },
    status: node.status && { ...node.status, images: undefined },
  };
}
