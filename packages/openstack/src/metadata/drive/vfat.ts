import type { Entry, Image, Volume } from "./image.ts";

const FIRST_CLUSTER = 2;
const TABLE_PAGE_SIZE = 4_096;
/** An entry of the table that is this large ends a chain. */
const END_OF_CHAIN = { 12: 0xff8, 16: 0xfff8, 32: 0xffffff8 };

/** `undefined` if the image is not FAT12, FAT16 or FAT32. */
export async function openVfat(image: Image): Promise<Volume | undefined> {
  const layout = readFatLayout(await image.readUpTo(0, BOOT_SECTOR_SIZE));
  if (!layout) return undefined;
  const { bits, rootCluster, rootOffset, dataOffset } = layout;
  const readChain = chainReader(image, layout);

  async function readFile({ cluster, size }: FatRecord): Promise<Buffer> {
    image.requireSize(size);
    const content = size === 0 ? Buffer.alloc(0) : await readChain(cluster);
    if (content.length < size) throw image.damaged("a file has fewer clusters than its size needs");
    return content.subarray(0, size);
  }

  const entriesOf = (records: readonly FatRecord[]): Entry[] =>
    records
      .filter(({ kind }) => kind !== "label")
      .map((record) => ({
        name: record.name,
        isFolder: record.kind === "folder",
        read: () => readFile(record),
        list: async () => entriesOf(readFatFolder(await readChain(record.cluster), bits)),
      }));

  const readRoot = async () =>
    readFatFolder(
      await (bits === 32 ? readChain(rootCluster) : image.read(rootOffset, dataOffset - rootOffset)),
      bits,
    );

  return {
    // Windows changes only the label in the root folder, and not its copy in the boot sector.
    label: async () => (await readRoot()).find(({ kind }) => kind === "label")?.name ?? layout.label,
    list: async () => entriesOf(await readRoot()),
  };
}

/** Gives a function that reads a chain of clusters, with one read for each unbroken run of them. */
function chainReader(image: Image, { bits, tableOffset, dataOffset, clusterSize, clusterCount }: FatLayout) {
  const pages = new Map<number, Buffer>();

  async function clusterAfter(cluster: number): Promise<number> {
    const at = Math.floor((cluster * bits) / 8);
    const start = at - (at % TABLE_PAGE_SIZE);
    // A byte more, because an entry of 12 bits can straddle two pages.
    const page = pages.get(start) ?? (await image.read(tableOffset + start, TABLE_PAGE_SIZE + 1));
    pages.set(start, page);
    if (bits === 32) return page.readUInt32LE(at - start) & 0xfffffff;
    const word = page.readUInt16LE(at - start);
    if (bits === 16) return word;
    return cluster % 2 === 0 ? word & 0xfff : word >> 4;
  }

  return async (first: number): Promise<Buffer> => {
    const seen = new Set<number>();
    const runs: { start: number; length: number }[] = [];
    for (let cluster = first; cluster < END_OF_CHAIN[bits]; cluster = await clusterAfter(cluster)) {
      if (cluster < FIRST_CLUSTER || cluster >= FIRST_CLUSTER + clusterCount)
        throw image.damaged("a chain of clusters leads outside the file system");
      if (seen.has(cluster)) throw image.damaged("a chain of clusters runs in a circle");
      image.requireSize(seen.add(cluster).size * clusterSize);
      const run = runs.at(-1);
      if (run && run.start + run.length === cluster) run.length += 1;
      else runs.push({ start: cluster, length: 1 });
    }
    const pieces: Buffer[] = [];
    for (const { start, length } of runs)
      pieces.push(await image.read(dataOffset + (start - FIRST_CLUSTER) * clusterSize, length * clusterSize));
    return Buffer.concat(pieces);
  };
}

/** Where the parts of a FAT file system are, in bytes. */
interface FatLayout {
  /** The width of an entry in the allocation table. */
  readonly bits: 12 | 16 | 32;
  readonly tableOffset: number;
  /** FAT12 and FAT16 have their root folder between this and `dataOffset`. */
  readonly rootOffset: number;
  /** FAT32 has it in clusters, like any other folder. */
  readonly rootCluster: number;
  readonly dataOffset: number;
  readonly clusterSize: number;
  readonly clusterCount: number;
  readonly label: string;
}

const BOOT_SECTOR_SIZE = 512;
const FOLDER_SLOT_SIZE = 32;

const MAX_FAT12_CLUSTERS = 4_084;

/** `undefined` if this is not the boot sector of a FAT file system. */
export function readFatLayout(boot: Buffer): FatLayout | undefined {
  if (boot.length < BOOT_SECTOR_SIZE || boot.readUInt16BE(510) !== 0x55aa) return undefined;
  const sectorSize = boot.readUInt16LE(11);
  const clusterSize = boot.readUInt8(13) * sectorSize;
  const tableOffset = boot.readUInt16LE(14) * sectorSize;
  const tableCount = boot.readUInt8(16);
  if (![512, 1_024, 2_048, 4_096].includes(sectorSize) || !clusterSize || !tableOffset || !tableCount)
    return undefined;

  const isFat32 = boot.readUInt16LE(22) === 0;
  const tableSize = (isFat32 ? boot.readUInt32LE(36) : boot.readUInt16LE(22)) * sectorSize;
  const rootOffset = tableOffset + tableCount * tableSize;
  const rootSectors = Math.ceil((boot.readUInt16LE(17) * FOLDER_SLOT_SIZE) / sectorSize);
  const dataOffset = rootOffset + rootSectors * sectorSize;
  const totalSize = (boot.readUInt16LE(19) || boot.readUInt32LE(32)) * sectorSize;
  const clusterCount = Math.floor((totalSize - dataOffset) / clusterSize);
  const labelAt = isFat32 ? 71 : 43;
  const narrowBits = clusterCount > MAX_FAT12_CLUSTERS ? 16 : 12;
  return {
    bits: isFat32 ? 32 : narrowBits,
    tableOffset,
    rootOffset,
    rootCluster: boot.readUInt32LE(44),
    dataOffset,
    clusterSize,
    clusterCount,
    label: boot.toString("latin1", labelAt, labelAt + 11),
  };
}

interface FatRecord {
  readonly name: string;
  readonly kind: "file" | "folder" | "label";
  readonly cluster: number;
  readonly size: number;
}

/** Where things are in a slot of a folder. */
const SLOT = { attributes: 11, checksum: 13, clusterHigh: 20, clusterLow: 26, size: 28 };
const ATTRIBUTE = { label: 0x08, folder: 0x10, longName: 0x0f };
const FIRST_BYTE = { end: 0x00, deleted: 0xe5 };
/** Marks the last part of a long name, which is stored first. */
const LAST_PART = 0x40;
const MAX_NAME_PARTS = 20;

/** A long name is spread over the slots before the one that has the 8.3 name. */
function readFatFolder(folder: Buffer, bits: number): FatRecord[] {
  const records: FatRecord[] = [];
  let parts: Buffer[] = [];
  for (let at = 0; at + FOLDER_SLOT_SIZE <= folder.length; at += FOLDER_SLOT_SIZE) {
    const slot = folder.subarray(at, at + FOLDER_SLOT_SIZE);
    const [first, attributes] = [slot.readUInt8(0), slot.readUInt8(SLOT.attributes)];
    if (first === FIRST_BYTE.end) break;
    if (first === FIRST_BYTE.deleted) {
      parts = [];
    } else if (attributes === ATTRIBUTE.longName) {
      parts = first & LAST_PART ? [slot] : [slot, ...parts.slice(0, MAX_NAME_PARTS)];
    } else {
      const kind = kindOf(attributes);
      const high = bits === 32 ? slot.readUInt16LE(SLOT.clusterHigh) : 0;
      records.push({
        name: kind === "label" ? slot.toString("latin1", 0, 11) : (longName(parts, slot) ?? shortName(slot)),
        kind,
        cluster: high * 0x10000 + slot.readUInt16LE(SLOT.clusterLow),
        size: slot.readUInt32LE(SLOT.size),
      });
      parts = [];
    }
  }
  return records;
}

function kindOf(attributes: number): FatRecord["kind"] {
  if (attributes & ATTRIBUTE.label) return "label";
  return attributes & ATTRIBUTE.folder ? "folder" : "file";
}

function longName(parts: readonly Buffer[], slot: Buffer): string | undefined {
  // Parts left behind by an earlier file have the checksum of that file's 8.3 name.
  const checksum = slot.subarray(0, 11).reduce((sum, byte) => ((sum << 7) + (sum >> 1) + byte) & 0xff, 0);
  if (parts.length === 0 || parts.some((part) => part[SLOT.checksum] !== checksum)) return undefined;
  const pieces = parts.flatMap((part) => [part.subarray(1, 11), part.subarray(14, 26), part.subarray(28)]);
  return Buffer.concat(pieces).toString("utf16le").split("\0")[0];
}

function shortName(slot: Buffer): string {
  const [stem, extension] = [slot.toString("latin1", 0, 8), slot.toString("latin1", 8, 11)];
  return [stem.trimEnd(), extension.trimEnd()].filter(Boolean).join(".");
}
