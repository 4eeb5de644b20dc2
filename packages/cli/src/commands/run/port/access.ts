import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import type { AccessReviews, UserInfo } from "@mooring/controllers";
import { type Clock, CloudError, isCloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { withSignals } from "@mooring/core/internal";
import type { Answer } from "../endpoints.ts";
import type { PortFlags } from "./flags.ts";
import { ReviewCache } from "./review-cache.ts";

const HEALTH_PATHS = ["/healthz", "/readyz", "/livez"];
const CACHE_TTL_MS = 10_000;
const REVIEW_TIMEOUT_MS = 10_000;

const ANONYMOUS: UserInfo = { username: "system:anonymous", groups: ["system:unauthenticated"] };

const UNAUTHORIZED: Answer = {
  status: 401,
  body: "The token or certificate is not valid, or could not be checked.\n",
  headers: { "www-authenticate": "Bearer" },
};
const BUSY: Answer = { status: 429, body: "Try again shortly.\n", headers: { "retry-after": "1" } };
const UNDECIDED: Answer = { status: 500, body: "Access could not be checked. The log says why.\n" };

interface AccessSettings {
  readonly authentication: AccessReviews;
  readonly authorization: AccessReviews;
  /** While there is no authority to verify it, a client's certificate counts for nothing. */
  hasClientCA(): boolean;
  onFailure(error: unknown): void;
  readonly clock: Pick<Clock, "now">;
  readonly signal: AbortSignal;
}

/** Decides as the Go manager does who may use the port. The function gives the refusal, or `undefined` to go on. */
export function accessCheck(flags: PortFlags, settings: AccessSettings) {
  const { authentication, authorization, hasClientCA, onFailure, clock, signal } = settings;
  const openPaths = flags.authorizationAlwaysAllowPaths ?? HEALTH_PATHS;
  const tokenTtlMs = flags.authenticationTokenWebhookCacheTtl ?? CACHE_TTL_MS;
  const users = new ReviewCache<UserInfo | undefined>(clock, { granted: tokenTtlMs, denied: tokenTtlMs });
  const decisions = new ReviewCache<boolean>(clock, {
    granted: flags.authorizationWebhookCacheAuthorizedTtl ?? CACHE_TTL_MS,
    denied: flags.authorizationWebhookCacheUnauthorizedTtl ?? CACHE_TTL_MS,
  });

  const inTime = <T>(review: (signal: AbortSignal) => Promise<T>) =>
    withSignals([signal], (attempt) => {
      const timer = setTimeout(() => attempt.abort(tooSlow()), REVIEW_TIMEOUT_MS);
      return review(attempt.signal).finally(() => clearTimeout(timer));
    });

  /** `undefined` if there are credentials and none of them is valid. */
  async function authenticate(request: IncomingMessage): Promise<UserInfo | undefined> {
    const socket = request.socket as TLSSocket;
    const hasCertificate = hasClientCA() && socket.getPeerX509Certificate() !== undefined;
    const holder = hasCertificate && socket.authorized ? holderOf(socket) : undefined;
    if (holder) return authenticated(holder);
    const token = /^bearer (\S+)/i.exec(request.headers.authorization ?? "")?.[1];
    if (!token) return hasCertificate && !socket.authorized ? undefined : ANONYMOUS;
    const user = await users.get(token, () => inTime((signal) => authentication.userOf(token, signal)));
    return user && authenticated(user);
  }

  async function authorize(user: UserInfo, verb: string, path: string): Promise<boolean> {
    if (user.groups.includes("system:masters")) return true;
    const ask = () => inTime((signal) => authorization.allows(user, verb, path, signal));
    return decisions.get(JSON.stringify([user, verb, path]), ask);
  }

  return async (request: IncomingMessage, path: string): Promise<Answer | undefined> => {
    if (openPaths.some((pattern) => matches(pattern, path))) return undefined;
    const verb = (request.method ?? "").toLowerCase();
    let user: UserInfo | undefined;
    try {
      user = await authenticate(request);
      if (!user) return UNAUTHORIZED;
      return (await authorize(user, verb, path)) ? undefined : forbidden(user, verb, path);
    } catch (error) {
      onFailure(error);
      if (isCloudError(error, "busy")) return BUSY;
      // A stranger learns nothing about the state of the API server.
      if (user === ANONYMOUS) return forbidden(user, verb, path);
      return user ? UNDECIDED : UNAUTHORIZED;
    }
  };
}

/** A pattern's first slash is optional, and a `*` at its end stands for anything. */
function matches(pattern: string, path: string): boolean {
  const whole = pattern.startsWith("/") ? pattern : `/${pattern}`;
  return whole.endsWith("*") ? path.startsWith(whole.slice(0, -1)) : path === whole;
}

/** Kubernetes takes the common name for the user, and the organisations for the groups. */
function holderOf(socket: TLSSocket): UserInfo | undefined {
  const { CN = [], O = [] } = socket.getPeerCertificate().subject ?? {};
  const username = [CN].flat().at(-1);
  return username ? { username, groups: [O].flat() } : undefined;
}

function authenticated(user: UserInfo): UserInfo {
  const isSettled = user.groups.some((group) => /^system:(un)?authenticated$/.test(group));
  if (isSettled || user.username === ANONYMOUS.username) return user;
  return { ...user, groups: [...user.groups, "system:authenticated"] };
}

function tooSlow(): CloudError {
  return new CloudError(`The API server gave no answer in ${REVIEW_TIMEOUT_MS / 1_000} s.`, {
    code: "timeout",
    hint: "Check the health of the API server.",
  });
}

function forbidden({ username }: UserInfo, verb: string, path: string): Answer {
  const advice =
    "Metrics need the credentials of an account that is bound to the ClusterRole mooring-metrics-reader.";
  return { status: 403, body: `The user ${quote(username)} may not ${verb} ${path}. ${advice}\n` };
}
