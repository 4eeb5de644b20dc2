// One set of controllers for a cluster with Nodes on OpenStack and on Hetzner.
// It reads KUBECONFIG, the OS_* variables and HCLOUD_TOKEN.
// A Service gets its balancer from OpenStack, unless it has the annotation mooring.provider: hetzner.
import { clusterIDOf, createControllers, loadKubeConfig, runAsLeader } from "mooring/controllers";
import { connectProviders } from "mooring/core";
import { hetzner } from "mooring/hetzner";
import { openstack } from "mooring/openstack";

const logger = {
  debug() {},
  info: (_: object, message: string) => console.log(message),
  warn: (_: object, message: string) => console.warn(message),
};

const kubernetes = await loadKubeConfig();
// This is combineProviders, for members that are not connected yet. If one cloud is down, the other is served meanwhile.
const cloud = await connectProviders(
  { openstack: { definition: openstack }, hetzner: { definition: hetzner } },
  { clusterID: await clusterIDOf(kubernetes), logger },
);

const stop = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());

// One cloud's routes cannot reach the other's pods, so the network plugin has to tunnel.
const controllers = createControllers({
  cloud,
  kubernetes,
  logger,
  controllers: ["node", "lifecycle", "service"],
});
try {
  await runAsLeader({ kubernetes, logger, signal: stop.signal }, controllers.run);
} finally {
  await cloud.close();
}
