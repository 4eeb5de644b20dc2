import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { readOpenStackMetadata } from "@mooring/openstack";
import { beforeEach, describe, expect, it } from "vitest";
import { failureOf, scratchFile, scratchFolder, skipWithout } from "../../../../test/support/scratch.ts";
import { findConfigDrive, withVolume } from "../../src/metadata/drive/open.ts";
import {
  copyToVfat,
  driveFiles,
  ID,
  META_DATA,
  makeISO,
  makeVfat,
  run,
  TOOLS,
  USER_DATA,
  VOLUME_ID,
} from "./drives.ts";

const read = (configDrive: string) => readOpenStackMetadata({ configDrive });
const MAIN = "openstack/latest/meta_data.json";

describe("a folder", () => {
  it("gives every part, typed", async () => {
    const metadata = await read(scratchFolder(driveFiles()));
    expect(metadata).toEqual({
      providerID: `openstack:///${ID}`,
      id: ID,
      name: "Wörker 1",
      hostname: "worker-1.novalocal",
      zone: "zone-a-1",
      source: "configDrive",
      version: "latest",
      projectID: "p1",
      launchIndex: 0,
      meta: { role: "worker" },
      publicKeys: { ops: "ssh-ed25519 AAAA" },
      devices: META_DATA.devices,
      volumes: { [VOLUME_ID]: META_DATA.devices[1] },
      network: {
        links: [{ id: "tap0", type: "ovs", mac: "fa:16:3e:00:00:01", portID: "port-1" }],
        networks: [
          { id: "network0", type: "ipv4", link: "tap0", networkID: "net-1", address: "10.0.0.5", routes: [] },
        ],
        services: [],
      },
      userData: USER_DATA,
      vendorData: "#cloud-config",
      dynamicVendorData: { static: { a: 1 } },
      warnings: [],
    });
    expect(inspect(metadata, { depth: null })).not.toContain(META_DATA.admin_pass);
  });

  it("needs only the ID, and takes a byte-order mark and nulls", async () => {
    const text = `\ufeff${JSON.stringify({ uuid: ID, availability_zone: null, meta: null })}\r\n`;
    expect(await read(scratchFolder({ [MAIN]: text }))).toMatchObject({
      name: ID,
      zone: undefined,
      meta: {},
      warnings: [],
    });
  });

  it("reads bonds and VLANs", async () => {
    const links = [
      { id: "bond0", type: "bond", bond_mode: "802.3ad", bond_links: ["a", "b"] },
      { id: "vlan7", type: "vlan", vlan_id: 7, vlan_link: "bond0", vlan_mac_address: "02:00:00:00:00:07" },
    ];
    const files = { ...driveFiles(), "openstack/latest/network_data.json": JSON.stringify({ links }) };
    expect((await read(scratchFolder(files))).network?.links).toMatchObject([
      { bond: { mode: "802.3ad", links: ["a", "b"] } },
      { vlan: { id: 7, link: "bond0" }, mac: "02:00:00:00:00:07" },
    ]);
  });

  it("keeps the identity when other parts are broken, and says which", async () => {
    const metadata = await read(
      scratchFolder({
        [MAIN]: JSON.stringify({ uuid: ID, devices: "none" }),
        "openstack/latest/network_data.json": "{",
        "openstack/latest/vendor_data.json": "[".repeat(100_000) + "]".repeat(100_000),
        "openstack/latest/user_data": Buffer.alloc(4 * 2 ** 20 + 1),
      }),
    );
    expect(metadata.id).toBe(ID);
    expect(new Set(metadata.warnings.map(({ code }) => code))).toEqual(new Set(["metadata-incomplete"]));
    expect(metadata.warnings.map(({ message }) => message).sort()).toEqual([
      expect.stringMatching(/meta_data.json .*devices: expected array/),
      expect.stringMatching(/network_data.json .* is not JSON/),
      expect.stringMatching(/user_data .* is larger than 4 MiB/),
      expect.stringMatching(/vendor_data.json .* is nested more than 100 deep/),
    ]);
  });

  it.for([
    [{}, /meta_data.json in .* is not found, nor is a dated version/],
    [{ [MAIN]: '{"admin_pass": s3cret}' }, /is not JSON\.$/],
    [{ [MAIN]: "{}" }, /uuid: expected string/],
    [{ [MAIN]: '{"uuid":"a/b"}' }, /uuid: expected a server's ID/],
  ])("refuses %j", async ([files, message]) => {
    const error = await failureOf(read(scratchFolder(files)));
    expect(error).toMatchObject({ code: "invalid-config", message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain("s3cret");
  });
});

it("says what is wrong with a path that is no drive", async () => {
  expect((await failureOf(read(join(scratchFolder(), "gone")))).message).toMatch(/gone does not exist/);
  for (const content of ["", "text".repeat(20_000)])
    expect((await failureOf(read(scratchFile("x", content)))).message).toMatch(
      /neither an ISO 9660 nor a vfat/,
    );
});

it("does not wait on a pipe", async (context) => {
  skipWithout(["mkfifo"], context);
  const pipe = join(scratchFolder(), "pipe");
  run("mkfifo", pipe);
  expect((await failureOf(read(pipe))).message).toMatch(/cannot be read \(ESPIPE\)/);
});

describe("an image", () => {
  beforeEach((context) => skipWithout(TOOLS, context));

  const FORMATS = {
    "ISO 9660 as Nova makes it": (files) => makeISO(files),
    "Rock Ridge alone": (files) => makeISO(files, ["-r"]),
    "Joliet alone": (files) => makeISO(files, ["-J"]),
    "ISO 9660:1999": (files) => makeISO(files, ["-iso-level", "4"]),
    FAT12: (files) => makeVfat(files, 12),
    FAT16: (files) => makeVfat(files, 16),
    FAT32: (files) => makeVfat(files, 32),
  };

  describe.for(Object.entries(FORMATS))("%s", ([, make]) => {
    it("reads as its folder does, also where folders span many sectors", async () => {
      const crowd = Array.from({ length: 90 }, (_, i) => [
        `openstack/latest/a-file-with-a-long-name-${i}`,
        `${i}`,
      ]);
      const files = { ...Object.fromEntries(crowd), ...driveFiles() };
      expect(await read(make(files))).toEqual(await read(scratchFolder(files)));
    });

    it("takes the newest dated version where latest is missing", async () => {
      const files = {
        ...driveFiles("2012-08-10"),
        ...driveFiles("2018-08-27"),
        "openstack/content/0000": "x",
      };
      expect(await read(make(files))).toMatchObject({ id: ID, version: "2018-08-27", userData: USER_DATA });
    });
  });

  it("reads long ISO 9660 names in capitals", async () => {
    expect(await read(makeISO(driveFiles(), ["-l"]))).toMatchObject({ id: ID, userData: USER_DATA });
  });

  it("follows a Rock Ridge name that does not fit its record", async () => {
    const name = "é".repeat(120);
    const entries = await withVolume(makeISO({ [name]: "x" }, ["-r"]), undefined, (volume) => volume.list());
    expect(entries.map((entry) => entry.name)).toEqual([name]);
  });

  it.for([12, 16])("reads a file that is scattered over a FAT%i drive", async (bits) => {
    const image = makeVfat(undefined, bits);
    const fillers = Array.from({ length: 40 }, (_, i) => `${i % 2 ? "kept" : "gap"}-${i}`);
    const folder = scratchFolder(Object.fromEntries(fillers.map((name) => [name, "x".repeat(600)])));
    run("mcopy", "-i", image, ...fillers.map((name) => join(folder, name)), "::");
    run("mdel", "-i", image, "::gap-*");
    copyToVfat(image, driveFiles());
    expect(String(run("mshowfat", "-i", image, "::openstack/latest/user_data"))).toMatch(/> <.*> </);
    expect((await read(image)).userData).toEqual(USER_DATA);
  });

  it("stops when told to", async () => {
    const reading = readOpenStackMetadata({
      configDrive: makeISO(driveFiles()),
      signal: AbortSignal.abort("stop"),
    });
    await expect(reading).rejects.toBe("stop");
  });

  describe("is found by its label", () => {
    const bytesOf = (image: string) => readFileSync(image);

    it("through udev's link, in either case", async () => {
      const devices = scratchFolder();
      mkdirSync(join(devices, "disk/by-label"), { recursive: true });
      symlinkSync(makeVfat(driveFiles()), join(devices, "disk/by-label/CONFIG-2"));
      expect((await read(await findConfigDrive(undefined, devices))).id).toBe(ID);
    });

    it.for([
      ["sr0", () => makeISO(driveFiles())],
      ["vdc", () => makeVfat(driveFiles(), 12, "CONFIG-2")],
      ["nvme0n1p4", () => makeVfat(driveFiles(), 16)],
    ])("on %s, where there is no udev", async ([name, make]) => {
      const devices = scratchFolder({
        sda: Buffer.alloc(70_000),
        sda1: bytesOf(makeVfat(driveFiles(), 12, "EFI")),
        hda: bytesOf(makeISO(driveFiles(), [], "config-22")),
      });
      writeFileSync(join(devices, name), bytesOf(make()));
      expect(await findConfigDrive(undefined, devices)).toBe(join(devices, name));
    });

    it("or the error names the devices that could not be read, and none that is no disk is opened", async () => {
      const devices = scratchFolder({ tty0: bytesOf(makeISO(driveFiles())), vda: "x" });
      mkdirSync(join(devices, "sr0"));
      expect(await failureOf(findConfigDrive(undefined, devices))).toMatchObject({
        code: "not-found",
        message: `Config drive: no device in ${devices} has the label config-2, but sr0 could not be read.`,
      });
    });
  });
});
