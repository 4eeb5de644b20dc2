import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Clock, Logger } from "@mooring/core";
import { z } from "zod";
import type { Cluster, KubeConfigLike } from "../cluster/cluster.ts";
import { clockOption, durationOption, loggerOption } from "../runtime/options.ts";

/** Which Lease to contend for, and how. The defaults are those of the Go controllers. */
export interface ElectionOptions {
  /** A loaded `KubeConfig`, or a `Cluster` of your own. */
  readonly kubernetes: KubeConfigLike | Cluster;
  /** The Lease's name. Default `cloud-controller-manager`. */
  readonly name?: string | undefined;
  /** Default `kube-system`. */
  readonly namespace?: string | undefined;
  /** Must differ between candidates. Default: the host name and a random UUID. */
  readonly identity?: string | undefined;
  /** How long others wait for a silent leader. Default 15 seconds. */
  readonly leaseDurationMs?: number | undefined;
  /** How long a leader goes on without a renewal. Default 10 seconds. */
  readonly renewDeadlineMs?: number | undefined;
  /** The pause between attempts. Default 2 seconds. */
  readonly retryPeriodMs?: number | undefined;
  /** Ends the wait, or stops the work and releases the Lease. */
  readonly signal?: AbortSignal | undefined;
  readonly logger?: Logger | undefined;
  readonly clock?: Clock | undefined;
}

const objectName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, "expected lower-case letters, digits, '-' and '.'");

export const electionSchema = z
  .strictObject({
    kubernetes: z.custom<KubeConfigLike | Cluster>(),
    name: objectName.default("cloud-controller-manager"),
    namespace: objectName.default("kube-system"),
    identity: z
      .string()
      .min(1)
      .default(() => `${hostname()}_${randomUUID()}`),
    leaseDurationMs: durationOption.default(15_000),
    renewDeadlineMs: durationOption.default(10_000),
    retryPeriodMs: durationOption.default(2_000),
    signal: z.instanceof(AbortSignal).optional(),
    logger: loggerOption,
    clock: clockOption,
  })
  .refine(
    ({ leaseDurationMs, renewDeadlineMs, retryPeriodMs }) =>
      leaseDurationMs > renewDeadlineMs && renewDeadlineMs > retryPeriodMs,
    "the lease duration must be longer than the renew deadline, and that longer than the retry period",
  );

export type ElectionSettings = z.output<typeof electionSchema>;
