import { hash } from "node:crypto";
import type { BalancerResult } from "@mooring/core";
import { compareText, toLabelValue } from "@mooring/core/driver";
import type { Ingress, Patch, Service, Write } from "../cluster/objects.ts";

const SHARED_FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

type AnnotationChanges = Readonly<Record<string, string | null>>;
type Classed = { readonly loadBalancerClass?: string | undefined };

/** What a balancer call did, or what its plan says that it would do. */
type Outcome = Pick<BalancerResult, "skipped" | "status"> & { readonly annotations?: AnnotationChanges };

/** What the service controller does about one Service: a call to the cloud, between writes to the Service. */
export interface ServicePlan {
  readonly operation: "ensure" | "delete";
  readonly before?: Write<Service>;
  /** In order. There are none while a deletion has to be tried again. */
  after(outcome: Outcome): Write<Service>[];
}

/** `service` is unset once it has vanished. `mayHaveBalancer` says that any clean-up is ours to do. */
export function planService(
  service: Service | undefined,
  finalizer: Finalizer,
  mayHaveBalancer: boolean,
): ServicePlan | undefined {
  if (service && wantsBalancer(service, finalizer)) {
    return {
      operation: "ensure",
      before: (now) => finalizer.add(now),
      after: ({ annotations, status }) => [
        (now) => annotationsPatch(now, annotations),
        (now) => (status && wantsBalancer(now, finalizer) ? statusPatch(now, status.ingress) : undefined),
      ],
    };
  }
  if (!mayHaveBalancer) return undefined;
  // Once it is a balancer of another class, its status is that controller's.
  const isRivals = ({ spec }: Service) =>
    spec.type === "LoadBalancer" && spec.loadBalancerClass !== finalizer.loadBalancerClass;
  const release = ({ annotations }: Outcome): Write<Service>[] => [
    (now) => annotationsPatch(now, annotations),
    (now) => (isRivals(now) ? undefined : statusPatch(now, [])),
    (now) => finalizer.remove(now),
  ];
  return {
    operation: "delete",
    after: (outcome) => (outcome.skipped.some(({ retryable }) => retryable) ? [] : release(outcome)),
  };
}

export function wantsBalancer({ metadata, spec }: Service, { loadBalancerClass }: Classed): boolean {
  return (
    spec.type === "LoadBalancer" &&
    spec.loadBalancerClass === loadBalancerClass &&
    !metadata.deletionTimestamp
  );
}

/** Keeps a Service from going before its balancer has. */
export class Finalizer {
  readonly loadBalancerClass: string | undefined;
  readonly #name: string;

  constructor({ loadBalancerClass }: Classed) {
    this.loadBalancerClass = loadBalancerClass;
    // A Service loses its class when its type changes, and then only the finalizer says who must clean up.
    this.#name = loadBalancerClass
      ? `mooring.load-balancer-cleanup/${toLabelValue(loadBalancerClass)}`
      : SHARED_FINALIZER;
  }

  isOn({ metadata }: Service): boolean {
    return metadata.finalizers?.includes(this.#name) === true;
  }

  /** Controllers of other classes use the shared finalizer too. On their Services it is not ours. */
  isOursOn(service: Service): boolean {
    return (
      this.isOn(service) &&
      (this.loadBalancerClass !== undefined || service.spec.loadBalancerClass === undefined)
    );
  }

  add(service: Service): Patch | undefined {
    if (this.isOn(service) || !wantsBalancer(service, this)) return undefined;
    return { metadata: { finalizers: [...(service.metadata.finalizers ?? []), this.#name] } };
  }

  remove(service: Service): Patch | undefined {
    if (!this.isOn(service)) return undefined;
    return { metadata: { finalizers: service.metadata.finalizers?.filter((name) => name !== this.#name) } };
  }
}

export const ingressOf = (service: Service) => service.status.loadBalancer?.ingress ?? [];

/** The API server fills in `VIP`, so leaving it out is no difference. */
export const describeIngress = (ingress: readonly Ingress[]) =>
  ingress
    .map(({ ip, hostname, ipMode = "VIP" }) =>
      [ip, hostname, ipMode !== "VIP" && `(${ipMode})`].filter(Boolean).join(" "),
    )
    .join(", ");

function statusPatch(service: Service, ingress: readonly Ingress[]) {
  if (describeIngress(ingressOf(service)) === describeIngress(ingress)) return undefined;
  return { status: { loadBalancer: { ingress: ingress.length > 0 ? ingress : null } } };
}

function annotationsPatch({ metadata }: Service, annotations: AnnotationChanges = {}) {
  const isNeeded = Object.entries(annotations).some(
    ([key, value]) => (metadata.annotations?.[key] ?? null) !== value,
  );
  return isNeeded ? { metadata: { annotations } } : undefined;
}

/** All of a Service that bears on its balancer, as it is once `changes` are written, as text to compare. */
export function fingerprintOf(service: Service, changes: AnnotationChanges = {}): string {
  const { uid, deletionTimestamp } = service.metadata;
  const annotations = Object.entries({ ...service.metadata.annotations, ...changes })
    .filter(([, value]) => value !== null)
    .sort(([a], [b]) => compareText(a, b));
  const parts = [uid, deletionTimestamp, annotations, service.spec, describeIngress(ingressOf(service))];
  return hash("sha256", JSON.stringify(parts), "base64");
}
