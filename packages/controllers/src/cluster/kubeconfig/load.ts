import { existsSync, statSync } from "node:fs";
import { isIPv6 } from "node:net";
import { delimiter, join } from "node:path";
import type { Environment } from "@mooring/core";
import { invalidConfig, listSome, quote } from "@mooring/core/driver";
import type { KubeConfigLike } from "@mooring/core/internal";
import { type Access, kubeConfigOf } from "./access.ts";
import { findCluster, findContext, findUser, readKubeConfigFile } from "./file.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Which cluster `loadKubeConfig` chooses. */
export interface KubeConfigOptions {
  /** The path of a file. */
  readonly kubeconfig?: string | undefined;
  /** Default: the current one. */
  readonly context?: string | undefined;
  /** Replaces the current cluster's server. */
  readonly master?: string | undefined;
}

/** Loads the named file, else those of KUBECONFIG, else the pod's service account, else ~/.kube/config. */
export async function loadKubeConfig(
  { kubeconfig, context, master }: KubeConfigOptions = {},
  env: Environment = process.env,
): Promise<KubeConfigLike> {
  refuseContents(kubeconfig || env.KUBECONFIG || "");
  const paths = kubeconfig ? [kubeconfig] : pathsFrom(env, context);
  const { cluster, user } = paths.length > 0 ? await fromFiles(paths, context) : fromPod(env, context);
  if (!master) return kubeConfigOf({ cluster, user });
  const server = master.includes("://") ? master : `https://${master}`;
  // As for kubectl, the name on the certificate belongs to the server that is replaced.
  return kubeConfigOf({ cluster: { ...cluster, server, "tls-server-name": undefined }, user });
}

/** CI systems hold a kubeconfig in a variable, often in base64. An error about a missing file would repeat it. */
function refuseContents(given: string): void {
  const forms = [given, Buffer.from(given, "base64").toString()];
  if (!forms.some((text) => /\b(clusters|users)"?:[\s[]/.test(text))) return;
  throw invalidConfig(
    "The kubeconfig's contents are given in place of its path.",
    "Save them in a file, decoded if they are in base64, and name that.",
  );
}

/** A file that is there but cannot be read must not be passed over, or the next one would choose the cluster. */
function isMissing(path: string): boolean {
  try {
    return !statSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/** Empty for a pod's service account. Unlike kubectl, this never falls back to localhost. */
function pathsFrom(env: Environment, context: string | undefined): string[] {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const present = listed.filter((path) => !isMissing(path));
  if (listed.length > 0) return present.length > 0 ? present : listed.slice(0, 1);
  const isPod = Boolean(env.KUBERNETES_SERVICE_HOST);
  if (isPod && !context && existsSync(`${SERVICE_ACCOUNT}/token`)) return [];
  const home = env.HOME ?? env.USERPROFILE;
  if (home && existsSync(join(home, ".kube", "config"))) return [join(home, ".kube", "config")];
  if (isPod) return [];
  throw invalidConfig(
    "There is no kubeconfig, and this is not a pod.",
    "Pass the kubeconfig option, or set KUBECONFIG.",
  );
}

async function fromFiles(paths: readonly string[], wanted: string | undefined): Promise<Access> {
  const files = await Promise.all(paths.map(readKubeConfigFile));
  const name = wanted || files.find((file) => file["current-context"])?.["current-context"];
  const context = name ? findContext(files, name) : undefined;
  if (!name || !context) {
    const names = files.flatMap(({ contexts }) => contexts.map((entry) => entry.name));
    throw invalidConfig(
      name
        ? `There is no context ${quote(name)} in ${paths.join(" or ")}.`
        : `No current-context is set in ${paths.join(" or ")}.`,
      `Choose one with kubectl config use-context. It has: ${listSome(names) || "none"}.`,
    );
  }
  const cluster = findCluster(files, context.cluster);
  if (!cluster) {
    throw invalidConfig(
      `The context ${quote(name)} names the cluster ${quote(context.cluster)}, which is not in ${paths.join(" or ")}.`,
      "Add it with kubectl config set-cluster, or list the file that has it in KUBECONFIG.",
    );
  }
  // As for kubectl, a context whose user is not there is anonymous.
  return { cluster, user: findUser(files, context.user ?? "") ?? {} };
}

function fromPod(env: Environment, context: string | undefined): Access {
  if (context) {
    throw invalidConfig(
      `There is no kubeconfig in which to find the context ${quote(context)}.`,
      "Pass the kubeconfig option, or leave out the context to use this pod's service account.",
    );
  }
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = env;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port || 443}`,
      "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
  };
}
