import { randomBytes } from "node:crypto";
import { createRouter, type FakeReply, type FakeRequest } from "@mooring/core/testing";
import type { Cloud } from "../cloud.ts";
import { NO_CONTENT, ok, WRONG_PATH } from "../service.ts";
import { keystoneError } from "./errors.ts";
import { logIn } from "./login.ts";
import { showToken, showVersion } from "./show.ts";
import { authenticate, liveToken } from "./tokens.ts";

type KeystoneCall = FakeRequest & { readonly cloud: Cloud };

/** The token that a request asks about, as opposed to the one it is made with. */
function subjectOf(call: KeystoneCall) {
  const caller = authenticate(call.cloud, call);
  const value = String(call.headers["x-subject-token"]);
  const token = liveToken(call.cloud, value);
  if (!token) throw keystoneError(404, "Could not recognize Fernet token");
  if (token.user !== caller.user)
    throw keystoneError(403, "You are not authorized to perform the requested action.");
  return { value, token };
}

const route = createRouter<KeystoneCall>({
  "GET /v3": ({ cloud }) => ok({ version: showVersion(cloud) }),
  "POST /v3/auth/tokens"({ cloud, body }) {
    const token = logIn(cloud, body);
    const value = `gAAAAA${randomBytes(32).toString("base64url")}`;
    cloud.identities.tokens.set(value, token);
    return { status: 201, headers: { "x-subject-token": value }, body: { token: showToken(cloud, token) } };
  },
  "GET /v3/auth/tokens"(call) {
    const { value, token } = subjectOf(call);
    return { ...ok({ token: showToken(call.cloud, token) }), headers: { "x-subject-token": value } };
  },
  "DELETE /v3/auth/tokens"(call) {
    call.cloud.identities.tokens.delete(subjectOf(call).value);
    return NO_CONTENT;
  },
});

export function answerKeystone(cloud: Cloud, request: FakeRequest): FakeReply {
  if (request.path === "") {
    const headers = { location: `${cloud.url}/identity/v3/` };
    return { status: 300, headers, body: { versions: { values: [showVersion(cloud)] } } };
  }
  return request.path.startsWith("/v3") ? route({ ...request, cloud }) : WRONG_PATH;
}
