import { CloudError, isCloudError } from "@mooring/core";
import {
  ApiClient,
  type ApiFault,
  abortable,
  type Connection,
  type Credentials,
  invalidConfig,
  type ReloadingCredentials,
  SharedRead,
  within,
} from "@mooring/core/driver";
import { z } from "zod";
import { usesApplicationCredential } from "../config/check.ts";
import type { OpenStackAuth } from "../config/types.ts";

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

interface Token {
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

async function signIn(connection: Connection, auth: OpenStackAuth, signal: Signal): Promise<Token> {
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

export type FaultReader = (body: unknown, status: number) => ApiFault | undefined;

const keystoneErrorBody = z.object({ error: z.object({ title: z.string(), message: z.string() }) });

const keystoneFault: FaultReader = (body, status) => {
  const error = keystoneErrorBody.safeParse(body).data?.error;
  if (!error) return undefined;
  const fault = { cloudCode: error.title, message: error.message };
  // An unknown application credential or trust is a 404.
  if (status !== 401 && status !== 404) return fault;
  const hint =
    "Check the user, the password or secret, their domains, and that the user has a role in the project.";
  return { ...fault, code: "unauthorized", hint };
};

/** Every service answers a bad token in Keystone's words. */
export const orBadToken =
  (read: FaultReader): FaultReader =>
  (body, status) =>
    status === 401 ? keystoneFault(body, status) : read(body, status);

/** While Keystone is down and the token still holds, renewal is tried this often. */
const RETRY_RENEWAL_MS = 30_000;
/** While the token still holds, a request waits no longer than this for its renewal. */
const RENEWAL_WAIT_MS = 5_000;

/** Keeps one valid token. Callers that need a new one at the same time share one sign-in. */
export class Tokens {
  readonly #connection: Connection;
  readonly #logins: ReloadingCredentials<OpenStackAuth>;
  readonly #renewal: SharedRead<Token>;
  #held: { token: Token; auth: OpenStackAuth } | undefined;
  #projectID: string | undefined;
  #workingURL: string | undefined;

  constructor(connection: Connection, logins: ReloadingCredentials<OpenStackAuth>) {
    this.#connection = connection;
    this.#logins = logins;
    this.#renewal = new SharedRead((signal) => this.#renew(signal), connection.clock);
  }

  async current(signal: Signal): Promise<Token> {
    const usable = await this.#usable();
    if (usable) return usable;
    if (!this.#unexpired()) return this.#renewal.get(0, signal);
    const renewal = this.#renewal.get(0);
    const renewed = await within(this.#connection.clock, RENEWAL_WAIT_MS, renewal, signal);
    return renewed ?? this.#keepFor(await this.#logins.current()) ?? abortable(renewal, signal);
  }

  async credentials(signal: Signal): Promise<Credentials> {
    const { value } = await this.current(signal);
    const discard = () => {
      if (this.#held?.token.value === value) this.#held = undefined;
      return true;
    };
    return { headers: { "x-auth-token": value }, secrets: [value], discard };
  }

  async #usable(): Promise<Token | undefined> {
    const auth = await this.#logins.current();
    const held = this.#held;
    return held?.auth === auth && this.#connection.clock.now() < held.token.renewAt ? held.token : undefined;
  }

  async #renew(signal: Signal): Promise<Token> {
    // Whoever queued behind another renewal finds its token here.
    const fresh = await this.#usable();
    if (fresh) return fresh;
    const auth = await this.#logins.current();
    try {
      return await this.#signIn(auth, signal);
    } catch (error) {
      if (!isCloudError(error) || error.code === "closed") throw error;
      // An outage says nothing about new credentials, unless they also point at another Keystone.
      const isTheirFault = !error.retryable || auth.url !== this.#workingURL;
      if (isTheirFault && this.#logins.refused(auth))
        return (await this.#usable()) ?? this.#signIn(await this.#logins.current(), signal);
      const kept = this.#keepFor(auth);
      if (!kept) throw error;
      return kept;
    }
  }

  #unexpired(): Token | undefined {
    const token = this.#held?.token;
    return token && this.#connection.clock.now() < token.expiresAt ? token : undefined;
  }

  /** Goes on with the token that we have, if it still holds, and puts its renewal off. */
  #keepFor(auth: OpenStackAuth): Token | undefined {
    const token = this.#unexpired();
    if (!token) return undefined;
    const renewAt = Math.min(this.#connection.clock.now() + RETRY_RENEWAL_MS, token.expiresAt);
    this.#held = { auth, token: { ...token, renewAt } };
    return token;
  }

  async #signIn(auth: OpenStackAuth, signal: Signal): Promise<Token> {
    const token = await signIn(this.#connection, auth, signal);
    this.#projectID ??= token.projectID;
    // In another project every server would look deleted.
    if (token.projectID !== this.#projectID) {
      throw new CloudError("The new credentials are for another project.", {
        code: "invalid-config",
        hint: "Correct them, or connect again to change projects.",
      });
    }
    this.#held = { token, auth };
    this.#workingURL = auth.url;
    return token;
  }
}
