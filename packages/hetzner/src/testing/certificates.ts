import { createHash, X509Certificate } from "node:crypto";
import { type Action, timestamp } from "./actions.ts";
import { invalidInput, limitExceeded, mustFind } from "./errors.ts";
import type { Project } from "./project.ts";
import type { FakeCertificate, FakeLoadBalancer, FakeService } from "./records.ts";

const LIFETIME_MS = 90 * 86_400_000;

export const findCertificate = (project: Project, id: number | string) =>
  mustFind(project.certificates, id, "certificate");

export function storeCertificate(
  { cloud, certificates }: Project,
  fields: Pick<FakeCertificate, "name" | "type" | "labels" | "domain_names">,
): FakeCertificate {
  const status = { issuance: "pending", renewal: "unavailable", error: null } as const;
  const certificate = {
    ...fields,
    id: cloud.nextID(),
    created: timestamp(cloud.clock.now()),
    status: fields.type === "managed" ? status : null,
  };
  certificates.set(certificate.id, certificate);
  return certificate;
}

/** Asks the certificate authority, which takes `issuanceMs`. If the action fails, so does the issuance. */
export function startIssuance(project: Project, certificate: FakeCertificate, command: string): Action {
  const isRenewal = certificate.status?.issuance === "completed";
  const set = (stage: "pending" | "failed", error: Action["error"]) => {
    certificate.status = isRenewal
      ? { issuance: "completed", renewal: stage, error }
      : { issuance: stage, renewal: "unavailable", error };
  };
  set("pending", null);
  return project.actions.start({
    command,
    resource: { id: certificate.id, type: "certificate" },
    durationMs: project.cloud.options.issuanceMs,
    prepare: () => () => {
      certificate.status = { issuance: "completed", renewal: "scheduled", error: null };
    },
    onFailure: (error) => set("failed", error),
  });
}

export function domainsIn(pem: string): string[] {
  try {
    const names = new X509Certificate(pem).subjectAltName?.split(", ") ?? [];
    return names.filter((name) => name.startsWith("DNS:")).map((name) => name.slice("DNS:".length));
  } catch {
    throw invalidInput("certificate", "is not a certificate in PEM format");
  }
}

/** Refuses services that name a missing certificate, or more than the balancer's type holds. */
export function checkCertificates(
  project: Project,
  balancer: FakeLoadBalancer,
  services: readonly FakeService[],
): void {
  const ids = new Set(services.flatMap(({ http }) => http?.certificates ?? []));
  const missing = [...ids].find((id) => !project.certificates.has(id));
  if (missing) throw invalidInput("http.certificates", `certificate with ID '${missing}' not found`);
  if (ids.size > balancer.load_balancer_type.max_assigned_certificates) {
    throw limitExceeded("certificates_per_load_balancer");
  }
}

export function usersOf(project: Project, certificate: FakeCertificate) {
  return [...project.loadBalancers.values()]
    .filter(({ services }) => services.some(({ http }) => http?.certificates.includes(certificate.id)))
    .map(({ id }) => ({ id, type: "load_balancer" }));
}

export function showCertificate(project: Project, certificate: FakeCertificate) {
  const { id, created, status } = certificate;
  const isIssued = !status || status.issuance === "completed";
  const digest = createHash("sha256").update(String(id)).digest("hex");
  return {
    ...certificate,
    certificate: null,
    fingerprint: isIssued ? digest.replace(/..(?!$)/g, "$&:") : null,
    not_valid_before: isIssued ? created : null,
    not_valid_after: isIssued ? timestamp(Date.parse(created) + LIFETIME_MS) : null,
    used_by: usersOf(project, certificate),
  };
}
