import type { Entry, Image, Volume } from "./image.ts";

const SECTOR = 2_048;
const FIRST_DESCRIPTOR = 16;
const MAX_DESCRIPTORS = 32;
const DESCRIPTOR = { primary: 1, supplementary: 2, end: 255 };
/** Where things are in a volume descriptor. */
const VOLUME = { label: 40, escapes: 88, blockSize: 128, root: 156 };
/** Where things are in a directory record. */
const RECORD = { attributeBlocks: 1, block: 2, size: 10, flags: 25, nameLength: 32, name: 33 };
const IS_FOLDER = 0x02;

type Naming = (record: Buffer) => Promise<string> | string;

/** `undefined` if the image is not ISO 9660. */
export async function openISO9660(image: Image): Promise<Volume | undefined> {
  const descriptors = await readDescriptors(image);
  if (descriptors.length === 0) return undefined;
  const primary = descriptors.find(([type]) => type === DESCRIPTOR.primary);
  if (!primary) throw image.damaged("it has no primary volume descriptor");
  const blockSize = primary.readUInt16LE(VOLUME.blockSize);
  if (![512, 1_024, 2_048].includes(blockSize)) throw image.damaged("its block size is impossible");

  function contentOf(record: Buffer): Promise<Buffer> {
    const block = record.readUInt32LE(RECORD.block) + record.readUInt8(RECORD.attributeBlocks);
    return image.read(block * blockSize, record.readUInt32LE(RECORD.size));
  }

  async function entriesOf(folder: Buffer, nameOf: Naming): Promise<Entry[]> {
    const entries: Entry[] = [];
    // The first two records are the folder itself and its parent.
    for (const record of splitRecords(folder, image).slice(2)) {
      entries.push({
        name: await nameOf(record),
        isFolder: (record.readUInt8(RECORD.flags) & IS_FOLDER) !== 0,
        read: () => contentOf(record),
        list: async () => entriesOf(await contentOf(record), nameOf),
      });
    }
    return entries;
  }

  const rootOf = (descriptor: Buffer) => contentOf(descriptor.subarray(VOLUME.root));
  return {
    label: async () => primary.toString("latin1", VOLUME.label, VOLUME.label + 32),
    async list() {
      const root = await rootOf(primary);
      const [self] = splitRecords(root, image);
      const skip = self && rockRidgeSkip(extensionsOf(self));
      if (skip !== undefined) {
        const nameOf = async (record: Buffer) =>
          (await readRockRidgeName(extensionsOf(record).subarray(skip), image, blockSize)) ??
          plainName(record);
        return entriesOf(root, nameOf);
      }
      const joliet = descriptors.find(isJoliet);
      return joliet ? entriesOf(await rootOf(joliet), jolietName) : entriesOf(root, plainName);
    },
  };
}

async function readDescriptors(image: Image): Promise<Buffer[]> {
  const descriptors: Buffer[] = [];
  while (descriptors.length < MAX_DESCRIPTORS) {
    const sector = await image.readUpTo((FIRST_DESCRIPTOR + descriptors.length) * SECTOR, SECTOR);
    if (sector.length < SECTOR || sector.toString("latin1", 1, 6) !== "CD001") break;
    descriptors.push(sector);
    if (sector[0] === DESCRIPTOR.end) break;
  }
  return descriptors;
}

const isJoliet = (descriptor: Buffer) =>
  descriptor[0] === DESCRIPTOR.supplementary &&
  /^%\/[@CE]$/.test(descriptor.toString("latin1", VOLUME.escapes, VOLUME.escapes + 3));

function splitRecords(folder: Buffer, image: Image): Buffer[] {
  const records: Buffer[] = [];
  for (let at = 0; at < folder.length; ) {
    const length = folder.readUInt8(at);
    if (length === 0) {
      // A record never crosses into the next sector, so the rest of this one is padding.
      at += SECTOR - (at % SECTOR);
      continue;
    }
    const record = folder.subarray(at, at + length);
    if (record.length < RECORD.name + (record[RECORD.nameLength] ?? 0))
      throw image.damaged("a folder has a record that is cut short");
    records.push(record);
    at += length;
  }
  return records;
}

const nameEnd = (record: Buffer) => RECORD.name + record.readUInt8(RECORD.nameLength);

/** What follows the name, which is padded to an even offset. */
const extensionsOf = (record: Buffer) => record.subarray(nameEnd(record) + (nameEnd(record) % 2));

/** `USER_DATA.;1` is version 1 of `USER_DATA`. */
const withoutVersion = (name: string) => name.replace(/\.?(;\d+)?$/, "");

const plainName = (record: Buffer) => withoutVersion(record.toString("latin1", RECORD.name, nameEnd(record)));

const jolietName = (record: Buffer) =>
  withoutVersion(new TextDecoder("utf-16be").decode(record.subarray(RECORD.name, nameEnd(record))));

/** A name of 255 bytes needs one. */
const MAX_CONTINUATIONS = 8;

/** Each field of a record's extensions is two letters, its length, a version and its data. */
function* fieldsOf(area: Buffer): Generator<{ tag: string; data: Buffer }> {
  for (let at = 0; at + 4 <= area.length; ) {
    const [tag, length] = [area.toString("latin1", at, at + 2), area.readUInt8(at + 2)];
    if (length < 4 || tag === "ST") return;
    yield { tag, data: area.subarray(at + 4, at + length) };
    at += length;
  }
}

/** From the root's own record: how many bytes precede the fields of every other. `undefined` without Rock Ridge. */
function rockRidgeSkip(rootExtensions: Buffer): number | undefined {
  const [first] = fieldsOf(rootExtensions);
  return first?.tag === "SP" ? first.data[2] : undefined;
}

/** A name comes in `NM` fields, and a `CE` field says where more fields are. */
async function readRockRidgeName(
  extensions: Buffer,
  image: Image,
  blockSize: number,
): Promise<string | undefined> {
  const parts: Buffer[] = [];
  let area = extensions;
  for (let followed = 0; followed <= MAX_CONTINUATIONS; followed++) {
    const fields = [...fieldsOf(area)];
    parts.push(...fields.flatMap(({ tag, data }) => (tag === "NM" ? [data.subarray(1)] : [])));
    const next = fields.find(({ tag, data }) => tag === "CE" && data.length >= 24)?.data;
    if (!next) return parts.length > 0 ? Buffer.concat(parts).toString() : undefined;
    const offset = next.readUInt32LE(0) * blockSize + next.readUInt32LE(8);
    area = await image.read(offset, Math.min(next.readUInt32LE(16), blockSize));
  }
  throw image.damaged("a file's name never ends");
}
