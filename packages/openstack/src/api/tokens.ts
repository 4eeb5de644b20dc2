import { CloudError, isCloudError } from "@mooring/core";
import {
  abortable,
  type Connection,
  type Credentials,
  type ReloadingCredentials,
  SharedRead,
  within,
} from "@mooring/core/driver";
import type { OpenStackAuth } from "../config/types.ts";
import { type Signal, signIn, type Token } from "./keystone.ts";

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
