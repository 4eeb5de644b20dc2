import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { MAX_METADATA_BYTES, type MetadataFiles } from "@mooring/core/driver";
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
