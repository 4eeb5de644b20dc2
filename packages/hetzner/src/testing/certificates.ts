import { createHash, X509Certificate } from "node:crypto";
import { z } from "zod";
import { timestamp } from "./actions.ts";
import type { Project } from "./cloud.ts";
import { ApiError, invalidInput, limitExceeded, refuseIfNameTaken } from "./errors.ts";
import { type Kind, newRecord, noBody, nothing, store } from "./kit.ts";
import type { FakeAction, FakeCertificate, FakeLoadBalancer, FakeService } from "./records.ts";
import { namedBody, parseBody, renaming } from "./requests.ts";

const createBody = z.discriminatedUnion("type", [
  namedBody.extend({ type: z.literal("managed"), domain_names: z.array(z.string()).min(1) }),
  namedBody.extend({
    type: z.literal("uploaded").optional(),
    certificate: z.string(),
    private_key: z.string(),
  }),
]);

export const certificates: Kind<FakeCertificate> = {
  type: "certificate",
  records: (project) => project.certificates,
  show: showCertificate,
  filters: ["type"],
  create(body, project) {
    const desired = parseBody(createBody, body);
    const { name, labels } = desired;
    refuseIfNameTaken(project.certificates, name);
    if (desired.type === "managed") {
      const record = storeCertificate(project, desired);
      return { record, action: startIssuance(project, record, "create_certificate") };
    }
    const fields = { name, labels, type: "uploaded", domain_names: domainsIn(desired.certificate) } as const;
    return { record: storeCertificate(project, fields, desired.certificate), action: null };
  },
  update: renaming,
  lockedFor: [],
  remove(certificate, project) {
    if (usersOf(project, certificate).length > 0)
      throw new ApiError("service_error", "certificate still in use");
    return nothing;
  },
  actions: {
    retry({ project, find }, body) {
      parseBody(noBody, body);
      const { status } = find();
      if (status?.issuance !== "failed" && status?.renewal !== "failed") {
        throw new ApiError("unsupported_error", "only a failed issuance or renewal can be retried");
      }
      return { action: startIssuance(project, find(), "issue_certificate") };
    },
  },
};

const LIFETIME_MS = 90 * 86_400_000;

export function storeCertificate(
  project: Project,
  fields: Pick<FakeCertificate, "name" | "type" | "labels" | "domain_names">,
  certificate: string | null = null,
): FakeCertificate {
  const pending = { issuance: "pending", renewal: "unavailable", error: null } as const;
  const status = fields.type === "managed" ? pending : null;
  return store(project.certificates, { ...newRecord(project, fields), ...fields, certificate, status });
}

/** Asks the certificate authority, which takes `issuanceMs`. If the action fails, so does the issuance. */
function startIssuance(project: Project, certificate: FakeCertificate, command: string): FakeAction {
  const isRenewal = certificate.status?.issuance === "completed";
  const set = (stage: "pending" | "failed", error: FakeAction["error"]) => {
    certificate.status = isRenewal
      ? { issuance: "completed", renewal: stage, error }
      : { issuance: stage, renewal: "unavailable", error };
  };
  set("pending", null);
  return project.runner.start({
    command,
    resource: { id: certificate.id, type: "certificate" },
    durationMs: project.cloud.options.issuanceMs,
    prepare: () => () => {
      certificate.status = { issuance: "completed", renewal: "scheduled", error: null };
    },
    onFailure: (error) => set("failed", error),
  });
}

function domainsIn(pem: string): string[] {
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

function usersOf(project: Project, certificate: FakeCertificate) {
  return [...project.loadBalancers.values()]
    .filter(({ services }) => services.some(({ http }) => http?.certificates.includes(certificate.id)))
    .map(({ id }) => ({ id, type: "load_balancer" }));
}

function showCertificate(certificate: FakeCertificate, project: Project) {
  return { ...certificate, ...validityOf(certificate), used_by: usersOf(project, certificate) };
}

function validityOf({ id, created, status, certificate }: FakeCertificate) {
  const validity = (fingerprint: string, from: number, to: number) => ({
    fingerprint,
    not_valid_before: timestamp(from),
    not_valid_after: timestamp(to),
  });
  if (certificate) {
    const { fingerprint256, validFrom, validTo } = new X509Certificate(certificate);
    return validity(fingerprint256.toLowerCase(), Date.parse(validFrom), Date.parse(validTo));
  }
  if (status && status.issuance !== "completed")
    return { fingerprint: null, not_valid_before: null, not_valid_after: null };
  const digest = createHash("sha256").update(String(id)).digest("hex");
  return validity(digest.replace(/..(?!$)/g, "$&:"), Date.parse(created), Date.parse(created) + LIFETIME_MS);
}
