import { ApiClient, type Connection, invalidConfig } from "@mooring/core/driver";
import { z } from "zod";
import { usesApplicationCredential } from "../config/check.ts";
import type { OpenStackAuth } from "../config/types.ts";
import { keystoneFault } from "./faults.ts";

export type Signal = AbortSignal | undefined;

export const REQUEST_ID_HEADER = "x-openstack-request-id";

const endpointSchema = z.object({
  interface: z.string(),
  url: z.string(),
  region: z.string().nullish(),
  region_id: z.string().nullish(),
});

export const tokenReply = z.object({
  token: z.object({
    issued_at: z.string().nullish(),
    expires_at: z.string().nullish(),
    project: z.object({ id: z.string() }).nullish(),
    roles: z.array(z.object({ name: z.string() })).nullish(),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(endpointSchema) })).nullish(),
  }),
});

export type WireCatalog = NonNullable<z.output<typeof tokenReply>["token"]["catalog"]>;

export interface Token {
  readonly value: string;
  readonly projectID: string;
  /** An admin's lists hold every project's resources unless they are filtered. */
  readonly isAdmin: boolean;
  readonly catalog: WireCatalog;
  /** On our clock. */
  readonly renewAt: number;
  readonly expiresAt: number;
}

const RENEW_BEFORE_MS = 300_000;
const ASSUMED_LIFETIME_MS = 3_600_000;

export async function signIn(connection: Connection, auth: OpenStackAuth, signal: Signal): Promise<Token> {
  const scope = scopeOf(auth);
  // A token that is not being given another scope is used as it is, and only looked up.
  const given = scope ? undefined : auth.token;
  const secrets = [auth.password, auth.token, auth.applicationCredentialSecret].flatMap(
    (secret) => secret ?? [],
  );
  const headers: Record<string, string> = given ? { "x-auth-token": given, "x-subject-token": given } : {};
  const client = new ApiClient(connection, {
    service: "Keystone",
    baseURL: `${auth.url.replace(/\/v(3(\.\d+)?|2\.0)(\/auth\/tokens)?$/, "")}/v3`,
    requestIDHeader: REQUEST_ID_HEADER,
    credentials: async () => ({ headers, secrets }),
    readFault: keystoneFault,
  });
  const login = given
    ? {}
    : ({ method: "POST", body: { auth: { identity: identityOf(auth), scope } } } as const);
  const sentAt = connection.clock.now();
  const { data, reply } = await client.requestWithReply({
    operation: "sign in",
    path: "/auth/tokens",
    ...login,
    schema: tokenReply,
    repeatable: true,
    signal,
  });

  const { project, catalog, roles, issued_at, expires_at } = data.token;
  const value = given ?? reply.header("x-subject-token");
  if (!value)
    throw invalidConfig(
      "Keystone's answer has no X-Subject-Token header.",
      "Check that no proxy in front of Keystone drops it.",
    );
  if (!project || !catalog) {
    throw invalidConfig(
      "The credentials sign in, but to no project.",
      "Name one with tenant-id or tenant-name (OS_PROJECT_ID, OS_PROJECT_NAME).",
    );
  }
  // Measured between Keystone's own two times, so that a wrong clock here does no harm.
  const lifetimeMs = Date.parse(expires_at ?? "") - Date.parse(issued_at ?? "") || ASSUMED_LIFETIME_MS;
  const expiresAt = sentAt + lifetimeMs;
  const isAdmin = roles?.some(({ name }) => name.toLowerCase() === "admin") === true;
  return {
    value,
    projectID: project.id,
    isAdmin,
    catalog,
    expiresAt,
    renewAt: expiresAt - Math.min(RENEW_BEFORE_MS, lifetimeMs / 4),
  };
}

function identityOf(auth: OpenStackAuth): object {
  if (auth.token) return { methods: ["token"], token: { id: auth.token } };
  const user = auth.userID ? { id: auth.userID } : { name: auth.username, domain: domainOf(auth, "user") };
  if (!usesApplicationCredential(auth))
    return { methods: ["password"], password: { user: { ...user, password: auth.password } } };
  const named = auth.applicationCredentialID
    ? { id: auth.applicationCredentialID }
    : { name: auth.applicationCredentialName, user };
  return {
    methods: ["application_credential"],
    application_credential: { ...named, secret: auth.applicationCredentialSecret },
  };
}

function scopeOf(auth: OpenStackAuth): object | undefined {
  // An application credential has its project built in, and Keystone refuses it with a scope.
  if (!auth.token && usesApplicationCredential(auth)) return undefined;
  if (auth.trustID) return { "OS-TRUST:trust": { id: auth.trustID } };
  if (auth.projectID) return { project: { id: auth.projectID } };
  return auth.projectName
    ? { project: { name: auth.projectName, domain: domainOf(auth, "project") } }
    : undefined;
}

/** Its own domain, else the common one, else the other's, else Keystone's default. */
function domainOf(auth: OpenStackAuth, of: "user" | "project"): object {
  const user = [auth.userDomainID, auth.userDomainName];
  const project = [auth.projectDomainID, auth.projectDomainName];
  const common = [auth.domainID, auth.domainName];
  const [id, name] = (of === "user" ? [user, common, project] : [project, common, user]).find((pair) =>
    pair.some(Boolean),
  ) ?? ["default"];
  return id ? { id } : { name };
}
