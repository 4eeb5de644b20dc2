import { connectOpenStack } from "@mooring/openstack";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { LAB, openLabAccount } from "../support/lab.ts";

const UNUSED_ID = "00000000-0000-4000-8000-000000000000";
const NAMES = ["a", "b", "c", "d", "e"];

let account;
let cloud;
beforeAll(async () => {
  account = await openLabAccount();
  cloud = await connectOpenStack({ config: account.config(), env: {} });
});
afterAll(async () => {
  await cloud?.close();
  await account?.close();
});

/** Each row makes five things, and gives what deletes one. */
const COLLECTIONS = [
  [
    "compute",
    "/os-server-groups",
    (name) => ({ server_group: { name, policies: ["affinity"] } }),
    (made) => made.server_group.id,
  ],
  ["network", "/networks", (name) => ({ network: { name } }), (made) => made.network.id],
  ["image", "/images", (name) => ({ name }), (made) => made.id],
  ...(LAB === "ovn"
    ? [["key-manager", "/secrets", (name) => ({ name }), (made) => made.secret_ref.split("/").at(-1)]]
    : []),
];

it.each(COLLECTIONS)("writes to %s, and reads %s in pages of two", async (service, path, bodyOf, idOf) => {
  for (const name of NAMES) {
    const id = idOf(await cloud.api.request({ service, method: "POST", path, body: bodyOf(name) }));
    onTestFinished(() =>
      cloud.api.request({ service, method: "DELETE", path: `${path}/{id}`, params: { id } }),
    );
  }
  const listed = await cloud.api.list({ service, path, query: { limit: 2 } });
  const names = listed.map(({ name }) => name).filter((name) => NAMES.includes(name));
  expect(names.sort()).toEqual(NAMES);
});

it.each([
  ["compute", "/flavors"],
  ["load-balancer", "/lbaas/providers"],
  ["identity", "/regions"],
])("gives the same list of %s %s whatever the size of a page", async (service, path) => {
  const whole = await cloud.api.list({ service, path });
  expect(whole.length).toBeGreaterThan(0);
  expect(await cloud.api.list({ service, path, query: { limit: 1 } })).toEqual(whole);
});

it("asks for microversions", async () => {
  const shown = async (microversion) =>
    "description" in (await cloud.api.list({ service: "compute", path: "/flavors", microversion }))[0];
  expect([await shown(undefined), await shown("2.55")]).toEqual([false, true]);
  const placement = cloud.api.request({ service: "placement", path: "/traits", microversion: "1.6" });
  await expect(placement).rejects.toMatchObject({ code: "forbidden", cloudCode: "Forbidden" });
});

it("patches an image", async () => {
  const { id } = await cloud.api.request({ service: "image", method: "POST", path: "/images", body: {} });
  const image = { service: "image", path: "/images/{id}", params: { id } };
  onTestFinished(() => cloud.api.request({ ...image, method: "DELETE" }));
  const body = [{ op: "replace", path: "/name", value: "patched" }];
  expect(await cloud.api.request({ ...image, method: "PATCH", body })).toMatchObject({ name: "patched" });
});

it.each([
  ["compute", "/servers"],
  ["network", "/ports"],
  ["load-balancer", "/lbaas/loadbalancers"],
  ["image", "/images"],
  ["identity", "/regions"],
  ...(LAB === "ovn" ? [["key-manager", "/secrets"]] : []),
])("tells a missing resource of %s from a wrong path", async (service, path) => {
  const missing = cloud.api.request({ service, path: `${path}/{id}`, params: { id: UNUSED_ID } });
  await expect(missing).rejects.toMatchObject({ code: "not-found" });
  const wrong = cloud.api.request({ service, path: "/no-such-path" });
  await expect(wrong).rejects.toMatchObject({
    code: "bad-response",
    hint: expect.stringMatching(/^Check the path/),
  });
});
