import { buildNode } from "@mooring/core/testing";
import { expect } from "vitest";
import { clusterOf } from "./support.ts";
import { flat } from "./world.ts";

// The cases of fixes.slow.test.ts whose advice is about a part of Cluster API.

const set = Object.assign;
const unmet = (reason) => [{ type: "Ready", status: "False", reason }];

/**
 * Takes a control-plane Machine and a worker through Cluster API's stages, each as far as `parts` lets it get.
 * The function that it gives mends parts, and lets the Machines go on.
 */
function clusterAPI(w, faults = {}) {
  const parts = {
    hasInfrastructure: true,
    bootstraps: ["a", "b"],
    hasQuota: true,
    reportsIDs: true,
    kubeletsReachAPI: true,
    linksNodes: true,
    ...faults,
  };
  const machines = w.servers.map(({ name }, i) => {
    w.remove(w.nodes[i]);
    return w.add({
      apiVersion: "cluster.x-k8s.io/v1beta2",
      kind: "Machine",
      metadata: {
        name,
        namespace: "default",
        labels: i === 0 ? { "cluster.x-k8s.io/control-plane": "" } : {},
      },
      spec: { clusterName: "c" },
    });
  });

  function advance(machine, server) {
    const [first] = machines;
    if (machine !== first && !first.status.nodeRef)
      return { conditions: unmet("WaitingForControlPlaneAvailable") };
    if (!parts.hasInfrastructure || !parts.bootstraps.includes(server.name))
      return { conditions: unmet("WaitingForBootstrapData") };
    if (!parts.hasQuota) return { conditions: unmet("ServerLimitExceeded") };
    if (parts.reportsIDs) machine.spec.providerID = server.providerID;
    if (!parts.kubeletsReachAPI) return {};
    if (!w.all("Node").some(({ metadata }) => metadata.name === server.name)) w.add(buildNode(server));
    return parts.linksNodes && machine.spec.providerID ? { nodeRef: { name: server.name } } : {};
  }

  function mend(mended = {}) {
    set(parts, mended);
    for (const [i, machine] of machines.entries()) machine.status = advance(machine, w.servers[i]);
  }
  mend();
  return mend;
}

const mended = (advice, fault, remedy) => (w) => {
  const mend = clusterAPI(w, fault);
  return [advice, () => mend(remedy)];
};
const switchedOff = (advice, part) => mended(advice, { [part]: false }, { [part]: true });

/** The doctor has only a dump of the Machines. Given the Nodes as it asks, it finds the `cause`. */
const withoutNodes = (part, cause) => (w) => {
  const mend = clusterAPI(w, { [part]: false });
  const dump = (name, value) => ({ name, content: JSON.stringify(value) });
  const give = (...more) => set(w.options, { inputs: [dump("machines", w.all("Machine")), ...more] });
  // kubectl get wraps every kind in a List, and the API server itself answers with a NodeList.
  const nodesBy = (fix) =>
    dump("nodes", {
      kind: fix.includes("get --raw /api/v1/nodes") ? "NodeList" : "List",
      items: w.all("Node"),
    });
  w.options = { cluster: undefined, cloud: undefined };
  give();
  async function follow({ fix }) {
    give(nodesBy(fix));
    expect(flat(await w.look()).map(({ code }) => code)).toEqual([cause, "machine-waiting"]);
    mend({ [part]: true });
    give(nodesBy(fix));
  }
  return [/workload cluster's Nodes/, follow];
};

export const MACHINE_CASES = {
  "machine-waiting, for the control plane": switchedOff(/first Machine has its Node/, "kubeletsReachAPI"),
  "machine-waiting, as the first Machine": switchedOff(/Cluster's infrastructure/, "hasInfrastructure"),
  "machine-waiting, though the control plane is up": mended(
    /bootstrap provider/,
    { bootstraps: ["a"] },
    { bootstraps: ["a", "b"] },
  ),
  "machine-not-provisioned": switchedOff(/Correct .* infrastructure provider's log/, "hasQuota"),
  "machine-without-id": switchedOff(/infrastructure provider sets that/, "reportsIDs"),
  "machine-no-node, for a kubelet that is cut off": switchedOff(/reach the API server/, "kubeletsReachAPI"),
  "machine-no-node, for the wrong cluster's Nodes": (w) => {
    const mend = clusterAPI(w, { linksNodes: false });
    const management = [
      w.objects[0],
      ...w.all("Machine"),
      buildNode({ name: "kind", providerID: "kind://1" }),
    ];
    w.options = { cluster: clusterOf(management), cloud: undefined };
    async function follow() {
      w.options = { management: clusterOf(management) };
      expect(flat(await w.look()).map(({ code }) => code)).toEqual(["machine-not-linked", "machine-waiting"]);
      mend({ linksNodes: true });
    }
    return [/not the management cluster's/, follow];
  },
  "machine-not-linked": switchedOff(/Cluster API's controller runs/, "linksNodes"),
  "machine-no-node-ref, with a Node": withoutNodes("linksNodes", "machine-not-linked"),
  "machine-no-node-ref, with none": withoutNodes("kubeletsReachAPI", "machine-no-node"),
  "machine-no-node-ref, as the Nodes' cluster is down": (w) => {
    const mend = clusterAPI(w, { kubeletsReachAPI: false });
    const cluster = { get: () => Promise.reject(new Error("ECONNREFUSED")) };
    w.options = { management: clusterOf(w.objects), cluster };
    const follow = () => mend({ kubeletsReachAPI: true }, delete w.options.cluster);
    return [/cloud-init and kubelet logs/, follow];
  },
};
