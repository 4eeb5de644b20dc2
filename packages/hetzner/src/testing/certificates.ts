import { createHash, X509Certificate } from "node:crypto";
import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { type Action, timestamp } from "./actions.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { ApiError, invalidInput, limitExceeded, mustFind, refuseIfNameTaken } from "./errors.ts";
import type { FakeCertificate, FakeLoadBalancer, FakeService } from "./records.ts";
import { labelsField, listReply, nameField, ok, parseBody, updateBody } from "./requests.ts";

const common = { name: nameField, labels: labelsField.default({}) };

const createBody = z.union([
  z.object({ ...common, type: z.literal("managed"), domain_names: z.array(z.string()).min(1) }),
  z.object({
    ...common,
    type: z.literal("uploaded").default("uploaded"),
    certificate: z.string(),
    private_key: z.string(),
  }),
]);

export const certificateEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/certificates": ({ project, query }) => {
    const types = query.getAll("type");
    const all = [...project.certificates.values()];
    const matches = all.filter(({ type }) => types.length === 0 || types.includes(type));
    return listReply("certificates", query, matches, (each) => showCertificate(project, each));
  },
  "GET /v1/certificates/:id": ({ project }, id) => certificateReply(project, findCertificate(project, id)),
  "POST /v1/certificates": createCertificate,
  "PUT /v1/certificates/:id": updateCertificate,
  "DELETE /v1/certificates/:id": deleteCertificate,
  "POST /v1/certificates/:id/actions/retry": retryIssuance,
};

function createCertificate({ project, body }: ProjectRequest): FakeReply {
  const desired = parseBody(createBody, body);
  const { name, type, labels } = desired;
  refuseIfNameTaken(project.certificates, name);
  const domain_names = desired.type === "managed" ? desired.domain_names : domainsIn(desired.certificate);
  const certificate = storeCertificate(project, { name, type, labels, domain_names });
  const action = type === "managed" ? startIssuance(project, certificate, "create_certificate") : null;
  return { status: 201, body: { certificate: showCertificate(project, certificate), action } };
}

function updateCertificate({ project, body }: ProjectRequest, id: string): FakeReply {
  const certificate = findCertificate(project, id);
  const { name = certificate.name, labels = certificate.labels } = parseBody(updateBody, body);
  if (name !== certificate.name) refuseIfNameTaken(project.certificates, name);
  Object.assign(certificate, { name, labels });
  return certificateReply(project, certificate);
}

function deleteCertificate({ project }: ProjectRequest, id: string): FakeReply {
  const certificate = findCertificate(project, id);
  if (usersOf(project, certificate).length > 0)
    throw new ApiError("service_error", "certificate still in use");
  project.certificates.delete(certificate.id);
  return { status: 204 };
}

function retryIssuance({ project }: ProjectRequest, id: string): FakeReply {
  const certificate = findCertificate(project, id);
  if (certificate.status?.issuance !== "failed" && certificate.status?.renewal !== "failed") {
    throw new ApiError("service_error", "only a failed issuance or renewal can be retried");
  }
  return { status: 201, body: { action: startIssuance(project, certificate, "issue_certificate") } };
}

const certificateReply = (project: Project, certificate: FakeCertificate) =>
  ok({ certificate: showCertificate(project, certificate) });

const LIFETIME_MS = 90 * 86_400_000;

const findCertificate = (project: Project, id: number | string) =>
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
function startIssuance(project: Project, certificate: FakeCertificate, command: string): Action {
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

function showCertificate(project: Project, certificate: FakeCertificate) {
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
