import { FOLDER_SLOT_SIZE } from "./fat-layout.ts";

export interface FatRecord {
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
export function readFatFolder(folder: Buffer, bits: number): FatRecord[] {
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
