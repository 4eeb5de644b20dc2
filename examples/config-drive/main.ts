// Prints the kubelet flags that tie a Node to its server, with no credentials, network or mount.
//   npx tsx examples/config-drive/main.ts /dev/sr0
//   npx tsx examples/config-drive/main.ts examples/config-drive/sample
import { isCloudError } from "mooring/core";
import { readOpenStackMetadata } from "mooring/openstack";

try {
  // Without a path, the drive is found by its label.
  const machine = await readOpenStackMetadata({ searchOrder: ["configDrive"], configDrive: process.argv[2] });
  const address = machine.network?.networks.find(({ type }) => type === "ipv4")?.address;

  console.log(`--provider-id=${machine.providerID}`);
  if (address) console.log(`--node-ip=${address}`);
  if (machine.zone) console.log(`--node-labels=topology.kubernetes.io/zone=${machine.zone}`);
  for (const { message } of machine.warnings) console.error(message);
} catch (error) {
  if (!isCloudError(error)) throw error;
  console.error(`${error.message}\n${error.hint}`);
  process.exitCode = 1;
}
