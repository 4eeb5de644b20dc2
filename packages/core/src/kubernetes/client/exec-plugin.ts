import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { createSecureContext } from "node:tls";
import { isatty } from "node:tty";
import { z } from "zod";
import { abortable, withSignals } from "../../async/abort.ts";
import { invalidConfig } from "../../config/problems.ts";
import { type CloudError, isCloudError } from "../../errors/cloud-error.ts";
import { describeIssues } from "../../errors/validate.ts";
import { decodeText, readAtMost } from "../../text/bytes.ts";
import { checkedToken, parseJSON, unusableKeyPair } from "./failures.ts";
import type { KubeCluster } from "./kubeconfig.ts";

const GROUP = "client.authentication.k8s.io";
/** Unless a person at a terminal may be answering it. */
const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 2 ** 20;

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const pluginSchema = z.object({
  command: z.string().min(1),
  args: z.array(word).nullish(),
  env: z.array(z.object({ name: z.string(), value: word.nullish() })).nullish(),
  apiVersion: z.string().nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.enum(["Never", "IfAvailable", "Always"]).nullish(),
});
type Plugin = z.output<typeof pluginSchema>;

const outputSchema = z.object({
  apiVersion: z.string().nullish(),
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z
      .string()
      .refine((text) => !Number.isNaN(Date.parse(text)))
      .nullish(),
  }),
});

export interface PluginCredential {
  readonly token: string | undefined;
  readonly keyPair: { readonly cert: string; readonly key: string } | undefined;
  readonly expiresAt: number;
}

/** Runs a kubeconfig's `exec` once. No error repeats its arguments or its output, since either may hold a secret. */
export async function runPlugin(
  exec: unknown,
  cluster: KubeCluster & { readonly ca: string | undefined },
  signal: AbortSignal,
): Promise<PluginCredential> {
  const { data: plugin, error } = pluginSchema.safeParse(exec);
  if (error) {
    throw invalidConfig(
      `The kubeconfig's exec section cannot be used: ${describeIssues(error)}.`,
      "Correct it, and check that kubectl works with it.",
    );
  }
  const interactive = plugin.interactiveMode !== "Never" && isatty(0);
  if (plugin.interactiveMode === "Always" && !interactive)
    throw failure(plugin, "needs a terminal", "Run this in one, or set its interactiveMode to IfAvailable.");
  const info = {
    kind: "ExecCredential",
    apiVersion: plugin.apiVersion ?? `${GROUP}/v1beta1`,
    spec: { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(cluster) : undefined },
  };
  return readCredential(plugin, await outputOf(plugin, JSON.stringify(info), interactive, signal));
}

function clusterInfo(cluster: KubeCluster & { readonly ca: string | undefined }) {
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName || undefined,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": cluster.ca && Buffer.from(cluster.ca).toString("base64"),
    "proxy-url": cluster.proxyUrl || undefined,
    config: cluster.extensions?.find(({ name }) => name === `${GROUP}/exec`)?.extension,
  };
}

function outputOf(plugin: Plugin, info: string, interactive: boolean, signal: AbortSignal): Promise<string> {
  const own = Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value ?? ""]) ?? []);
  return withSignals([signal], async (run) => {
    const giveUp = () => run.abort(failure(plugin, `gave no answer within ${TIMEOUT_MS / 1_000} s`));
    const timer = interactive ? undefined : setTimeout(giveUp, TIMEOUT_MS);
    let child: ChildProcessByStdio<null, Readable, null> | undefined;
    try {
      child = spawn(plugin.command, plugin.args ?? [], {
        env: { ...process.env, ...own, KUBERNETES_EXEC_INFO: info },
        // A person must see where to sign in, but a log must not get what a failing plugin prints.
        stdio: [interactive ? "inherit" : "ignore", "pipe", isatty(2) ? "inherit" : "ignore"],
      });
      const ended = Promise.all([readAtMost(child.stdout, MAX_OUTPUT_BYTES), once(child, "exit")]);
      const [output, [code, killedBy]] = await abortable(ended, run.signal);
      if (!output) throw failure(plugin, "printed more than a credential");
      if (code !== 0) throw failure(plugin, `failed with ${killedBy ?? `exit code ${code}`}`);
      return decodeText(output);
    } catch (error) {
      throw run.signal.aborted || isCloudError(error) ? error : cannotStart(plugin, Object(error).code);
    } finally {
      clearTimeout(timer);
      child?.stdout.destroy();
      child?.kill();
    }
  });
}

function readCredential(plugin: Plugin, output: string): PluginCredential {
  const { data } = outputSchema.safeParse(parseJSON(output));
  if (!data) throw failure(plugin, "did not print a valid ExecCredential");
  if (plugin.apiVersion && data.apiVersion && data.apiVersion !== plugin.apiVersion) {
    const hint =
      "Update the plugin, or set apiVersion in the kubeconfig's exec section to the one that it prints.";
    throw failure(plugin, `answered in another version than ${plugin.apiVersion}`, hint);
  }
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = data.status;
  if (!cert !== !key) throw failure(plugin, "gave only one of a certificate and its key");
  if (!token && !cert) throw failure(plugin, "gave neither a token nor a certificate");
  // What passes here is kept until it expires, so a bad answer has to fail now.
  return {
    token: token ? checkedToken(token, "the credential plugin's answer") : undefined,
    keyPair: cert && key ? checkedKeyPair({ cert, key }) : undefined,
    expiresAt: expirationTimestamp ? Date.parse(expirationTimestamp) : Number.POSITIVE_INFINITY,
  };
}

function checkedKeyPair(pair: { cert: string; key: string }) {
  try {
    createSecureContext(pair);
    return pair;
  } catch {
    throw unusableKeyPair();
  }
}

function cannotStart(plugin: Plugin, code: string): CloudError {
  // A whole command line may hold a secret. Its first word may be one too, if that sets a variable.
  const [program = "", rest] = plugin.command.split(/[\s=]/);
  if (rest !== undefined) {
    const hint =
      "Check that command is the program alone, with its arguments in args and its variables in env.";
    return failure({ ...plugin, command: `${program}…` }, `cannot be started (${code})`, hint);
  }
  if (code !== "ENOENT")
    return failure(plugin, `cannot be started (${code})`, "Check that this user may execute it.");
  const hint =
    "Install it on the PATH, or give its full path as the command in the kubeconfig's exec section.";
  return failure(plugin, "is not installed", plugin.installHint?.replace(/[\s\p{C}]+/gu, " ").trim() || hint);
}

function failure(
  { command }: Plugin,
  problem: string,
  hint = "Run kubectl with this kubeconfig to see what the plugin says, and sign in again if it asks.",
): CloudError {
  return invalidConfig(`The kubeconfig's credential plugin ${command} ${problem}.`, hint);
}
