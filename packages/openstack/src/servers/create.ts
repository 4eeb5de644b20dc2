import { CloudError } from "@mooring/core";
import { allEnded, type DesiredServer, quote } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WireFlavor } from "../api/nova.ts";
import type { Session } from "../api/session.ts";
import { type Catalogs, type Image, invalidSpec } from "./catalogs.ts";
import { type Extras, MADE_FROM } from "./spec.ts";

type Desired = DesiredServer<Extras>;

/**
 * The one request that makes a server. Nova makes the ports and the boot volume itself and deletes them with the
 * server, so a call that is cut off leaves no part without a whole.
 */
export async function prepareCreate(desired: Desired, catalogs: Catalogs, session: Session, signal: Signal) {
  const { name, zone, userData, extras } = desired;
  const { bootVolume, serverGroup, configDrive } = extras;
  const keyName = onlyKey(desired);
  checkBootVolume(extras, session);
  const idsOf = async (found: readonly Promise<{ id: string }>[]) =>
    (await allEnded(found)).map(({ id }) => id);
  const [flavor, image, networks, securityGroups, group] = await Promise.all([
    catalogs.flavors.find(desired.type, signal),
    catalogs.findImage(desired.image, signal),
    idsOf(
      desired.networks?.map((each) => catalogs.networks.find(each, signal)) ?? [
        catalogs.defaultNetwork(signal),
      ],
    ),
    idsOf(extras.securityGroups?.map((each) => catalogs.securityGroups.find(each, signal)) ?? []),
    serverGroup === undefined ? undefined : catalogs.serverGroups.find(serverGroup, signal),
    keyName === undefined ? undefined : catalogs.keyPairs.find(keyName, signal),
    zone === undefined ? undefined : checkZone(zone, catalogs, signal),
  ]);
  checkFit(image, flavor, extras);

  const server = {
    name,
    flavorRef: flavor.id,
    imageRef: bootVolume ? "" : image.id,
    block_device_mapping_v2: bootVolume && [
      {
        boot_index: 0,
        source_type: "image",
        uuid: image.id,
        destination_type: "volume",
        volume_size: bootVolume.sizeGiB,
        volume_type: bootVolume.type,
        delete_on_termination: true,
      },
    ],
    availability_zone: zone,
    // Nova reads an empty list as "any network".
    networks: networks.length > 0 ? networks.map((uuid) => ({ uuid })) : "none",
    security_groups: extras.securityGroups && [...new Set(securityGroups)].map((id) => ({ name: id })),
    key_name: keyName,
    user_data: userData ? Buffer.from(userData).toString("base64") : undefined,
    config_drive: configDrive,
    metadata: {
      ...desired.labels,
      [MADE_FROM.flavorID]: flavor.id,
      [MADE_FROM.imageID]: image.id,
      [MADE_FROM.imageName]: image.name ?? "",
    },
  };
  return { body: { server, "os:scheduler_hints": group && { group: group.id } }, redact: desired.redact };
}

export type CreateRequest = Awaited<ReturnType<typeof prepareCreate>>;

function onlyKey({ name, sshKeys = [] }: Desired): string | undefined {
  const keys = [...new Set(sshKeys)];
  if (keys.length <= 1) return keys[0];
  throw invalidSpec(
    `Server ${quote(name)} has ${keys.length} sshKeys, and Nova takes one key pair.`,
    "Keep one in sshKeys, and put the other public keys into userData, under cloud-init's ssh_authorized_keys.",
  );
}

function checkBootVolume({ bootVolume }: Extras, { nova, has }: Session): void {
  const unsupported = (message: string, hint: string) =>
    new CloudError(message, { code: "unsupported", hint });
  if (bootVolume && !has("block-storage"))
    throw unsupported("A boot volume needs Cinder, which the catalog lacks.", "Leave bootVolume out.");
  if (bootVolume?.type !== undefined && !nova.takesVolumeType)
    throw unsupported("This Nova is too old to choose a boot volume's type.", "Leave bootVolume.type out.");
}

async function checkZone(zone: string, { zones }: Catalogs, signal: Signal): Promise<void> {
  if ((await zones.find(zone, signal)).available) return;
  throw new CloudError(`The availability zone ${quote(zone)} has no host in service.`, {
    code: "no-capacity",
    hint: "Try another zone.",
  });
}

function checkFit(image: Image, flavor: WireFlavor, { bootVolume }: Extras): void {
  const needs = `The image ${quote(image.name ?? image.id)} needs`;
  if ((image.min_ram ?? 0) > flavor.ram) {
    throw invalidSpec(
      `${needs} ${image.min_ram} MiB of memory, and the flavor ${quote(flavor.name)} has ${flavor.ram}.`,
      "Choose a larger type.",
    );
  }
  // A flavor's disk of 0 means "as large as the image", where the cloud's policy allows that.
  const diskGiB = bootVolume?.sizeGiB ?? flavor.disk;
  if (diskGiB > 0 && (image.min_disk ?? 0) > diskGiB) {
    throw invalidSpec(
      `${needs} a disk of ${image.min_disk} GiB, and the server would have ${diskGiB}.`,
      `Set bootVolume to { sizeGiB: ${image.min_disk} } or more${bootVolume ? "" : ", or choose a larger type"}.`,
    );
  }
}
