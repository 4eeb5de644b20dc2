import { CloudError, type Notice } from "@mooring/core";
import { type MachineIdentity, readMachine } from "@mooring/core/internal";
import { z } from "zod";
import { conditions, isTrue, metadata, placeOf, spelledRightly, text, textAt } from "./fields.ts";

const schema = z.object({
  metadata,
  spec: spelledRightly(z.object({ clusterName: text, providerID: z.unknown().optional() })).nullish(),
  status: z
    .object({
      phase: text,
      conditions,
      failureMessage: text,
      errorMessage: text,
      deprecated: z.object({ v1beta1: z.object({ failureMessage: text, conditions }).nullish() }).nullish(),
    })
    .nullish(),
});

const CONTROL_PLANE_LABEL = "cluster.x-k8s.io/control-plane";
const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";
/** v1beta1 says so in a condition's reason, and v1beta2 in its message. */
const WAITING = /Waiting ?for ?(Bootstrap ?Data|DataSecret|(Cluster )?Control ?Plane)/i;

export type Machine = ReturnType<typeof toMachine>;

export function toMachine(object: unknown) {
  const { metadata, spec, status } = schema.parse(object);
  const identity: MachineIdentity | Notice = readMachine(object);
  if ("code" in identity)
    throw new CloudError(identity.message, { code: "invalid-argument", hint: identity.hint });
  const { namespace, key } = placeOf(metadata);
  const older = status?.deprecated?.v1beta1;
  const unmet = identity.nodeRef
    ? []
    : [...(status?.conditions ?? []), ...(older?.conditions ?? [])].filter((item) => !isTrue(item));
  const failure = status?.failureMessage || status?.errorMessage || older?.failureMessage;
  return {
    key,
    namespace,
    identity,
    /** As `namespace/name`. */
    cluster: `${namespace}/${spec?.clusterName ?? textAt(metadata.labels, CLUSTER_LABEL)}`,
    isControlPlane: metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined,
    deleting: Boolean(metadata.deletionTimestamp),
    phase: status?.phase ?? undefined,
    failure: failure || (status?.phase === "Failed" ? "it gives no reason" : undefined),
    waitsFor: unmet
      .flatMap(({ reason, message }) => [reason, message])
      .find((words) => WAITING.test(words ?? "")),
    /** The first thing that its conditions complain of. */
    complaint: unmet.map(({ reason, message }) => message || reason).find(Boolean),
    created: metadata.creationTimestamp,
  };
}
