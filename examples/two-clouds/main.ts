// One process for a cluster with Nodes on OpenStack and on Hetzner.
// It reads KUBECONFIG, the OS_* variables and HCLOUD_TOKEN.
import { KubeConfig } from "@kubernetes/client-node";
import { clusterIDOf, createControllers, runAsLeader } from "mooring/controllers";
import { connectHetzner } from "mooring/hetzner";
import { connectOpenStack } from "mooring/openstack";

const kubernetes = new KubeConfig();
kubernetes.loadFromDefault();
const clusterID = await clusterIDOf(kubernetes);
const clouds = await Promise.all([connectOpenStack({ clusterID }), connectHetzner({ clusterID })]);

const stop = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());

const logger = {
  debug() {},
  info: (_: object, message: string) => console.log(message),
  warn: (_: object, message: string) => console.warn(message),
};

const managers = clouds.map((cloud) =>
  createControllers({
    cloud,
    kubernetes,
    logger,
    // Each kubelet says where it runs, with --node-labels=example.com/cloud=openstack or =hcloud.
    nodeSelector: `example.com/cloud=${cloud.name}`,
    // A Service without a class gets its balancer from OpenStack.
    loadBalancerClass: cloud.name === "hcloud" ? "example.com/hcloud" : undefined,
    // One cloud's routes cannot reach the other's pods, so the network plugin has to tunnel.
    controllers: ["node", "lifecycle", "service"],
  }),
);

try {
  await runAsLeader({ kubernetes, logger, signal: stop.signal }, async (leading) => {
    await Promise.all(managers.map((manager) => manager.run(leading)));
  });
} finally {
  await Promise.all(clouds.map((cloud) => cloud.close()));
}
