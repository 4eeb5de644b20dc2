import { CloudError } from "@mooring/core";
import { listSome } from "@mooring/core/internal";
import { type Case, clusterRanges, type DiagnoseOptions, inferCloud, readOptions } from "./case.ts";
import { checkController } from "./checks/controller.ts";
import { checkKubelet } from "./checks/kubelet.ts";
import { checkLeaks } from "./checks/leaks.ts";
import { checkMachines } from "./checks/machines.ts";
import { checkInitialisation } from "./checks/nodes.ts";
import { checkProviderIDs } from "./checks/provider-ids.ts";
import { checkRoutes } from "./checks/routes.ts";
import { checkServers } from "./checks/servers.ts";
import { checkServices } from "./checks/services.ts";
import { Evidence } from "./evidence.ts";
import { collectInventory } from "./kubelet/inventory.ts";
import { collect } from "./objects/collect.ts";
import { foldTroubles } from "./report/fold.ts";
import { visible } from "./report/shell.ts";
import type { Report } from "./report/types.ts";
import { SUBJECTS } from "./subjects.ts";

/** Where several troubles explain one thing, the earliest check's is taken for its cause. */
const CHECKS = [
  checkController,
  checkMachines,
  checkServers,
  checkInitialisation,
  checkProviderIDs,
  checkServices,
  checkRoutes,
  checkLeaks,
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
  const evidence = new Evidence();
  for (const [position, object] of objects.entries()) {
    const origin = { locate: () => `objects[${position}]` };
    if (collect(evidence, object, origin) || collectInventory(evidence, object, origin)) continue;
    evidence.unreadable(origin.locate(), {
      message: `${origin.locate()} has no kind.`,
      hint: "Pass whole Lists, since the items of a list from the API do not say what they are.",
    });
  }
  return reportOn({ ...checked, evidence });
}

type Known = "evidence" | "clouds" | "release" | "clusterCIDRs" | "machineCluster";

export function reportOn(known: Pick<Case, Known> & Partial<Case>): Report {
  const { evidence, clouds, view } = known;
  const cloud = known.cloud ?? inferCloud(evidence, clouds);
  const scene: Case = {
    kubectl: ["kubectl"],
    managementKubectl: ["kubectl"],
    ...known,
    view,
    cloud,
    cloudConfig: known.cloudConfig ?? evidence.cloudConfigs.find((item) => item.cloud === cloud)?.config,
    clusterCIDRs: clusterRanges(known.clusterCIDRs, evidence),
  };
  noteWhatIsMissing(scene);
  const troubles = [...evidence.troubles, ...CHECKS.flatMap((check) => [...check(scene)])];
  return {
    findings: foldTroubles(troubles),
    notChecked: evidence.notChecked.map((item) => ({
      subject: visible(item.subject),
      reason: visible(item.reason),
    })),
    checked: {
      nodes: evidence.nodes.size,
      machines: evidence.machines.size,
      services: evidence.services.size,
      kubeletSettings: evidence.kubelets.length,
      cloudConfigs: evidence.cloudConfigs.length,
    },
  };
}

function noteWhatIsMissing({ evidence, view, cloud }: Case): void {
  const { nodes, machines, services, events, complete } = evidence;
  const kinds = [
    ["Node", nodes, SUBJECTS.nodes],
    ["Machine", machines, SUBJECTS.machines],
    ["Service", services, SUBJECTS.services],
    ...(services.size > 0 ? ([["Event", events, SUBJECTS.events]] as const) : []),
  ] as const;
  for (const [kind, { size }, subject] of kinds) {
    if (size === 0 && !complete.has(kind)) evidence.skip(subject, "None were found in the input.");
  }
  if (evidence.otherKinds.size > 0) {
    evidence.skip(
      `Objects of the kinds ${listSome([...evidence.otherKinds])}`,
      "The doctor has no check for them.",
    );
  }
  if (!cloud && services.size > 0) {
    evidence.skip("Ports and node selectors of Services", "The input does not point at one cloud.");
  }
  for (const subject of view ? [] : [SUBJECTS.servers, SUBJECTS.balancers, SUBJECTS.routes, SUBJECTS.leaks]) {
    evidence.skip(subject, "No cloud credentials were given.");
  }
}
