import { z } from "zod";
import { metadata, placeOf, text, timeOf, timestamp } from "./fields.ts";
import { CONTROLLER_NAME } from "./pod.ts";

const DEFAULT_LEASE_SECONDS = 15;

const leaseSchema = z.object({
  metadata,
  spec: z
    .object({ holderIdentity: text, leaseDurationSeconds: z.number().nullish(), renewTime: timestamp })
    .nullish(),
});

export type Lease = ReturnType<typeof toLease>;

export function toLease(object: unknown) {
  const { metadata, spec } = leaseSchema.parse(object);
  const place = placeOf(metadata);
  return {
    ...place,
    // A Node's own Lease has the Node's name, which may be anything.
    isController: place.namespace !== "kube-node-lease" && CONTROLLER_NAME.test(place.name),
    holder: spec?.holderIdentity || undefined,
    durationMs: (spec?.leaseDurationSeconds ?? DEFAULT_LEASE_SECONDS) * 1000,
    renewedAt: timeOf(spec?.renewTime),
  };
}
