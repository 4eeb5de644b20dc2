import { existsSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Environment } from "@mooring/core";
import { invalidConfig, parseYaml, quote, readTextFile } from "@mooring/core/driver";
import type { KubeConfigLike } from "@mooring/core/internal";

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
  const files = kubeconfig ? [kubeconfig] : filesFrom(env);
  // It takes half a second to import.
  const client = await import("@kubernetes/client-node");
  const config = new client.KubeConfig();
  if (files.length === 0) config.loadFromCluster();
  for (const file of files) {
    const part = await readInto(new client.KubeConfig(), file);
    // The client takes the first entry of a name, as kubectl does.
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
  config.currentContext = context || config.currentContext;
  const cluster = config.getCurrentCluster();
  if (!cluster) {
    throw invalidConfig(
      config.currentContext
        ? `The kubeconfig has no cluster for the context ${quote(config.currentContext)}.`
        : `No current-context is set in ${files.join(" or ")}.`,
      `Choose one with kubectl config use-context. It has: ${config.contexts.map(({ name }) => name).join(", ") || "none"}.`,
    );
  }
  if (master)
    config.clusters.unshift({ ...cluster, server: master.includes("://") ? master : `https://${master}` });
  return config;
}

/** Empty inside a pod. Unlike the client, this never falls back to localhost. */
function filesFrom(env: Environment): string[] {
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

async function readInto(config: KubeConfig, file: string): Promise<KubeConfig> {
  // Parsed here, because the client's syntax errors quote the file, tokens and all.
  const document = Object(parseYaml(await readTextFile(file, "the kubeconfig"), file));
  try {
    for (const { user } of document.users ?? []) {
      // As for kubectl, a command with a folder in it starts from the file, and a bare name from the PATH.
      if (typeof user?.exec?.command === "string" && basename(user.exec.command) !== user.exec.command)
        user.exec.command = resolve(dirname(file), user.exec.command);
      // The client overlooks `tokenFile`, but follows a rotating token in this form.
      if (user?.tokenFile)
        user["auth-provider"] ??= {
          name: "tokenFile",
          config: { tokenFile: resolve(dirname(file), user.tokenFile) },
        };
    }
    config.loadFromString(JSON.stringify(document));
    config.makePathsAbsolute(dirname(resolve(file)));
    // The client drops a cluster's extensions, one of which is meant for the credential plugin.
    for (const [index, cluster] of config.clusters.entries())
      Object.assign(cluster, { extensions: document.clusters[index].cluster.extensions ?? undefined });
    return config;
  } catch (error) {
    throw invalidConfig(
      `${file} is not a kubeconfig: ${Object(error).message}.`,
      "Check it with kubectl config view.",
    );
  }
}
