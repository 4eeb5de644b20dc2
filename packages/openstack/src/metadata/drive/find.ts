import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { CloudError, isCloudError } from "@mooring/core";
import { listSome } from "@mooring/core/driver";
import { withVolume } from "./open.ts";

/** On vfat it is often in capitals. */
const LABEL = /^config-2[ \0]*$/i;

/** CD drives, disks, and their partitions: Ironic puts the config drive in a partition. */
const DISK = /^(sr\d+|(vd|sd|hd|xvd)[a-z]+\d*|nvme\d+n\d+(p\d+)?)$/;

const namesIn = (folder: string) => readdir(folder).catch((): string[] => []);

/** The path of the device that is labelled `config-2`. */
export async function findConfigDrive(signal: AbortSignal | undefined, devices = "/dev"): Promise<string> {
  const byLabel = join(devices, "disk", "by-label");
  const link = (await namesIn(byLabel)).find((name) => LABEL.test(name));
  if (link) return join(byLabel, link);

  // Those links are udev's, and a container has none.
  const unreadable: string[] = [];
  for (const name of (await namesIn(devices)).filter((entry) => DISK.test(entry)).sort()) {
    const path = join(devices, name);
    try {
      if (LABEL.test(await withVolume(path, signal, (volume) => volume.label()))) return path;
    } catch (error) {
      if (!isCloudError(error)) throw error;
      if (error.cause !== undefined) unreadable.push(name);
    }
  }
  const unseen = unreadable.length > 0 ? `, but ${listSome(unreadable)} could not be read` : "";
  throw new CloudError(`Config drive: no device in ${devices} has the label config-2${unseen}.`, {
    code: "not-found",
    hint: "A server has a config drive only if it was created with one, and a pod must be given the device.",
  });
}
