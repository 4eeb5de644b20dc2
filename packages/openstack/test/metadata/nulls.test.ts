import { readOpenStackMetadata } from "@mooring/openstack";
import { expect, it } from "vitest";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { ID } from "./drives.ts";

const DOCUMENTS = {
  "meta_data.json": {
    name: "a",
    project_id: "p",
    meta: { role: "worker" },
    public_keys: { ops: "ssh-ed25519 AAAA" },
    devices: [{ type: "disk", serial: "v", tags: ["data"] }],
  },
  "network_data.json": {
    links: [{ id: "l0", type: "bond", mtu: 1500, bond_links: ["l1"] }],
    networks: [
      {
        id: "n0",
        type: "ipv4",
        link: "l0",
        routes: [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway: "10.0.0.1" }],
      },
    ],
    services: [{ type: "dns", address: "10.0.0.2" }],
  },
  "vendor_data2.json": { static: {} },
};

/** Copies of the value, each with a `null` in one place. */
function withOneNull(value: unknown): unknown[] {
  if (typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, child]) =>
    [null, ...withOneNull(child)].map((other) => Object.assign(structuredClone(value), { [key]: other })),
  );
}

function read(documents) {
  const all = { ...documents, "meta_data.json": { ...documents["meta_data.json"], uuid: ID } };
  const files = Object.entries(all).map(([name, value]) => [
    `openstack/latest/${name}`,
    JSON.stringify(value),
  ]);
  return readOpenStackMetadata({ configDrive: scratchFolder(Object.fromEntries(files)) });
}

it("loses no document to a null in any place", async () => {
  const cases = withOneNull(DOCUMENTS);
  expect(cases.length).toBeGreaterThan(30);
  for (const documents of cases) expect((await read(documents)).warnings).toEqual([]);
});

it("keeps what stands beside a null, and reads a number in quotes", async () => {
  const { meta, network } = await read({
    "meta_data.json": { meta: { a: null, b: "" } },
    "network_data.json": { links: [null, { id: "l1", type: null, mtu: "1450" }] },
  });
  expect([meta, network]).toEqual([
    { b: "" },
    { links: [{ id: "l1", type: "", mtu: 1450 }], networks: [], services: [] },
  ]);
});
