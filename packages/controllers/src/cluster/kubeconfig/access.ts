import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { invalidConfig, quote } from "@mooring/core/driver";
import { type KubeCluster, type KubeConfigLike, type KubeUser, parseJSON } from "@mooring/core/internal";
import type { ClusterEntry, UserEntry } from "./file.ts";

/** One cluster, and who to be there. */
export interface Access {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** Gives them the shape of the official client's `KubeConfig`. Only its methods hold secrets, so it is safe to log. */
export function kubeConfigOf(access: Access): KubeConfigLike {
  const { cluster } = access;
  const { server = "", "insecure-skip-tls-verify": skipTLSVerify } = cluster;
  // Credentials cross plain HTTP only if the file says that it is insecure.
  const user = /^http:/i.test(server) && !skipTLSVerify ? impersonationOnly(access.user) : access.user;
  const provider = user["auth-provider"]?.config;
  const tokenFile = user.tokenFile ?? user["token-file"] ?? provider?.tokenFile;
  const exec = user.exec ?? provider?.exec;
  const hasCertificate = user["client-certificate"] ?? user["client-certificate-data"];
  const hasOwnCredential = user.token ?? user.username ?? tokenFile ?? exec ?? hasCertificate;
  const idToken = idTokenOf(user, Boolean(hasOwnCredential));
  const impersonation = impersonationHeaders(user);

  return {
    getCurrentCluster: (): KubeCluster => ({
      server,
      skipTLSVerify,
      tlsServerName: cluster["tls-server-name"],
      proxyUrl: cluster["proxy-url"],
      extensions: cluster.extensions,
    }),
    getCurrentUser: (): KubeUser => ({ token: user.token, exec, authProvider: { config: { tokenFile } } }),
    async applyToHTTPSOptions(options: RequestOptions) {
      const token = user.token ?? idToken?.();
      Object.assign(options, {
        ca: cluster["certificate-authority-data"] ?? read(cluster["certificate-authority"], "CA"),
        cert: user["client-certificate-data"] ?? read(user["client-certificate"], "client certificate"),
        // As for kubectl, a key that has lost its certificate does not stand in the way of a token.
        key: hasCertificate && (user["client-key-data"] ?? read(user["client-key"], "client key")),
        servername: cluster["tls-server-name"],
        rejectUnauthorized: skipTLSVerify ? false : undefined,
        auth: user.username && `${user.username}:${user.password ?? ""}`,
        headers: { ...options.headers, ...impersonation, ...(token && { authorization: `Bearer ${token}` }) },
      } satisfies RequestOptions);
    },
  };
}

/** This runs for each request, and for a file so small the thread pool costs more than the read. */
function read(path: string | undefined, what: string): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw invalidConfig(
      `Cannot read the ${what} for the API server (${Object(error).code}: ${path}).`,
      "Check the path, which starts from the kubeconfig's folder. A pod without a kubeconfig needs automountServiceAccountToken.",
    );
  }
}

const impersonationOnly = (user: UserEntry): UserEntry =>
  Object.fromEntries(Object.entries(user).filter(([key]) => /^as(-|$)/.test(key)));

function impersonationHeaders(user: UserEntry): Record<string, string[]> {
  const extras = Object.entries(user["as-user-extra"] ?? {}).map(
    ([key, values]) =>
      [
        `impersonate-extra-${encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29")}`,
        values,
      ] as const,
  );
  const headers = [
    ["impersonate-user", user.as ? [user.as] : []],
    ["impersonate-uid", user["as-uid"] ? [user["as-uid"]] : []],
    ["impersonate-group", user["as-groups"] ?? []],
    ...extras,
  ] as const;
  // A header is sent as Latin-1, and the API server reads it as UTF-8.
  const asBytes = (value: string) => Buffer.from(value).toString("latin1");
  return Object.fromEntries(
    headers.filter(([, values]) => values.length > 0).map(([name, values]) => [name, values.map(asBytes)]),
  );
}

/**
 * Of the auth-providers, kubectl has only `oidc` left. We never renew its token: that may spend the refresh token,
 * and so sign kubectl out, unless the new one is written back into the user's file.
 */
function idTokenOf({ "auth-provider": provider }: UserEntry, hasOwnCredential: boolean) {
  const token = provider?.name === "oidc" ? provider.config?.["id-token"] : undefined;
  if (!provider || (hasOwnCredential && !token)) return undefined;
  if (provider.name !== "oidc") {
    throw invalidConfig(
      `The kubeconfig's user has the auth-provider ${quote(provider.name ?? "")}, which kubectl no longer supports either.`,
      "Change it to a credential plugin (exec), such as gke-gcloud-auth-plugin for gcp or kubelogin for azure.",
    );
  }
  const claims = parseJSON(Buffer.from(token?.split(".")[1] ?? "", "base64url").toString());
  const expiresAt = Number(Object(claims).exp ?? Number.POSITIVE_INFINITY) * 1_000;
  return () => {
    if (token && Date.now() < expiresAt) return token;
    if (hasOwnCredential) return undefined;
    throw invalidConfig(
      `The id-token of the kubeconfig's oidc auth-provider ${token ? "has expired" : "is missing"}.`,
      "Run any kubectl command, which renews it, and start again. For a long run, use a credential plugin (exec) such as kubelogin.",
    );
  };
}
