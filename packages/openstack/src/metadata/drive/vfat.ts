import { type FatRecord, readFatFolder } from "./fat-folder.ts";
import { BOOT_SECTOR_SIZE, type FatLayout, readFatLayout } from "./fat-layout.ts";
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
