import type { Image } from "./image.ts";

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
export function rockRidgeSkip(rootExtensions: Buffer): number | undefined {
  const [first] = fieldsOf(rootExtensions);
  return first?.tag === "SP" ? first.data[2] : undefined;
}

/** A name comes in `NM` fields, and a `CE` field says where more fields are. */
export async function readRockRidgeName(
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
