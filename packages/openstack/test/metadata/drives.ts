import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { scratchFolder, TOOL_ENV } from "../../../../test/support/scratch.ts";

export const ID = "0b5e7c1a-8f0d-4a63-b1de-7a1f6f0c2e44";
export const VOLUME_ID = "d3a0e2f7-1c4b-4c0e-8a55-0e9b6b1f7c20";

export const META_DATA = {
  uuid: ID,
  name: "Wörker 1",
  hostname: "worker-1.novalocal",
  availability_zone: "zone a/1",
  project_id: "p1",
  launch_index: 0,
  admin_pass: "root-s3cret",
  meta: { role: "worker" },
  public_keys: { ops: "ssh-ed25519 AAAA" },
  devices: [
    { type: "nic", bus: "pci", address: "0000:00:03.0", mac: "fa:16:3e:00:00:01", tags: ["storage"] },
    { type: "disk", bus: "scsi", address: "0:0:0:1", serial: VOLUME_ID, tags: ["data"] },
  ],
};

/** Not text, and longer than a cluster. */
export const USER_DATA = gzipSync(Buffer.from(Array.from({ length: 9_000 }, (_, i) => (i * i) % 251)), {
  level: 0,
});

export function driveFiles(version = "latest") {
  const networkData = {
    links: [
      { id: "tap0", type: "ovs", ethernet_mac_address: "fa:16:3e:00:00:01", mtu: null, vif_id: "port-1" },
    ],
    networks: [{ id: "network0", type: "ipv4", link: "tap0", network_id: "net-1", ip_address: "10.0.0.5" }],
  };
  return {
    [`openstack/${version}/meta_data.json`]: JSON.stringify(META_DATA),
    [`openstack/${version}/network_data.json`]: JSON.stringify(networkData),
    [`openstack/${version}/user_data`]: USER_DATA,
    [`openstack/${version}/vendor_data.json`]: '"#cloud-config"',
    [`openstack/${version}/vendor_data2.json`]: '{"static":{"a":1}}',
  };
}

export const TOOLS = ["genisoimage", "mkfs.vfat", "mcopy"];

export const run = (tool: string, ...args: string[]) =>
  execFileSync(tool, args, { env: TOOL_ENV, stdio: "pipe" });

/** What Nova passes to genisoimage. */
const NOVA_FLAGS = ["-ldots", "-allow-lowercase", "-allow-multidot", "-l", "-J", "-r"];

export function makeISO(files, flags = NOVA_FLAGS, label = "config-2"): string {
  const image = join(scratchFolder(), "drive.iso");
  run(
    "genisoimage",
    "-quiet",
    "-no-pad",
    "-input-charset",
    "iso8859-1",
    "-V",
    label,
    ...flags,
    "-o",
    image,
    scratchFolder(files),
  );
  return image;
}

const KIB_BY_BITS = { 12: 360, 16: 4_096, 32: 34_000 };

export function makeVfat(files, bits: 12 | 16 | 32 = 16, label = "config-2"): string {
  const image = join(scratchFolder(), "drive.img");
  run(
    "mkfs.vfat",
    "--invariant",
    "-C",
    "-F",
    `${bits}`,
    "-s",
    "1",
    "-n",
    label,
    image,
    `${KIB_BY_BITS[bits]}`,
  );
  if (files) copyToVfat(image, files);
  return image;
}

export function copyToVfat(image: string, files): void {
  run("mcopy", "-s", "-i", image, join(scratchFolder(files), "openstack"), "::");
}
