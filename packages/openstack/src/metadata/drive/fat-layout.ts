/** Where the parts of a FAT file system are, in bytes. */
export interface FatLayout {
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

export const BOOT_SECTOR_SIZE = 512;
export const FOLDER_SLOT_SIZE = 32;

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
