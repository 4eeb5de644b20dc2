import { existsSync } from "node:fs";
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
  const paths = kubeconfig ? [kubeconfig] : pathsFrom(env);
  const { cluster, user } = paths.length > 0 ? await fromFiles(paths, context) : fromPod(env, context);
  const server = master && (master.includes("://") ? master : `https://${master}`);
  return kubeConfigOf({ cluster: { ...cluster, server: server || cluster.server }, user });
}

/** Empty inside a pod. Unlike kubectl, this never falls back to localhost. */
function pathsFrom(env: Environment): string[] {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const present = listed.filter(existsSync);
  if (listed.length > 0) return present.length > 0 ? present : listed;
  if (env.KUBERNETES_SERVICE_HOST) return [];
  const home = env.HOME ?? env.USERPROFILE;
  if (home && existsSync(join(home, ".kube", "config"))) return [join(home, ".kube", "config")];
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
