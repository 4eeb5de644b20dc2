// Runs the controllers as a program of one's own would, setting no V8 flag. It reads the flags of `mooring run`.
import { parseArgs } from "node:util";
import { clusterIDOf, createControllers, loadKubeConfig } from "mooring/controllers";
import { connectOpenStack } from "mooring/openstack";

const { values } = parseArgs({ strict: false });
const kubernetes = await loadKubeConfig({ kubeconfig: values.kubeconfig });
const cloud = await connectOpenStack({
  cloudConf: values["cloud-config"],
  clusterID: await clusterIDOf(kubernetes),
  clusterCIDRs: [values["cluster-cidr"]],
});
await createControllers({ cloud, kubernetes }).run(new AbortController().signal);
