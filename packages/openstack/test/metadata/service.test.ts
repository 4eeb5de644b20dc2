import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readOpenStackMetadata } from "@mooring/openstack";
import { expect, it } from "vitest";
import { failureOf, scratchFolder, serveFiles, serveNothing } from "../../../../test/support/scratch.ts";
import { readSpec, skipWithoutSpecs, specPath } from "../../../../test/support/specs.ts";
import { driveFiles, ID } from "./drives.ts";

/** A loaded machine may take longer than the default allows. */
const read = (options) => readOpenStackMetadata({ timeoutMs: 50_000, ...options });

it("reads from the service what it reads from a drive", async () => {
  const { url } = await serveFiles(driveFiles());
  const fromDrive = await read({ configDrive: scratchFolder(driveFiles()) });
  expect(await read({ endpoint: `${url}/` })).toEqual({
    ...fromDrive,
    source: "metadataService",
  });
});

it("takes the newest dated version that the service lists and has", async () => {
  const { url } = await serveFiles({
    ...driveFiles("2016-06-30"),
    openstack: "2012-08-10\n2016-06-30\n2020-10-14",
  });
  expect(await read({ endpoint: url })).toMatchObject({ id: ID, version: "2016-06-30" });
});

it("writes the regional providerID for a region", async () => {
  const { url } = await serveFiles(driveFiles());
  expect((await read({ endpoint: url, region: "R1" })).providerID).toBe(`openstack://R1/${ID}`);
});

it("tells a part that failed from one that does not exist", async () => {
  const { url } = await serveFiles({
    ...driveFiles(),
    "openstack/latest/user_data": 404,
    "openstack/latest/vendor_data2.json": 500,
  });
  expect(await read({ endpoint: url })).toMatchObject({
    userData: undefined,
    warnings: [{ message: expect.stringMatching(/vendor_data2.json answered HTTP 500/) }],
  });
});

it("asks the drive first, unless the search order says otherwise", async () => {
  const { url, paths } = await serveFiles(driveFiles());
  const both = { endpoint: url, configDrive: scratchFolder(driveFiles()) };
  expect((await read(both)).source).toBe("configDrive");
  expect(paths).toEqual([]);
  expect((await read({ ...both, searchOrder: ["metadataService", "configDrive"] })).source).toBe(
    "metadataService",
  );
  expect((await read({ ...both, configDrive: scratchFolder() })).source).toBe("metadataService");
});

it("says what each source answered", async () => {
  const [endpoint, configDrive] = [await serveNothing(), join(scratchFolder(), "sr0")];
  const error = await failureOf(read({ endpoint, configDrive }));
  expect(error).toMatchObject({ code: "unreachable", retryable: true });
  expect(error.message.split("\n")).toEqual([
    "No source has this machine's metadata:",
    `- Config drive: ${configDrive} does not exist.`,
    `- Metadata service: ${endpoint}/openstack/latest/meta_data.json gave no answer (ECONNRESET).`,
  ]);
});

it.for([
  { searchOrder: [] },
  { searchOrder: ["configdrive"] },
  { searchOrder: "configDrive" },
  { timeoutMs: 0 },
  { region: "a/b" },
  { drive: "x" },
])("refuses the options %j", async (options) => {
  const { url, paths } = await serveFiles(driveFiles());
  const error = await failureOf(read({ endpoint: url, configDrive: scratchFolder(), ...options }));
  expect(error).toMatchObject({
    code: "invalid-config",
    message: expect.stringContaining(Object.keys(options)[0]),
  });
  expect(paths).toEqual([]);
});

it("reads the samples in Nova's documentation", async (context) => {
  skipWithoutSpecs(context);
  const configDrive = scratchFolder({
    // The sample leaves out the ID.
    "openstack/latest/meta_data.json": JSON.stringify({
      ...readSpec("openstack/metadata/meta_data.json"),
      uuid: ID,
    }),
    "openstack/latest/network_data.json": readFileSync(specPath("openstack/metadata/network_data.json")),
  });
  const { warnings, devices, network } = await read({ configDrive });
  expect(warnings).toEqual([]);
  expect(devices.map(({ type }) => type)).toEqual(["nic", "disk"]);
  expect(network?.networks).toMatchObject([{ type: "ipv4_dhcp", link: network?.links[0]?.id }]);
});
