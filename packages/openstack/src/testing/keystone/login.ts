import { z } from "zod";
import type { Cloud } from "../cloud.ts";
import { keystoneError, unauthorized } from "./errors.ts";
import { DOMAIN, type Token, type User } from "./identities.ts";
import { liveToken } from "./tokens.ts";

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

export function logIn(cloud: Cloud, body: unknown): Token {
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
