import { STATUS_CODES } from "node:http";
import { createRouter } from "@mooring/core/testing";
import { type Call, type Cloud, ok, type Scope, type Service } from "./cloud.ts";

const barbicanErrorBody = (code: number, description: string) => ({
  code,
  title: STATUS_CODES[code],
  description,
});

export const secretReference = (cloud: Cloud, key: string) => `${cloud.url}/key-manager/v1/${key}`;

export const secretKeyOf = (reference: string) => reference.split("/").slice(-2).join("/");

export const isCertificateGone = ({ cloud, projectID }: Scope, reference: string) =>
  cloud.options.services.includes("key-manager") && cloud.secrets.get(secretKeyOf(reference)) !== projectID;

function showSecret({ cloud, projectID }: Call, kind: "secret" | "container", id: string) {
  const key = `${kind}s/${id}`;
  const owner = cloud.secrets.get(key);
  if (!owner) return { status: 404, body: barbicanErrorBody(404, `The ${kind} was not found.`) };
  if (owner !== projectID)
    return { status: 403, body: barbicanErrorBody(403, "Retrieval attempt not allowed.") };
  return ok({ name: id, status: "ACTIVE", [`${kind}_ref`]: secretReference(cloud, key) });
}

export const barbican: Service = {
  name: "barbican",
  versions: ["v1"],
  errorBody: barbicanErrorBody,
  discover(cloud, path) {
    const links = [{ rel: "self", href: secretReference(cloud, "") }];
    const body = { versions: { values: [{ id: "v1", status: "stable", links }] } };
    return path === "" ? { status: 300, body } : undefined;
  },
  answer: createRouter<Call>({
    "GET /secrets/:id": (call, id) => showSecret(call, "secret", id),
    "GET /containers/:id": (call, id) => showSecret(call, "container", id),
  }),
};
