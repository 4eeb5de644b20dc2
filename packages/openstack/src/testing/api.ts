import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { type FakeReply, type FakeRequest, Refusal } from "@mooring/core/testing";
import type { Cloud } from "./cloud.ts";
import { keystoneErrorBody } from "./keystone/errors.ts";
import { answerKeystone } from "./keystone/service.ts";
import { authenticate } from "./keystone/tokens.ts";
import { WRONG_PATH } from "./service.ts";
import { SERVICES } from "./services.ts";

/** What every request passes through: pending work, the choice of service, the token and the request ID. */
export function answer(cloud: Cloud, request: FakeRequest): FakeReply {
  cloud.pending.settle();
  const reply = orRefusal(() => dispatch(cloud, request));
  return { ...reply, headers: { ...reply.headers, "x-openstack-request-id": `req-${randomUUID()}` } };
}

export function stagedErrorBody(cloud: Cloud, status: number, { path }: FakeRequest): unknown {
  const message = STATUS_CODES[status] ?? "Error";
  const service = serviceAt(cloud, splitFirst(path)[0]);
  return service && status !== 401 ? service.errorBody(status, message) : keystoneErrorBody(status, message);
}

function dispatch(cloud: Cloud, request: FakeRequest): FakeReply {
  const [type, versionedPath] = splitFirst(request.path.replace(/\/$/, ""));
  if (type === "identity") return answerKeystone(cloud, { ...request, path: versionedPath });
  // Some clients take Keystone to have its host to itself.
  if (type === "v3") return answerKeystone(cloud, request);
  const service = serviceAt(cloud, type);
  if (!service) return WRONG_PATH;
  const document = request.method === "GET" && service.discover(cloud, versionedPath);
  if (document) return document;
  const [version, path] = splitFirst(versionedPath);
  if (!service.versions.includes(version)) return WRONG_PATH;
  const projectID = authenticate(cloud, request).project?.id ?? "";
  return service.answer({ ...request, path, cloud, projectID, url: cloud.url + request.path });
}

function serviceAt(cloud: Cloud, segment: string) {
  const type = cloud.options.services.find((offered) => offered === segment);
  return type && SERVICES[type];
}

function splitFirst(path: string): [segment: string, rest: string] {
  const segment = path.split("/")[1] ?? "";
  return [segment, path.slice(segment.length + 1)];
}

function orRefusal(attempt: () => FakeReply): FakeReply {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    throw error;
  }
}
