/** Says what each providerID on the command line names: `tsx main.ts hcloud://4711`. */
import { createRegistry } from "mooring/core";
import { hetzner, hetznerID } from "mooring/hetzner";
import { openstack, openstackID } from "mooring/openstack";

const SAMPLES = [
  openstackID.format({ id: "7b9c0e52-1f0a-4c57-9a55-3d2f6b1c8e41", region: "RegionOne" }),
  hetznerID.format({ kind: "robot", id: 321 }, "hcloud-bm"),
  "hcloud:///4711",
  "k3s://worker-1",
];

const clouds = createRegistry([openstack, hetzner]);
const given = process.argv.slice(2);

for (const text of given.length > 0 ? given : SAMPLES) {
  const cloud = clouds.forProviderID(text);
  const result = cloud?.providerID.safeParse(text);
  if (!result) console.log(`${text}: of neither cloud`);
  else if (result.ok) console.log(`${text}: ${cloud?.name} ${JSON.stringify(result.value)}`);
  else console.log(`${text}: ${result.error.message} ${result.error.hint}`);
}

console.log(`One machine, two spellings: ${hetznerID.same("hcloud://bm-321", "hrobot://321")}`);
