import { STATUS_CODES } from "node:http";
import { createRouter } from "@mooring/core/testing";
import type { Call, Cloud } from "./cloud.ts";
import { ok, type Service } from "./service.ts";

const errorBody = (code: number, description: string) => ({ code, title: STATUS_CODES[code], description });

export const secretReference = (cloud: Cloud, key: string) => `${cloud.url}/key-manager/v1/${key}`;

const show =
  (kind: "secret" | "container") =>
  ({ cloud, projectID }: Call, id: string) => {
    const key = `${kind}s/${id}`;
    const owner = cloud.secrets.get(key);
    if (!owner) return { status: 404, body: errorBody(404, `The ${kind} was not found.`) };
    if (owner !== projectID) return { status: 403, body: errorBody(403, "Retrieval attempt not allowed.") };
    return ok({ name: id, status: "ACTIVE", [`${kind}_ref`]: secretReference(cloud, key) });
  };

export const barbican: Service = {
  name: "barbican",
  versions: ["v1"],
  errorBody,
  discover(cloud, path) {
    const links = [{ rel: "self", href: secretReference(cloud, "") }];
    const body = { versions: { values: [{ id: "v1", status: "stable", links }] } };
    return path === "" ? { status: 300, body } : undefined;
  },
  answer: createRouter<Call>({
    "GET /secrets/:id": show("secret"),
    "GET /containers/:id": show("container"),
  }),
};
