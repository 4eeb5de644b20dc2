import { UNINITIALIZED_TAINT } from "@mooring/core/internal";
import { z } from "zod";
import { readArguments } from "../kubelet/settings.ts";
import {
  conditions,
  isTrue,
  metadata,
  metadataFields,
  placeOf,
  scalar,
  text,
  timeOf,
  timestamp,
} from "./fields.ts";

/** The names that cloud controllers give their Pods, images and Leases. An operator only installs one. */
const CONTROLLER_NAME = /(cloud-controller(?!.*operator)|\bccm\b|\bmooring\b)/;

const words = z.array(scalar).nullish();

const container = z.object({
  image: text,
  command: words,
  args: words,
  env: z.array(z.object({ name: text, value: scalar.nullish() })).nullish(),
});

const toleration = z.object({ key: text, operator: text, value: scalar.nullish(), effect: text });

const podSchema = z.object({
  metadata: metadataFields.extend({
    ownerReferences: z.array(z.object({ kind: text, name: text })).nullish(),
  }),
  spec: z
    .object({
      hostNetwork: z.boolean().nullish(),
      dnsPolicy: text,
      containers: z.array(container).nullish(),
      tolerations: z.array(toleration).nullish(),
    })
    .nullish(),
  status: z
    .object({
      phase: text,
      conditions,
      containerStatuses: z
        .array(
          z.object({
            state: z
              .object({
                waiting: z.object({ reason: text }).nullish(),
                terminated: z.object({ reason: text }).nullish(),
              })
              .nullish(),
          }),
        )
        .nullish(),
    })
    .nullish(),
});

export type Pod = ReturnType<typeof toPod>;

export function toPod(object: unknown) {
  const { metadata, spec, status } = podSchema.parse(object);
  const place = placeOf(metadata);
  const containers = spec?.containers ?? [];
  const names = [place.name, ...containers.map(({ image }) => image?.split("/").at(-1) ?? "")];
  const isController = names.some((name) => CONTROLLER_NAME.test(name)) && !place.name.includes("operator");
  const unmet = (type: string) => status?.conditions?.find((item) => item.type === type && !isTrue(item));
  const stopped = status?.containerStatuses
    ?.map(({ state }) => state?.waiting ?? state?.terminated)
    .find(Boolean);
  const unscheduled = unmet("PodScheduled");
  const dnsPolicy = spec?.dnsPolicy ?? "ClusterFirst";
  return {
    ...place,
    /** A manifest that was never applied has no phase. */
    exists: Boolean(status?.phase),
    isController,
    isMooring: isController && names.some((name) => /\bmooring\b/.test(name)),
    isDNS: metadata.labels?.["k8s-app"] === "kube-dns",
    running: status?.phase === "Running" && !stopped && !unmet("Ready"),
    unscheduled: unscheduled !== undefined,
    toleratesUninitialized: spec?.tolerations?.some(toleratesUninitialized) ?? false,
    /** Whether a container has started, so that there is a log. */
    hasLog:
      stopped?.reason === "CrashLoopBackOff" ||
      (status?.containerStatuses?.some(({ state }) => state?.terminated) ?? false) ||
      (status?.phase === "Running" && !stopped),
    /** Why it is not running. */
    state:
      unscheduled?.message || stopped?.reason || (status?.phase === "Running" ? "not Ready" : status?.phase),
    usesClusterDNS:
      dnsPolicy === "ClusterFirstWithHostNet" || (dnsPolicy === "ClusterFirst" && !spec?.hostNetwork),
    workload: workloadOf(metadata.ownerReferences?.[0]),
    flags: new Map(isController ? containers.flatMap(flagsOf) : []),
  };
}

/** The kubelet's taint has the value `true`. A toleration without a key or an effect fits any. */
function toleratesUninitialized({ key, operator, value, effect }: z.output<typeof toleration>): boolean {
  const fitsValue = operator === "Exists" || String(value) === "true";
  return (!key || key === UNINITIALIZED_TAINT) && (!effect || effect === "NoSchedule") && fitsValue;
}

/** The stock manifests pass settings as `$(NAME)`, which Kubernetes fills in from the variables. */
function flagsOf({ command, args, env }: z.output<typeof container>): [string, string | undefined][] {
  const line = [...(command ?? []), ...(args ?? [])]
    .join(" ")
    .replace(/\$\((\w+)\)/g, (whole, wanted) =>
      String(env?.find(({ name }) => name === wanted)?.value ?? whole),
    );
  return readArguments(line).map(({ name, value }) => [name, value]);
}

/** What kubectl calls the object whose template made a Pod. */
function workloadOf(owner: { kind?: string | null; name?: string | null } | undefined): string | undefined {
  if (owner?.kind === "DaemonSet") return `daemonset/${owner.name}`;
  return owner?.kind === "ReplicaSet" ? `deployment/${owner.name?.replace(/-[^-]+$/, "")}` : undefined;
}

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
