// npx tsx examples/remediation/main.ts [cloud.conf]
// It uses Hetzner if HCLOUD_TOKEN is set and no cloud.conf is named, and otherwise OpenStack.
import { clusterIDOf, loadKubeConfig, runAsLeader } from "mooring/controllers";
import { connectHetzner } from "mooring/hetzner";
import { connectOpenStack } from "mooring/openstack";
import { remediationController } from "./controller.ts";

const [cloudConf] = process.argv.slice(2);
const kubernetes = await loadKubeConfig();
const clusterID = await clusterIDOf(kubernetes);
const cloud =
  process.env.HCLOUD_TOKEN && !cloudConf
    ? await connectHetzner({ clusterID })
    : await connectOpenStack({ clusterID, cloudConf });

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
const controller = remediationController({ kubernetes, servers: cloud.servers });
await runAsLeader({ kubernetes, name: "remediation", signal: stopping.signal }, controller.run);
await cloud.close();
