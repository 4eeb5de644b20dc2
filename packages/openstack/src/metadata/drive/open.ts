import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { CloudError, isCloudError } from "@mooring/core";
import { listSome, MAX_METADATA_BYTES, type MetadataFiles } from "@mooring/core/driver";
import { accessError, driveError, type Entry, Image, openForReading, type Volume } from "./image.ts";
import { openISO9660 } from "./iso9660.ts";
import { openVfat } from "./vfat.ts";

type Signal = AbortSignal | undefined;

const HINT = "Name the drive itself: the device, an image of it, or the folder that holds openstack/.";

const unusableIn = (drive: string) => (path: string, problem: string) =>
  driveError(`${path} in ${drive}`, problem, HINT);

/** Runs `read` on a folder, an image file or a block device. Nothing is mounted. */
export async function readConfigDrive<T>(
  path: string,
  signal: Signal,
  read: (files: MetadataFiles) => Promise<T>,
): Promise<T> {
  const info = await stat(path).catch((error) => Promise.reject(accessError(path, error)));
  if (info.isDirectory()) return read(folderFiles(path));
  return withVolume(path, signal, (volume) => read(volumeFiles(volume, path)));
}

export async function withVolume<T>(
  path: string,
  signal: Signal,
  use: (volume: Volume) => Promise<T>,
): Promise<T> {
  const file = await openForReading(path).catch((error) => Promise.reject(accessError(path, error)));
  try {
    const volume = await openVolume(new Image(path, file, signal));
    if (!volume) throw driveError(path, "holds neither an ISO 9660 nor a vfat file system", HINT);
    return await use(volume);
  } finally {
    await file.close();
  }
}

export const openVolume = async (image: Image) => (await openISO9660(image)) ?? openVfat(image);

export function volumeFiles(volume: Volume, drive: string): MetadataFiles {
  const folders = new Map<string, Promise<Entry[]>>();

  /** Plain ISO 9660 names and 8.3 names are in capitals. */
  async function find(path: string): Promise<Entry | undefined> {
    const slash = path.lastIndexOf("/");
    const siblings = await entriesIn(path.slice(0, Math.max(0, slash)));
    return siblings.find(({ name }) => name.toLowerCase() === path.slice(slash + 1));
  }

  function entriesIn(path: string): Promise<Entry[]> {
    const entries =
      folders.get(path) ??
      (path === "" ? volume.list() : find(path).then((entry) => (entry?.isFolder ? entry.list() : [])));
    folders.set(path, entries);
    return entries;
  }

  return {
    read: (path) => find(path).then((entry) => (entry?.isFolder ? undefined : entry?.read())),
    list: async (path) => (await entriesIn(path)).map(({ name }) => name),
    unusable: unusableIn(drive),
  };
}

function folderFiles(drive: string): MetadataFiles {
  const unusable = unusableIn(drive);
  const unlessMissing = <T>(path: string, use: (fullPath: string) => Promise<T>) =>
    use(join(drive, path)).catch((error) => {
      if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
      throw accessError(join(drive, path), error);
    });
  return {
    async read(path) {
      const info = await unlessMissing(path, (file) => stat(file));
      if (!info?.isFile()) return undefined;
      if (info.size > MAX_METADATA_BYTES)
        throw unusable(path, `is larger than ${MAX_METADATA_BYTES / 2 ** 20} MiB`);
      return unlessMissing(path, (file) => readFile(file));
    },
    list: async (path) => (await unlessMissing(path, (folder) => readdir(folder))) ?? [],
    unusable,
  };
}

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
