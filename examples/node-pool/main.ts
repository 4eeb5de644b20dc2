// kubectl apply -f examples/node-pool/crd.yaml && npx tsx examples/node-pool/main.ts [cloud.conf]
// It uses Hetzner if HCLOUD_TOKEN is set and no cloud.conf is named, and otherwise OpenStack.
import { clusterIDOf, loadKubeConfig, runAsLeader } from "mooring/controllers";
import { connectHetzner } from "mooring/hetzner";
import { connectOpenStack } from "mooring/openstack";
import { poolController } from "./controller.ts";

const [cloudConf] = process.argv.slice(2);
const kubernetes = await loadKubeConfig();
const clusterID = await clusterIDOf(kubernetes);
const cloud =
  process.env.HCLOUD_TOKEN && !cloudConf
    ? await connectHetzner({ clusterID })
    : await connectOpenStack({ clusterID, cloudConf });

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
const controller = poolController({ kubernetes, servers: cloud.servers });
await runAsLeader({ kubernetes, name: "node-pool", signal: stopping.signal }, controller.run);
await cloud.close();
