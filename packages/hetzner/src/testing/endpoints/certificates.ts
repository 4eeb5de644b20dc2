import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import {
  domainsIn,
  findCertificate,
  showCertificate,
  startIssuance,
  storeCertificate,
  usersOf,
} from "../certificates.ts";
import { ApiError, refuseIfNameTaken } from "../errors.ts";
import { labelsField } from "../labels.ts";
import { listReply } from "../listing.ts";
import type { ProjectRequest } from "../project.ts";
import { nameField, parseBody, updateBody } from "../validation.ts";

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
  "GET /v1/certificates/:id": ({ project }, id) => ({
    status: 200,
    body: { certificate: showCertificate(project, findCertificate(project, id)) },
  }),
  "POST /v1/certificates": createCertificate,
  "PUT /v1/certificates/:id": updateCertificate,
  "DELETE /v1/certificates/:id": deleteCertificate,
  "POST /v1/certificates/:id/actions/retry": retryIssuance,
};

function createCertificate({ project, body }: ProjectRequest): FakeReply {
  const wanted = parseBody(createBody, body);
  const { name, type, labels } = wanted;
  refuseIfNameTaken(project.certificates, name);
  const domain_names = wanted.type === "managed" ? wanted.domain_names : domainsIn(wanted.certificate);
  const certificate = storeCertificate(project, { name, type, labels, domain_names });
  const action = type === "managed" ? startIssuance(project, certificate, "create_certificate") : null;
  return { status: 201, body: { certificate: showCertificate(project, certificate), action } };
}

function updateCertificate({ project, body }: ProjectRequest, id: string): FakeReply {
  const certificate = findCertificate(project, id);
  const { name = certificate.name, labels = certificate.labels } = parseBody(updateBody, body);
  if (name !== certificate.name) refuseIfNameTaken(project.certificates, name);
  Object.assign(certificate, { name, labels });
  return { status: 200, body: { certificate: showCertificate(project, certificate) } };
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
