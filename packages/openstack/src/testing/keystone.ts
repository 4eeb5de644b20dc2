import { randomBytes } from "node:crypto";
import { STATUS_CODES } from "node:http";
import {
  createRouter,
  type Endpoints,
  type FakeReply,
  type FakeRequest,
  Refusal,
} from "@mooring/core/testing";
import { z } from "zod";
import { type Cloud, DOMAIN, hexID, NO_CONTENT, ok, type Token, type User, WRONG_PATH } from "./cloud.ts";
import { SERVICES } from "./services.ts";
import type { FakeServiceType } from "./types.ts";

export const keystoneErrorBody = (code: number, message: string) => ({
  error: { code, message, title: STATUS_CODES[code] },
});

const keystoneError = (status: number, message: string) =>
  new Refusal({ status, body: keystoneErrorBody(status, message) });

const unauthorized = (cloud: Cloud, message = "The request you have made requires authentication.") =>
  new Refusal({
    status: 401,
    headers: { "www-authenticate": `Keystone uri="${cloud.url}/identity/v3"` },
    body: keystoneErrorBody(401, message),
  });

function liveToken(cloud: Cloud, value: unknown): Token | undefined {
  const token = cloud.identities.tokens.get(String(value));
  return token && token.expiresAt > cloud.clock.now() ? token : undefined;
}

export function authenticate(cloud: Cloud, { headers }: FakeRequest): Token {
  const token = liveToken(cloud, headers["x-auth-token"]);
  if (!token) throw unauthorized(cloud);
  return token;
}

const named = z.object({ id: z.string().optional(), name: z.string().optional() });
const inDomain = named.extend({ domain: named.optional() });

const loginBody = z.object({
  auth: z.object({
    identity: z.object({
      methods: z.array(z.string()),
      password: z.object({ user: inDomain.extend({ password: z.string().optional() }) }).optional(),
      token: z.object({ id: z.string() }).optional(),
      application_credential: named.extend({ secret: z.string(), user: inDomain.optional() }).optional(),
    }),
    scope: z
      .union([
        z.literal("unscoped").transform(() => undefined),
        z.object({ project: inDomain.optional(), "OS-TRUST:trust": z.object({ id: z.string() }).optional() }),
      ])
      .optional(),
  }),
});

type Auth = z.output<typeof loginBody>["auth"];
type Reference = z.output<typeof inDomain>;
type Grant = Pick<Token, "user" | "project" | "extras"> & { readonly expiresAt?: number };

const missing = (attribute: string, target: string) =>
  keystoneError(
    400,
    `Expecting to find ${attribute} in ${target}. The server could not comply with the request since it is either malformed or otherwise incorrect. The client is assumed to be in error.`,
  );

function logIn(cloud: Cloud, body: unknown): Token {
  const { data, error } = loginBody.safeParse(body);
  if (error) throw keystoneError(400, `Invalid input for field ${error.issues[0]?.path.join("/")}.`);
  const issuedAt = cloud.clock.now();
  const expiresAt = issuedAt + cloud.options.tokenLifetimeMs;
  return { methods: data.auth.identity.methods, issuedAt, expiresAt, ...grant(cloud, data.auth) };
}

function grant(cloud: Cloud, { identity, scope }: Auth): Grant {
  const { methods, password, token, application_credential: credential } = identity;
  const [method = "methods"] = methods;
  if (method === "application_credential" && credential) return grantCredential(cloud, credential, scope);
  if (method === "password" && password) {
    const user = cloud.identities.users.find((known) => refersTo(password.user, known, "user"));
    if (!user || user.password !== password.user.password) throw unauthorized(cloud);
    return withScope(cloud, user, scope);
  }
  if (method === "token" && token) {
    const parent = liveToken(cloud, token.id);
    if (!parent) throw keystoneError(404, "Could not recognize Fernet token");
    return { ...withScope(cloud, parent.user, scope), expiresAt: parent.expiresAt };
  }
  throw missing(method, "identity");
}

function grantCredential(
  cloud: Cloud,
  given: NonNullable<Auth["identity"]["application_credential"]>,
  scope: Auth["scope"],
): Grant {
  const { id, name, secret, user } = cloud.identities.credential;
  if (given.id && given.id !== id)
    throw keystoneError(404, `Could not find Application Credential: ${given.id}.`);
  if (!given.id) {
    if (!given.user) throw missing("user", "application credential");
    if (given.name !== name || !refersTo(given.user, user, "user")) throw unauthorized(cloud);
  }
  if (scope)
    throw unauthorized(
      cloud,
      "Error authenticating with application credential: Application credentials cannot request a scope.",
    );
  if (given.secret !== secret) throw unauthorized(cloud);
  return { user, project: user.project, extras: { application_credential: { id, name, restricted: true } } };
}

function withScope(cloud: Cloud, user: User, scope: Auth["scope"]): Grant {
  if (!scope) return { user, project: undefined };
  const trustID = scope["OS-TRUST:trust"]?.id;
  if (trustID !== undefined) return withTrust(cloud, user, trustID);
  if (!scope.project || !refersTo(scope.project, user.project, "project")) throw unauthorized(cloud);
  return { user, project: user.project };
}

function withTrust(cloud: Cloud, user: User, trustID: string): Grant {
  const { id, trustor, trustee } = cloud.identities.trust;
  if (trustID !== id) throw unauthorized(cloud);
  if (user !== trustee) throw keystoneError(403, "You are not authorized to perform the requested action.");
  const trust = { id, impersonation: false, trustee_user: { id: user.id }, trustor_user: { id: trustor.id } };
  return { user, project: trustor.project, extras: { "OS-TRUST:trust": trust } };
}

function refersTo(reference: Reference, known: { id: string; name: string }, what: string): boolean {
  if (reference.id) return reference.id === known.id;
  if (!reference.name) throw missing("id or name", what);
  if (!reference.domain) throw missing("domain", what);
  const { id, name } = reference.domain;
  const inOurDomain = id ? id === DOMAIN.id : name?.toLowerCase() === DOMAIN.name.toLowerCase();
  return inOurDomain && reference.name.toLowerCase() === known.name;
}

const ROLES = ["member", "load-balancer_member", "reader"];

function catalogURL(cloud: Cloud, type: FakeServiceType, projectID: string): string {
  const { catalogVersions } = cloud.options;
  const root = `${cloud.url}/${type}`;
  if (!(catalogVersions ?? type === "compute")) return root;
  const versioned = `${root}/${SERVICES[type].versions[0]}`;
  return catalogVersions === "project" && type === "compute" ? `${versioned}/${projectID}` : versioned;
}

function showCatalog(cloud: Cloud, projectID: string) {
  const { region, services } = cloud.options;
  const entry = (type: string, name: string, url: string) => ({
    id: hexID(),
    type,
    name,
    endpoints: ["public", "internal"].map((side) => ({
      id: hexID(),
      interface: side,
      region,
      region_id: region,
      url,
    })),
  });
  return [
    entry("identity", "keystone", `${cloud.url}/identity/v3`),
    ...services.map((type) => entry(type, SERVICES[type].name, catalogURL(cloud, type, projectID))),
  ];
}

function showToken(cloud: Cloud, { user, project, methods, issuedAt, expiresAt, extras }: Token) {
  return {
    methods,
    user: { domain: DOMAIN, id: user.id, name: user.name, password_expires_at: null },
    audit_ids: [hexID().slice(0, 22)],
    issued_at: `${cloud.timestamp(issuedAt)}.000000Z`,
    expires_at: `${cloud.timestamp(expiresAt)}.000000Z`,
    ...(project && {
      project: { domain: DOMAIN, ...project },
      is_domain: false,
      roles: ROLES.map((name) => ({ id: hexID(), name })),
      catalog: showCatalog(cloud, project.id),
    }),
    ...extras,
  };
}

const showVersion = (cloud: Cloud) => ({
  id: "v3.14",
  status: "stable",
  updated: "2020-04-07T00:00:00Z",
  links: [{ rel: "self", href: `${cloud.url}/identity/v3/` }],
  "media-types": [{ base: "application/json", type: "application/vnd.openstack.identity-v3+json" }],
});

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

export const keystoneEndpoints: Endpoints<KeystoneCall> = {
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
};

const route = createRouter(keystoneEndpoints);

export function answerKeystone(cloud: Cloud, request: FakeRequest): FakeReply {
  if (request.path === "") {
    const headers = { location: `${cloud.url}/identity/v3/` };
    return { status: 300, headers, body: { versions: { values: [showVersion(cloud)] } } };
  }
  return request.path.startsWith("/v3") ? route({ ...request, cloud }) : WRONG_PATH;
}
