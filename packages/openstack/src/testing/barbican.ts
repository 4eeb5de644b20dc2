import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { createSecureContext } from "node:tls";
import { createRouter, type Endpoints, Refusal } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Cloud, NO_CONTENT, ok, type Scope, type Secret, type Service } from "./cloud.ts";

type SecretKind = "secret" | "container";

const errorBody = (code: number, description: string) => ({ code, title: STATUS_CODES[code], description });
const barbicanError = (status: number, message: string) =>
  new Refusal({ status, body: errorBody(status, message) });

const referenceTo = (cloud: Cloud, key: string) => `${cloud.url}/key-manager/v1/${key}`;
const secretKeyOf = (reference: string) => reference.split("/").slice(-2).join("/");

/** Gives its reference. */
export function addSecret(
  { cloud, projectID }: Scope,
  kind: SecretKind,
  isUsable: boolean,
  name?: string | null,
): string {
  const id = randomUUID();
  cloud.secrets.set(`${kind}s/${id}`, { projectID, isUsable, name: name ?? id, created: cloud.timestamp() });
  return referenceTo(cloud, `${kind}s/${id}`);
}

/** What Octavia finds when it fetches a certificate. Without a Barbican, it takes any reference on trust. */
export function fetchCertificate(
  { cloud, projectID }: Scope,
  reference: string,
): "usable" | "unusable" | "gone" {
  const secret = cloud.secrets.get(secretKeyOf(reference));
  if (!secret && !cloud.options.services.includes("key-manager")) return "usable";
  if (secret?.projectID !== projectID) return "gone";
  return secret.isUsable ? "usable" : "unusable";
}

function isPKCS12(pfx: Buffer): boolean {
  try {
    createSecureContext({ pfx });
    return true;
  } catch {
    return false;
  }
}

/** Barbican admits that another project's secret exists. */
function findSecret({ cloud, projectID }: Scope, key: string): Secret {
  const secret = cloud.secrets.get(key);
  if (!secret) throw barbicanError(404, "Not Found. Sorry but your secret is in another castle.");
  if (secret.projectID !== projectID)
    throw barbicanError(403, "Attempt not allowed - please review your user/project privileges");
  return secret;
}

function show(call: Call, kind: SecretKind, id: string) {
  const key = `${kind}s/${id}`;
  const { name, created, projectID } = findSecret(call, key);
  const creator = call.cloud.identities.users.find(({ project }) => project.id === projectID);
  return {
    name,
    status: "ACTIVE",
    created,
    updated: created,
    creator_id: creator?.id,
    [`${kind}_ref`]: referenceTo(call.cloud, key),
  };
}

const SECRET_FIELDS = {
  secret_type: "opaque",
  content_types: { default: "application/octet-stream" },
  algorithm: null,
  bit_length: null,
  mode: null,
  expiration: null,
};

const newSecret = z.object({ name: z.string().nullish(), payload: z.string().min(1) });

const endpoints: Endpoints<Call> = {
  // Barbican stores anything. Only Octavia looks inside, when a listener names it.
  "POST /secrets"(call) {
    const { data } = newSecret.safeParse(call.body);
    if (!data) throw barbicanError(400, "The fake takes only a secret that comes with its payload.");
    const isUsable = isPKCS12(Buffer.from(data.payload, "base64"));
    return { status: 201, body: { secret_ref: addSecret(call, "secret", isUsable, data.name) } };
  },
  "GET /secrets/:id": (call, id) => ok({ ...show(call, "secret", id), ...SECRET_FIELDS }),
  "GET /containers/:id": (call, id) => ok(show(call, "container", id)),
  "DELETE /secrets/:id"(call, id) {
    findSecret(call, `secrets/${id}`);
    call.cloud.secrets.delete(`secrets/${id}`);
    return NO_CONTENT;
  },
};

export const barbican: Service = {
  name: "barbican",
  versions: ["v1"],
  errorBody,
  discover(cloud, path) {
    const version = {
      id: "v1",
      status: "stable",
      links: [{ rel: "self", type: "text/html", href: referenceTo(cloud, "") }],
      "media-types": [{ base: "application/json", type: "application/vnd.openstack.key-manager-v1+json" }],
    };
    return path === "" ? { status: 300, body: { versions: { values: [version] } } } : undefined;
  },
  endpoints,
  answer: createRouter(endpoints),
};
