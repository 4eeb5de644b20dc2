/**
 * A small cloud controller on Mooring's public API. `reconcile.ts` is the part to copy.
 *
 *   npm start                                         on fakes of both clouds
 *   npm start -- --kubeconfig FILE [--cloud-provider openstack|hcloud]
 *                [--cloud-config FILE] [--cluster-cidr CIDR]
 *
 * A real cluster is used only with --kubeconfig, so that trying the demo can never change one.
 */
import { parseArgs } from "node:util";
import { createRegistry, isCloudError } from "mooring/core";
import { hetzner } from "mooring/hetzner";
import { openstack } from "mooring/openstack";
import { connectCluster } from "./cluster.ts";
import { reconcile } from "./reconcile.ts";
import { printRows } from "./table.ts";

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values: flags } = parseArgs({
    options: { kubeconfig: text, "cloud-provider": text, "cloud-config": text, "cluster-cidr": text },
  });
  if (Object.keys(flags).length === 0) {
    await (await import("./demo.ts")).demo();
    return console.log("To work on a real cluster and cloud: npm start -- --kubeconfig FILE");
  }
  if (!flags.kubeconfig) throw new Error("Name the cluster to work on with --kubeconfig FILE.");

  const cluster = await connectCluster(flags.kubeconfig);
  const hasHetznerToken = process.env.HCLOUD_TOKEN ?? process.env.HCLOUD_TOKEN_FILE;
  const name =
    flags["cloud-provider"] ?? (hasHetznerToken && !flags["cloud-config"] ? "hcloud" : "openstack");
  const cloud = await createRegistry([openstack, hetzner]).connect(name, {
    cloudConfig: flags["cloud-config"],
    clusterID: cluster.id,
    clusterCIDRs: flags["cluster-cidr"]?.split(","),
    logger: { debug() {}, info() {}, warn: (_, message) => console.error(`warning: ${message}`) },
  });
  try {
    printRows(cloud.name, await reconcile(cloud, cluster));
  } finally {
    await cloud.close();
  }
}

main().catch((error: unknown) => {
  console.error(isCloudError(error) ? `${error.message}\n${error.hint}` : String(error));
  process.exitCode = 1;
});
