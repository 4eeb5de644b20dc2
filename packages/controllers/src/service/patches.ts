import { compareText } from "@mooring/core/internal";
import type { Ingress, Service } from "../cluster/objects.ts";

type AnnotationChanges = Readonly<Record<string, string | null>>;

export const ingressOf = (service: Service) => service.status.loadBalancer?.ingress ?? [];

/** The API server fills in `VIP`, so leaving it out is no difference. */
export const describeIngress = (ingress: readonly Ingress[]) =>
  ingress
    .map(({ ip, hostname, ipMode = "VIP" }) =>
      [ip, hostname, ipMode !== "VIP" && `(${ipMode})`].filter(Boolean).join(" "),
    )
    .join(", ");

export function statusPatch(service: Service, ingress: readonly Ingress[]) {
  if (describeIngress(ingressOf(service)) === describeIngress(ingress)) return undefined;
  return { status: { loadBalancer: { ingress: ingress.length > 0 ? ingress : null } } };
}

export function annotationsPatch({ metadata }: Service, annotations: AnnotationChanges) {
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
  return JSON.stringify([
    uid,
    deletionTimestamp,
    annotations,
    service.spec,
    describeIngress(ingressOf(service)),
  ]);
}
