import { createHmac } from "node:crypto";
import { get } from "node:http";
import { gzipSync } from "node:zlib";
import { connectOpenStack, readOpenStackMetadata } from "@mooring/openstack";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { LAB, labEnv, openLabAccount } from "../support/lab.ts";
import { type Account, until } from "../support/openstack-account.ts";
import { failureOf, serve } from "../support/scratch.ts";

const NOVA_METADATA = labEnv("openstack").LAB_METADATA_URL;
const NAME = "My Node_1.example.com";
const USER_DATA = gzipSync("#cloud-config\n");

let account: Account;
let id: string;

beforeAll(async () => {
  account = await openLabAccount();
  const { LAB_IMAGE_ID: imageRef, LAB_FLAVOR_ID: flavorRef } = labEnv("openstack");
  const { server } = await account.call("compute", "POST", "/servers", {
    server: {
      name: NAME,
      imageRef,
      flavorRef,
      networks: [{ uuid: account.ids.network }],
      availability_zone: "az-b",
      metadata: { role: "worker" },
      user_data: USER_DATA.toString("base64"),
    },
  });
  id = server.id;
  await until(
    "the server",
    async () => (await account.call("compute", "GET", `/servers/${id}`)).server.status === "ACTIVE",
  );
});

afterAll(async () => {
  if (id) await account.removeServer(id);
  await account?.close();
});

/** Stands in for Neutron's proxy, which tells Nova who is asking. */
async function throughProxy({ secret = "metadata-secret", hide = /^$/ } = {}) {
  const headers = {
    "x-instance-id": id,
    "x-tenant-id": account.ids.project,
    "x-instance-id-signature": createHmac("sha256", secret).update(id).digest("hex"),
  };
  const endpoint = await serve((request, response) => {
    if (hide.test(request.url)) return void response.writeHead(404).end();
    get(NOVA_METADATA + request.url, { headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
  });
  return { endpoint, timeoutMs: 60_000 };
}

it("reads every part from Nova", async () => {
  const [port] = await account.list("network", `/ports?device_id=${id}`);
  expect(await readOpenStackMetadata(await throughProxy())).toMatchObject({
    providerID: `openstack:///${id}`,
    name: NAME,
    hostname: "my-node-1-example-com.novalocal",
    zone: "az-b",
    projectID: account.ids.project,
    meta: { role: "worker" },
    userData: USER_DATA,
    vendorData: {},
    dynamicVendorData: { static: {} },
    network: {
      links: [{ portID: port.id, mac: port.mac_address }],
      networks: [{ networkID: account.ids.network }],
    },
    warnings: [],
  });
});

it("takes Nova's newest dated version where latest is missing", async () => {
  const metadata = await readOpenStackMetadata(await throughProxy({ hide: /latest/ }));
  expect(metadata).toMatchObject({
    id,
    version: LAB === "zed" ? "2020-10-14" : "2025-04-04",
    userData: USER_DATA,
    warnings: [],
  });
});

it("reports Nova's refusal", async () => {
  expect((await failureOf(readOpenStackMetadata(await throughProxy({ secret: "wrong" })))).message).toMatch(
    /HTTP 403/,
  );
});

it("zones.current agrees with the API", async () => {
  const cloud = await connectOpenStack({ config: account.config(), env: {}, metadata: await throughProxy() });
  onTestFinished(() => cloud.close());
  const node = { metadata: { name: "n" }, spec: { providerID: `openstack:///${id}` } };
  expect(await cloud.zones.current()).toEqual({ zone: "az-b", region: "RegionOne" });
  expect(await cloud.zones.of(node)).toEqual(await cloud.zones.current());
});
