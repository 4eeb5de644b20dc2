import { existsSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { abortable, onAbort } from "../../async/abort.ts";
import type { Clock } from "../../async/clock.ts";
import { SharedRead } from "../../async/shared-read.ts";
import { invalidConfig } from "../../config/problems.ts";
import { readTextFile } from "../../config/text-file.ts";
import { isCloudError } from "../../errors/cloud-error.ts";
import { decodeText } from "../../text/bytes.ts";
import { type PluginCredential, runPlugin } from "./exec-plugin.ts";
import { checkedToken, unusableKubeConfig } from "./failures.ts";
import type { KubeConfigLike, KubeUser } from "./kubeconfig.ts";

/** What sets one TLS connection apart from the next. Certificates and keys are PEM text. */
export interface ClusterTls
  extends Pick<RequestOptions, "pfx" | "passphrase" | "rejectUnauthorized" | "servername"> {
  readonly ca: string | undefined;
  readonly cert: string | undefined;
  readonly key: string | undefined;
}

/** What one request is sent with. */
export interface Credential {
  /** By lower-case name. A list is sent as one header for each value. */
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: ClusterTls;
  /** To be called on a 401, so that the next request does not try the same. */
  drop(): void;
}

/**
 * The credentials of a kubeconfig's current user. Plugins and token files are handled here, by client-go's rules,
 * because the official client runs a plugin for each request and keeps a token that was refused.
 */
export class Credentials {
  readonly #kubeConfig: KubeConfigLike;
  readonly #clock: Clock;
  #plugin: { key: string; runs: SharedRead<PluginCredential>; latest?: PluginCredential } | undefined;
  #fileToken: string | undefined;

  constructor(kubeConfig: KubeConfigLike, clock: Clock) {
    this.#kubeConfig = kubeConfig;
    this.#clock = clock;
  }

  /** Asked for each request, because tokens and certificates are rotated under a running process. */
  async current(signal: AbortSignal | undefined): Promise<Credential> {
    const user: KubeUser | null | undefined = this.#kubeConfig.getCurrentUser?.();
    const { tokenFile, exec: legacyExec } = user?.authProvider?.config ?? {};
    const exec = user?.exec ?? legacyExec;
    // Without a user, the official client would not apply the cluster's CA either.
    const source =
      exec || tokenFile || user === null
        ? withUser(this.#kubeConfig, {
            ...user,
            exec: undefined,
            ...(tokenFile || legacyExec ? { authProvider: null } : {}),
          })
        : this.#kubeConfig;
    const { headers, tls } = await abortable(staticCredential(source), signal);

    if (tokenFile) {
      const token = await this.#readToken(tokenFile, user?.token);
      const drop = () => {
        this.#fileToken = undefined;
      };
      return { headers: { ...headers, ...bearer(token, tokenFile) }, tls, drop };
    }
    // As in client-go, a plugin is the last resort.
    if (!exec || headers.authorization || tls.cert) return { headers, tls, drop() {} };
    const { token, keyPair, drop } = await this.#fromPlugin(exec, tls.ca, signal);
    return {
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      tls: { ...tls, ...keyPair },
      drop,
    };
  }

  /** The last good token stands in while the file is being replaced. */
  async #readToken(path: string, inline: unknown): Promise<string> {
    try {
      const token = (await readTextFile(path, "the token file")).trim();
      if (!token) throw invalidConfig(`The token file ${path} is empty.`, "Write the token into it.");
      this.#fileToken = token;
      return token;
    } catch (error) {
      const spare = this.#fileToken ?? inline;
      if (typeof spare === "string" && spare) return spare;
      if (existsSync(path)) throw error;
      // What names no file may be the token itself, and so is not repeated.
      throw invalidConfig(
        "Cannot read the token file for the API server: there is no such file.",
        "Check the kubeconfig's tokenFile, which is a path from its folder: a token itself goes into token. A pod without a kubeconfig needs automountServiceAccountToken.",
      );
    }
  }

  async #fromPlugin(exec: unknown, ca: string | undefined, signal: AbortSignal | undefined) {
    const cluster = { server: "", ...this.#kubeConfig.getCurrentCluster(), ca };
    const key = JSON.stringify([exec, cluster]);
    if (this.#plugin?.key !== key)
      this.#plugin = { key, runs: new SharedRead((stop) => runPlugin(exec, cluster, stop), this.#clock) };
    const plugin = this.#plugin;
    if (plugin.latest && plugin.latest.expiresAt <= this.#clock.now()) plugin.runs.discard(plugin.latest);
    const credential = await outlastingTimeouts(signal, (stop) =>
      plugin.runs.get(Number.POSITIVE_INFINITY, stop),
    );
    plugin.latest = credential;
    return { ...credential, drop: () => plugin.runs.discard(credential) };
  }
}

/**
 * Lets the work go on when its caller has only run out of time, so that the next try finds it done. A leader election
 * gives each try a few seconds, and would otherwise end a slower plugin every time.
 */
function outlastingTimeouts<T>(
  signal: AbortSignal | undefined,
  work: (stop: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const unsubscribe = onAbort(signal, () => {
    if (!isCloudError(signal?.reason, "timeout")) stop.abort(signal?.reason);
  });
  return abortable(work(stop.signal).finally(unsubscribe), signal);
}

/** A view, so that the caller's own object stays as it is. */
const withUser = (kubeConfig: KubeConfigLike, user: KubeUser): KubeConfigLike =>
  Object.create(kubeConfig, { getCurrentUser: { value: () => user } });

async function staticCredential(kubeConfig: KubeConfigLike): Promise<Omit<Credential, "drop">> {
  const options: RequestOptions = { headers: {} };
  await kubeConfig.applyToHTTPSOptions(options).catch((error: unknown) => {
    throw isCloudError(error) ? error : unusableKubeConfig(error);
  });
  const { auth, ca, cert, key, pfx, passphrase, servername, rejectUnauthorized } = options;
  const headers = Object.fromEntries(
    Object.entries(options.headers ?? {}).map(([name, value]) => [
      name.toLowerCase(),
      Array.isArray(value) ? value : String(value).trim(),
    ]),
  );
  if (typeof headers.authorization === "string" && headers.authorization.startsWith("Bearer "))
    Object.assign(headers, bearer(headers.authorization.slice("Bearer ".length), "the kubeconfig"));
  if (auth) headers.authorization ??= `Basic ${Buffer.from(auth).toString("base64")}`;
  return {
    headers,
    tls: {
      ca: pemText(ca),
      cert: pemText(cert),
      key: pemText(key),
      pfx,
      passphrase,
      servername,
      rejectUnauthorized,
    },
  };
}

const bearer = (text: string, source: string) => ({ authorization: `Bearer ${checkedToken(text, source)}` });

function pemText(value: RequestOptions["key"]): string | undefined {
  const parts = [value ?? []].flat().map((part) => (part instanceof Uint8Array ? decodeText(part) : part));
  return parts.length > 0 ? parts.join("\n") : undefined;
}
