import { CloudError } from "@mooring/core";
import { listSome } from "@mooring/core/driver";
import { checkController } from "./checks/controller.ts";
import { checkKubelet } from "./checks/kubelet.ts";
import { checkLeaks } from "./checks/leaks.ts";
import { checkLeftovers } from "./checks/leftovers.ts";
import { checkMachines } from "./checks/machines.ts";
import { checkInitialisation, checkProviderIDs } from "./checks/nodes.ts";
import { checkOrphanedServers } from "./checks/orphans.ts";
import { checkRoutes } from "./checks/routes.ts";
import { checkServers } from "./checks/servers.ts";
import { checkServices } from "./checks/services.ts";
import { type CheckContext, type DiagnoseOptions, inferCloud, readOptions } from "./context.ts";
import { collectInstallerConfig } from "./kubelet/installers.ts";
import { collectInventory } from "./kubelet/inventory.ts";
import { collect } from "./objects/collect.ts";
import { type Report, toFindings, visible } from "./report.ts";
import { clusterRanges, Snapshot, SUBJECTS } from "./snapshot.ts";

/** Where several diagnostics explain one thing, the earliest check's is taken for its cause. */
const CHECKS = [
  checkController,
  checkMachines,
  checkServers,
  checkInitialisation,
  checkProviderIDs,
  checkServices,
  checkRoutes,
  checkLeaks,
  checkLeftovers,
  checkOrphanedServers,
  checkKubelet,
];

/**
 * Checks plain objects, and reads neither a file nor the network. Each object, or its List, needs its `kind`.
 *
 * @example const { findings } = diagnose([nodeList, machineList], { clouds: [openstack, hetzner] });
 */
export function diagnose(objects: readonly unknown[], options: DiagnoseOptions): Report {
  const checked = readOptions(options);
  if (!Array.isArray(objects)) {
    const hint = "Wrap a single object or List in an array.";
    throw new CloudError("Expected an array of objects.", { code: "invalid-argument", hint });
  }
  const snapshot = new Snapshot();
  for (const [position, object] of objects.entries()) {
    const origin = { locate: () => `objects[${position}]` };
    if (collect(snapshot, object, origin) || collectInventory(snapshot, object, origin)) continue;
    if (collectInstallerConfig(snapshot, object, origin)) continue;
    snapshot.unreadable(origin.locate(), {
      message: `${origin.locate()} has no kind.`,
      hint: "Pass whole Lists, since the items of a list from the API do not say what they are.",
    });
  }
  return reportOn({ ...checked, snapshot });
}

type Known = "snapshot" | "clouds" | "release" | "clusterCIDRs" | "machineCluster";

export function reportOn(known: Pick<CheckContext, Known> & Partial<CheckContext>): Report {
  const { snapshot, clouds, observed } = known;
  const cloud = known.cloudOf ? undefined : (known.cloud ?? inferCloud(snapshot, clouds));
  const context: CheckContext = {
    kubectl: ["kubectl"],
    managementKubectl: ["kubectl"],
    ...known,
    observed,
    cloud,
    cloudConfig: known.cloudConfig ?? snapshot.cloudConfigs.find((item) => item.cloud === cloud)?.config,
    clusterCIDRs: clusterRanges(known.clusterCIDRs, snapshot),
  };
  noteWhatIsMissing(context);
  const diagnostics = [...snapshot.diagnostics, ...CHECKS.flatMap((check) => [...check(context)])];
  return {
    findings: toFindings(diagnostics),
    notChecked: snapshot.notChecked.map((item) => ({
      subject: visible(item.subject),
      reason: visible(item.reason),
    })),
    checked: {
      nodes: snapshot.nodes.size,
      machines: snapshot.machines.size,
      services: snapshot.services.size,
      kubeletSettings: snapshot.kubelets.length,
      cloudConfigs: snapshot.cloudConfigs.length,
    },
  };
}

function noteWhatIsMissing({ snapshot, observed, cloud, cloudOf }: CheckContext): void {
  const { nodes, machines, services, events, complete } = snapshot;
  const kinds = [
    ["Node", nodes, SUBJECTS.nodes],
    ["Machine", machines, SUBJECTS.machines],
    ["Service", services, SUBJECTS.services],
    ...(services.size > 0 ? ([["Event", events, SUBJECTS.events]] as const) : []),
  ] as const;
  for (const [kind, { size }, subject] of kinds) {
    if (size === 0 && !complete.has(kind)) snapshot.skip(subject, "None were found in the input.");
  }
  if (snapshot.otherKinds.size > 0) {
    snapshot.skip(
      `Objects of the kinds ${listSome([...snapshot.otherKinds])}`,
      "The doctor has no check for them.",
    );
  }
  if (!cloud && !cloudOf && services.size > 0) {
    snapshot.skip("Ports and node selectors of Services", "The input does not point at one cloud.");
  }
  for (const subject of observed
    ? []
    : [SUBJECTS.servers, SUBJECTS.balancers, SUBJECTS.routes, SUBJECTS.leaks]) {
    snapshot.skip(subject, "No cloud credentials were given.");
  }
}
