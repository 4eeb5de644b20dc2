import type { ControllerOptions, KubeConfigLike } from "@mooring/controllers";
import {
  type CloudProvider,
  type ConnectOptions,
  connectProviders,
  type Environment,
  type RequestReport,
} from "@mooring/core";
import { invalidConfig } from "@mooring/core/driver";
import type { Command } from "commander";
import { addMemberFlags, type MemberFlags, membersOf } from "../../members.ts";
import { addProviderFlags, type ProviderFlags, providerOptionsOf } from "../../provider-flags.ts";
import {
  chosenControllers,
  cidrs,
  controllerList,
  duration,
  integer,
  selector,
  toggle,
} from "../../values.ts";
import { addIgnoredFlags, goProgramArgument } from "./go-arguments.ts";
import { addPortFlags, type PortFlags } from "./port/flags.ts";

/** Durations are in milliseconds. A flag that is not given leaves the default to the packages. */
export interface RunFlags extends MemberFlags, ProviderFlags, PortFlags {
  readonly kubeconfig?: string;
  readonly master?: string;
  readonly clusterName?: string;
  readonly clusterId?: string;
  readonly clusterCidr?: string[];
  readonly controllers?: string[];
  readonly configureCloudRoutes?: boolean;
  readonly nodeSelector?: string;
  readonly loadBalancerClass?: string;
  readonly deleteNodes?: boolean;
  readonly maxGoneNodes?: number;
  readonly deletionGracePeriod?: number;
  readonly nodeMonitorPeriod?: number;
  readonly nodeStatusUpdateFrequency?: number;
  readonly routeReconciliationPeriod?: number;
  readonly serviceReconciliationPeriod?: number;
  readonly concurrentServiceSyncs?: number;
  readonly leaderElect?: boolean;
  readonly leaderElectResourceName?: string;
  readonly leaderElectResourceNamespace?: string;
  readonly leaderElectLeaseDuration?: number;
  readonly leaderElectRenewDeadline?: number;
  readonly leaderElectRetryPeriod?: number;
  readonly v?: number;
}

/** `plan` takes them all too, so that it can be given the very arguments that `run` will get. */
export function addRunFlags(command: Command): void {
  addMemberFlags(command, { required: true })
    .addArgument(goProgramArgument())
    .option("--kubeconfig <file>", "default: KUBECONFIG, the pod's service account, then ~/.kube/config")
    .option("--master <url>", "the API server, in place of the kubeconfig's")
    .option("--cluster-name <name>", "part of resource names; keep the Go controller's (default: kubernetes)")
    .option(
      "--cluster-id <id>",
      "marks balancers and routes as this cluster's (default: the UID of kube-system)",
    )
    .option("--cluster-cidr <ranges>", "the pod ranges; stale routes inside them are deleted", cidrs)
    .option(
      "--controllers <names>",
      "node, lifecycle, service, route or their Go names; * is all, -name leaves one out",
      controllerList,
    )
    .addOption(toggle("--configure-cloud-routes", "run the route controller (default: true)"))
    .option("--node-selector <selector>", "manage only the Nodes with these labels", selector)
    .option("--load-balancer-class <class>", "serve the Services of this class, and not those without one");
  addProviderFlags(command)
    .addOption(toggle("--delete-nodes", "delete the Nodes whose servers are gone (default: true)"))
    .option(
      "--max-gone-nodes <number>",
      "halt deletion when more are gone at once (default: a third, at least 5)",
      integer(0),
    )
    .option(
      "--deletion-grace-period <duration>",
      "between the two answers that a deletion needs (default: 1m)",
      duration,
    )
    .option(
      "--node-monitor-period <duration>",
      "first interval of checks on a Node that is not Ready (default: 5s)",
      duration,
    )
    .option(
      "--node-status-update-frequency <duration>",
      "between refreshes of addresses and labels (default: 5m)",
      duration,
    )
    .option(
      "--route-reconciliation-period <duration>",
      "between checks of the routes for drift (default: 10m)",
      duration,
    )
    .option(
      "--service-reconciliation-period <duration>",
      "between checks of the balancers for drift (default: 15m)",
      duration,
    )
    .option("--concurrent-service-syncs <number>", "Services worked on at once (default: 8)", integer(1))
    .addOption(toggle("--leader-elect", "act only while holding the Lease (default: true)"))
    .option("--leader-elect-resource-name <name>", "the Lease (default: cloud-controller-manager)")
    .option("--leader-elect-resource-namespace <name>", "its namespace (default: kube-system)")
    .option(
      "--leader-elect-lease-duration <duration>",
      "how long others wait for a silent leader (default: 15s)",
      duration,
    )
    .option(
      "--leader-elect-renew-deadline <duration>",
      "how long a leader goes on without a renewal (default: 10s)",
      duration,
    )
    .option("--leader-elect-retry-period <duration>", "between attempts (default: 2s)", duration)
    // Go also takes -v=2, of which commander leaves "=2".
    .option("-v, --v <level>", "from 4 up, log each request to the cloud", (text) =>
      integer(0)(text.replace(/^=/, "")),
    );
  addPortFlags(command);
  addIgnoredFlags(command);
}

export function connectOptionsOf(flags: RunFlags): ConnectOptions {
  return { ...providerOptionsOf(flags), clusterName: flags.clusterName, clusterCIDRs: flags.clusterCidr };
}

export function controllerOptionsOf(flags: RunFlags): Omit<ControllerOptions, "cloud" | "kubernetes"> {
  const controllers = chosenControllers(flags.controllers ?? ["*"]).filter(
    (name) => name !== "route" || flags.configureCloudRoutes !== false,
  );
  if (controllers.length === 0) {
    throw invalidConfig(
      "--controllers leaves no controller to run.",
      "To leave one out, write --controllers='*,-route'.",
    );
  }
  return {
    controllers,
    nodeSelector: flags.nodeSelector,
    loadBalancerClass: flags.loadBalancerClass || undefined,
    trustScope: flags.trustScope,
    deleteNodes: flags.deleteNodes,
    maxGoneNodes: flags.maxGoneNodes,
    deletionGraceMs: flags.deletionGracePeriod,
    nodeMonitorMs: flags.nodeMonitorPeriod,
    nodeResyncMs: flags.nodeStatusUpdateFrequency,
    routeResyncMs: flags.routeReconciliationPeriod,
    serviceResyncMs: flags.serviceReconciliationPeriod,
    serviceConcurrency: flags.concurrentServiceSyncs,
  };
}

export function electionOptionsOf(flags: RunFlags) {
  return {
    name: flags.leaderElectResourceName,
    namespace: flags.leaderElectResourceNamespace,
    leaseDurationMs: flags.leaderElectLeaseDuration,
    renewDeadlineMs: flags.leaderElectRenewDeadline,
    retryPeriodMs: flags.leaderElectRetryPeriod,
  };
}

export async function connectCloud(
  flags: RunFlags,
  kubernetes: KubeConfigLike,
  options: ConnectOptions & { readonly env: Environment },
  onRequest?: (report: RequestReport, provider: string) => void,
): Promise<CloudProvider> {
  const members = membersOf(flags, options.env);
  // Loaded late, so that the other commands do not pay for it.
  const { clusterIDOf } = await import("@mooring/controllers");
  const clusterID = flags.clusterId || (await clusterIDOf(kubernetes, options));
  const given = connectOptionsOf(flags);
  const shared = { ...given, ...options, clusterID };
  const reporting = Object.entries(members).map(([name, member]) => {
    const http = { ...given.http, onRequest: (report: RequestReport) => onRequest?.(report, name) };
    return [name, { ...member, http }] as const;
  });
  const [only, second] = reporting;
  if (!only || second) return connectProviders(Object.fromEntries(reporting), shared);
  const [, { definition, ...sources }] = only;
  return definition.connect({ ...shared, ...sources });
}
