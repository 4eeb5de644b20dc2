import { connectHetzner, readHetznerMetadata } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, it, onTestFinished } from "vitest";
import { failureOf, serveFiles } from "../../../../test/support/scratch.ts";

/** A loaded machine may take longer than the default allows. */
const timeoutMs = 50_000;

const BASE = "hetzner/v1/metadata";

const DOCUMENT = `availability-zone: hel1-dc2
hostname: 0123
instance-id: 9007199254740991
local-ipv4: ''
network-config:
  config:
  - {mac_address: 96:00:00:00:00:01, name: eth0, type: physical}
  version: 1
public-ipv4: 198.51.100.7
public-keys:
- 'ssh-ed25519 AAAA
  ops@example'
region: eu-central
vendor_data: "#cloud-config\\n\\
  hostname: other\\n"
`;

const NETWORKS = `- ip: 10.0.0.2
  alias_ips: [10.0.0.3]
  interface_num: 1
  mac_address: 86:00:00:12:34:56
  network_id: 1234
  network_name: no
  network: 10.0.0.0/8
  subnet: 10.0.0.0/24
  gateway: 10.0.0.1
`;

const read = async (files) => readHetznerMetadata({ endpoint: (await serveFiles(files)).url, timeoutMs });

it("reads the document, the private networks and the user data in three requests", async () => {
  const files = {
    [BASE]: DOCUMENT,
    [`${BASE}/private-networks`]: NETWORKS,
    "hetzner/v1/userdata": "#!/bin/sh",
  };
  const { url, paths } = await serveFiles(files);
  expect(await readHetznerMetadata({ endpoint: url, timeoutMs })).toEqual({
    providerID: "hcloud://9007199254740991",
    id: "9007199254740991",
    name: "0123",
    hostname: "0123",
    zone: "hel1-dc2",
    region: "hel1",
    networkZone: "eu-central",
    source: "metadataService",
    publicIPv4: "198.51.100.7",
    publicKeys: ["ssh-ed25519 AAAA ops@example"],
    privateNetworks: [
      {
        id: 1234,
        name: "no",
        ip: "10.0.0.2",
        aliasIPs: ["10.0.0.3"],
        mac: "86:00:00:12:34:56",
        interfaceNumber: 1,
        ipRange: "10.0.0.0/8",
        subnet: "10.0.0.0/24",
        gateway: "10.0.0.1",
      },
    ],
    userData: Buffer.from("#!/bin/sh"),
    vendorData: "#cloud-config\nhostname: other\n",
    warnings: [],
  });
  expect(paths).toHaveLength(3);
});

it.for([404, "hostname: a\n"])("asks for single keys where the document is %j", async (document) => {
  const keys = { "instance-id": "42\n", hostname: "a\n", "availability-zone": "ash-dc1", "public-ipv4": "" };
  const files = Object.fromEntries(Object.entries(keys).map(([key, value]) => [`${BASE}/${key}`, value]));
  expect(await read({ ...files, [BASE]: document })).toMatchObject({
    providerID: "hcloud://42",
    hostname: "a",
    region: "ash",
    publicIPv4: undefined,
    privateNetworks: [],
    warnings: [],
  });
});

it("keeps the identity when the private networks cannot be read", async () => {
  expect(
    await read({ [BASE]: DOCUMENT, [`${BASE}/private-networks`]: 503, "hetzner/v1/userdata": 204 }),
  ).toMatchObject({
    hostname: "0123",
    userData: undefined,
    warnings: [
      { code: "metadata-incomplete", message: expect.stringMatching(/private-networks answered HTTP 503/) },
    ],
  });
});

it.for([
  [404, /is not found, or has no instance-id/],
  ["<html>Sign in</html>", /has no instance-id/],
  ["hostname: a\ninstance-id: i-0002", /instance-id: expected a whole number/],
  ["hostname: a\ninstance-id: 9007199254740993", /instance-id: Too big/],
  ['a: "', /is not YAML/],
  ["[".repeat(200), /nested too deep/],
])("refuses the answer %j", async ([document, message]) => {
  expect(await failureOf(read({ [BASE]: document }))).toMatchObject({
    code: "bad-response",
    message: expect.stringMatching(message),
  });
});

it.for([
  ["true", { zone: "nbg1-dc3", region: "nbg1" }],
  ["false", { region: "nbg1" }],
])("zones.current agrees with zones.of, with zone labels %s", async ([enabled, zone]) => {
  const fake = await startFakeHetzner();
  onTestFinished(() => fake.close());
  const { id, providerID, address } = fake.addServer({ name: "a", location: "nbg1" });
  const metadata = { endpoint: fake.metadataURL(id), timeoutMs };
  const cloud = await connectHetzner({
    env: { ...fake.env, HCLOUD_INSTANCES_ZONE_LABEL_ENABLED: enabled },
    metadata,
  });
  onTestFinished(() => cloud.close());
  expect(await cloud.zones.current()).toEqual(zone);
  expect(await cloud.zones.of({ metadata: { name: "a" } })).toEqual(zone);
  expect(await readHetznerMetadata(metadata)).toMatchObject({
    providerID,
    privateNetworks: [{ ip: address }],
  });
});

it("keeps a private network whose optional fields are null, and the keys beside a null", async () => {
  const fields = ["interface_num", "mac_address", "network_name", "network", "subnet", "gateway"];
  const nulls = fields.map((field) => `${field}: null`).join(", ");
  const { privateNetworks, publicKeys, warnings } = await read({
    [BASE]: "{instance-id: 1, hostname: a, region: null, public-ipv4: ~, public-keys: [null, key]}",
    [`${BASE}/private-networks`]: `[null, {ip: 10.0.0.2, network_id: 7, alias_ips: [null], ${nulls}}]`,
  });
  expect([privateNetworks, publicKeys, warnings]).toEqual([
    [{ id: 7, ip: "10.0.0.2", aliasIPs: [] }],
    ["key"],
    [],
  ]);
});
