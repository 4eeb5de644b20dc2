import { readFileSync } from "node:fs";
import { isCloudError } from "@mooring/core";
import fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { failureOf, skipWithout } from "../../../../test/support/scratch.ts";
import { readEverything } from "../../src/metadata/documents.ts";
import { Image } from "../../src/metadata/drive/image.ts";
import { openVolume, volumeFiles } from "../../src/metadata/drive/open.ts";
import { readFatLayout } from "../../src/metadata/drive/vfat.ts";
import { driveFiles, ID, makeISO, makeVfat, TOOLS } from "./drives.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 400);

/** Reads an image in memory. `reads` gets the offset and length of each read. */
async function readBytes(bytes: Buffer, reads: [number, number][] = []) {
  async function read(buffer: Buffer, _: number, length: number, offset: number) {
    expect(Number.isSafeInteger(offset) && offset >= 0).toBe(true);
    reads.push([offset, length]);
    return { buffer, bytesRead: bytes.subarray(offset, offset + length).copy(buffer) };
  }
  const volume = await openVolume(new Image("drive", { read }));
  await volume?.label();
  return (
    volume &&
    readEverything({ files: volumeFiles(volume, "drive"), source: "configDrive", region: undefined })
  );
}

const IMAGES = {
  "Rock Ridge": () => makeISO({ ...driveFiles(), ["n".repeat(250)]: "" }, ["-r"]),
  Joliet: () => makeISO(driveFiles(), ["-J"]),
  FAT12: () => makeVfat(driveFiles(), 12),
  FAT16: () => makeVfat(driveFiles(), 16),
  FAT32: () => makeVfat(driveFiles(), 32),
};

beforeEach((context) => skipWithout(TOOLS, context));

describe.for(Object.entries(IMAGES))("%s", ([, make]) => {
  it("is read only where needed", async () => {
    const reads = [];
    expect((await readBytes(readFileSync(make()), reads))?.id).toBe(ID);
    expect(reads.length).toBeLessThan(25);
    expect(reads.reduce((sum, [, length]) => sum + length, 0)).toBeLessThan(64 * 1024);
  });

  it("gives metadata or a CloudError, however it is damaged", async () => {
    const bytes = readFileSync(make());
    const reads = [];
    await readBytes(bytes, reads);
    // Most of an image is never looked at, so the damage goes to the start of what is.
    const place = fc
      .tuple(fc.constantFrom(...reads), fc.nat(511))
      .map(([[offset, length], at]) => offset + (at % length));
    const edit = fc.tuple(place, fc.oneof(fc.constantFrom(0, 1, 2, 0x7f, 0xff), fc.nat(255)));
    const outcomes = new Set<string>();
    const property = fc.asyncProperty(
      fc.array(edit, { minLength: 1, maxLength: 60, size: "max" }),
      fc.option(place, { freq: 2 }),
      async (edits, end) => {
        const before = edits.map(([at]) => bytes[at]);
        for (const [at, value] of edits) bytes[at] = value;
        try {
          outcomes.add((await readBytes(bytes.subarray(0, end ?? undefined))) ? "read" : "unknown format");
        } catch (error) {
          if (!isCloudError(error)) throw error;
          outcomes.add(/is damaged/.test(error.message) ? "damaged" : "other");
        } finally {
          for (const [i, [at]] of edits.entries()) bytes[at] = before[i];
        }
      },
    );
    await fc.assert(property, { seed: 9660, numRuns: RUNS });
    expect([...outcomes]).toEqual(expect.arrayContaining(["read", "damaged"]));
  });
});

describe("names the damage", () => {
  const reasonOf = async (bytes: Buffer) => (await failureOf(readBytes(bytes))).message;

  it.for([
    ["runs in a circle", (cluster) => cluster],
    ["leads outside the file system", () => 0xfff0],
  ])("of a chain of clusters that %s", async ([reason, successor]) => {
    const bytes = readFileSync(IMAGES.FAT16());
    const cluster = bytes.readUInt16LE(bytes.indexOf("OPENST~1") + 26);
    bytes.writeUInt16LE(successor(cluster), readFatLayout(bytes).tableOffset + 2 * cluster);
    expect(await reasonOf(bytes)).toBe(`Config drive: drive is damaged: a chain of clusters ${reason}.`);
  });

  it("of a file that claims 4 GiB, without allocating them", async () => {
    const bytes = readFileSync(IMAGES["Rock Ridge"]());
    bytes.writeUInt32LE(2 ** 32 - 1, bytes.indexOf("META_DAT.JSO") - 33 + 10);
    expect(await reasonOf(bytes)).toMatch(/more than 4 MiB/);
  });

  it("of a name that continues in itself", async () => {
    const bytes = readFileSync(IMAGES["Rock Ridge"]());
    const field = bytes.indexOf("CE\x1c\x01", bytes.indexOf("NNNNNNNN"));
    bytes.writeUInt32LE(0, field + 4);
    bytes.writeUInt32LE(field, field + 12);
    bytes.writeUInt32LE(28, field + 20);
    expect(await reasonOf(bytes)).toMatch(/name never ends/);
  });

  it("of a copy that was cut off", async () => {
    expect(await reasonOf(readFileSync(IMAGES.Joliet()).subarray(0, 20 * 2048))).toMatch(
      /ends before its contents/,
    );
  });

  it("of an image that asks for read after read", async () => {
    const image = new Image("drive", { read: async (buffer) => ({ buffer, bytesRead: 1 }) });
    const error = await failureOf(Promise.all(Array.from({ length: 5_000 }, () => image.read(0, 1))));
    expect(error.message).toMatch(/far more reading/);
  });
});
