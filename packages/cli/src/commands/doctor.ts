import { loadKubeConfig } from "@mooring/controllers";
import type { Environment } from "@mooring/core";
import { Connection } from "@mooring/core/internal";
import { type ClusterReader, examine, type Report } from "@mooring/doctor";
import { clouds, EXIT, type ExitCode, outputOption, type Subcommand } from "../command.ts";
import { addMemberFlags, type MemberFlags, membersOf } from "../members.ts";
import { addProviderFlags, type ProviderFlags, providerOptionsOf } from "../provider-flags.ts";
import { rewordAll } from "../reword.ts";
import { printJSON } from "../terminal.ts";
import { formatReport, startProgress, wantsColour } from "./doctor-output.ts";

interface Flags extends MemberFlags, ProviderFlags {
  readonly filename?: string[];
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly managementKubeconfig?: string;
  readonly managementContext?: string;
  readonly machineCluster?: string;
  readonly kubernetesVersion?: string;
  readonly clusterCidr?: string;
  readonly clusterName?: string;
  readonly clusterId?: string;
  readonly output: "text" | "json";
}

const append = (value: string, earlier: string[] = []) => [...earlier, value];

export const doctor: Subcommand = {
  name: "doctor",
  define(command) {
    command
      .description("say why a Node, Machine, Service or kubelet is stuck, and how to fix it")
      .option("-f, --filename <path>", "a file or folder to check, or - for stdin; may be repeated", append)
      .option("--kubeconfig <file>", "the cluster of the Nodes; without -f, the default is kubectl's")
      .option("--context <name>", "a context of that kubeconfig")
      .option("--management-kubeconfig <file>", "the Cluster API management cluster")
      .option("--management-context <name>", "a context for the management cluster")
      .option("--machine-cluster <name>", "whose Machines to check, as name or namespace/name")
      .option("--kubernetes-version <version>", "check the kubelet's settings for this version")
      .option("--cluster-cidr <ranges>", "the controller's --cluster-cidr, if its Pod does not show it")
      .option("--cluster-name <name>", "the controller's --cluster-name, if its Pod does not show it")
      .option("--cluster-id <id>", "the ID in the marks, if it is not the UID of kube-system");
    addProviderFlags(addMemberFlags(command, { required: false })).addOption(outputOption());
  },
  async run(command, terminal) {
    const flags = command.opts<Flags>();
    const { filename, kubeconfig, context, managementKubeconfig, managementContext } = flags;
    const isLive = !filename || kubeconfig !== undefined || context !== undefined;
    const hasManagement = managementKubeconfig !== undefined || managementContext !== undefined;
    const { env } = terminal;
    const options = {
      clouds: clouds.names().map((name) => clouds.get(name)),
      inputs: [...new Set(filename)].map((path) =>
        path === "-" ? { name: "stdin", content: terminal.stdin } : path,
      ),
      cloud: cloudOf(flags, env),
      cluster: isLive ? await openCluster(kubeconfig, context, env) : undefined,
      management: hasManagement
        ? await openCluster(managementKubeconfig ?? kubeconfig, managementContext, env)
        : undefined,
      kubernetesVersion: flags.kubernetesVersion,
      clusterCIDRs: flags.clusterCidr?.split(","),
      machineCluster: flags.machineCluster,
    };
    const progress = startProgress(terminal);
    const report = rewordAll(await examine({ ...options, onProgress: progress.show }).finally(progress.stop));
    if (flags.output === "json") printJSON(terminal, report);
    else terminal.stdout.write(formatReport(report, wantsColour(terminal)));
    return exitCodeOf(report);
  },
};

function cloudOf(flags: Flags, env: NodeJS.ProcessEnv) {
  const members = membersOf(flags, env);
  const shared = { ...providerOptionsOf(flags), clusterName: flags.clusterName, clusterID: flags.clusterId };
  const [only, second] = Object.values(members);
  return only && { ...shared, ...(second ? { members } : only) };
}

function exitCodeOf({ findings }: Report): ExitCode {
  if (findings.some(({ code }) => code === "input-unreadable")) return EXIT.usage;
  return findings.some(({ severity }) => severity === "error") ? EXIT.problems : EXIT.fine;
}

/** Opens a cluster as kubectl would, for reading only. */
async function openCluster(
  file: string | undefined,
  context: string | undefined,
  env: Environment,
): Promise<ClusterReader> {
  const connection = new Connection(await loadKubeConfig({ kubeconfig: file, context }, env));
  return {
    kubectlFlags: [...(file ? [`--kubeconfig=${file}`] : []), ...(context ? [`--context=${context}`] : [])],
    get: (path, signal) =>
      connection.exchange({ label: `GET ${path.split("?")[0]}`, method: "GET", path }, signal),
  };
}
