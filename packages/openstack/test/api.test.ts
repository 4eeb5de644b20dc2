import { expect, it } from "vitest";
import { createOpenStackApi } from "../src/api/cloud-api.ts";
import { readCatalog } from "../src/api/session.ts";
import { setUp, UNUSED_ID } from "./setup.ts";

const ITEMS = ["a", "b", "c", "d", "e"].map((id) => ({ id }));
/** Links name an address that nothing listens on, as they do behind a proxy. */
const ELSEWHERE = "http://127.0.0.1:1/v9/other";
const services = ["compute", "network", "load-balancer", "key-manager", "image"];
const next = (query: string) => [{ rel: "next", href: `${ELSEWHERE}?${query}` }];

it.each([
  ["Nova's and Cinder's", "compute", (items, marker) => ({ items, items_links: marker && next(marker) })],
  ["Nova's other", "compute", (items, marker) => ({ instanceActions: items, links: marker && next(marker) })],
  [
    "Octavia's",
    "load-balancer",
    (items, marker) => ({ items, items_links: marker ? next(`limit=2&${marker}`) : [] }),
  ],
  [
    "Glance's",
    "image",
    (items, marker) => ({ items, first: "/v2/items", next: marker && `/v2/items?${marker}` }),
  ],
  [
    "Keystone's",
    "identity",
    (items, marker) => ({ items, links: { next: marker ? `${ELSEWHERE}?${marker}` : null } }),
  ],
  [
    "Barbican's",
    "key-manager",
    (items, marker, end) => ({ items, total: 5, next: marker && `${ELSEWHERE}?offset=${end}` }),
  ],
  ["server groups'", "compute", (items) => ({ server_groups: items })],
])("lists through %s paging, and keeps the filters", async (_, service, reply) => {
  const { cloud, fake } = await setUp({ servers: 0, fake: { services } });
  fake.route("GET", "/items", ({ query }) => {
    const start = Number(query.get("offset") ?? ITEMS.findIndex(({ id }) => id === query.get("marker")) + 1);
    const items = query.getAll("tag").join() === "x,y" ? ITEMS.slice(start, start + 2) : [];
    const marker = start + 2 < ITEMS.length ? `marker=${items.at(-1).id}&tag=x` : undefined;
    return { status: 200, body: reply(items, marker, start + 2) };
  });
  expect(await cloud.api.list({ service, path: "/items", query: { tag: ["x", "y"] } })).toEqual(ITEMS);
});

it.each([
  [{ items: ITEMS, truncated: true, links: { next: null } }, /only a part/],
  [{ items: ITEMS, items_links: next("marker=a") }, /never end/],
  [{ items: ITEMS, others: [] }, /not one list/],
  [{ id: "image", tags: [] }, /not one list/],
])("throws rather than list a part of %j", async (body, message) => {
  const { cloud, fake } = await setUp({ servers: 0 });
  fake.route("GET", "/items", () => ({ status: 200, body }));
  await expect(cloud.api.list({ service: "identity", path: "/items" })).rejects.toThrow(message);
});

it("goes on past an empty page", async () => {
  const { cloud, fake } = await setUp({ servers: 0 });
  const pages = [{ images: [], next: "/v2/images?marker=hidden" }, { images: ITEMS }];
  fake.route("GET", "/images", () => ({ status: 200, body: pages.shift() }));
  expect(await cloud.api.list({ service: "image", path: "/images" })).toEqual(ITEMS);
});

it("asks for a microversion, and signs in again when the token is revoked", async () => {
  const { cloud, fake, servers } = await setUp({
    servers: 3,
    fake: { pageMax: 2, catalogVersions: "project" },
  });
  const flavors = async (microversion?: string) =>
    (await cloud.api.list({ service: "compute", path: "/servers/detail", microversion })).map(
      ({ flavor }) => flavor.original_name,
    );
  expect(await flavors()).toEqual(servers.map(() => undefined));
  fake.revokeTokens();
  expect(await flavors("2.47")).toEqual(servers.map(() => "m1.small"));
});

it.each([
  [{ path: "/servers" }, { code: "invalid-argument" }],
  [
    { service: "networks", path: "/ports" },
    { code: "unsupported", hint: expect.stringMatching(/mean "?network/) },
  ],
  [{ service: "network", path: "/ports", microversion: "2.1" }, { message: "Neutron has no microversions." }],
  [{ service: "compute", path: "/servers", microversion: 2.6 }, { code: "invalid-argument" }],
  [{ service: "compute", path: `/servers/${UNUSED_ID}` }, { code: "not-found" }],
  [{ service: "image", path: `/images/${UNUSED_ID}` }, { code: "not-found" }],
])("explains the failure of %j", async (call, error) => {
  const { cloud } = await setUp({ servers: 0 });
  await expect(cloud.api.request(call)).rejects.toMatchObject(error);
});

it("has the next lookup see a floating IP that was attached through api", async () => {
  const { cloud, fake, servers, nodes } = await setUp();
  await cloud.instances.lookupAll(nodes);
  const floatingip = { floating_network_id: fake.ids.externalNetwork, port_id: servers[0].portIDs[0] };
  const made = await cloud.api.request({
    service: "network",
    method: "POST",
    path: "/floatingips",
    body: { floatingip },
  });
  expect((await cloud.instances.lookup(nodes[0])).instance.addresses).toContainEqual({
    type: "ExternalIP",
    address: made.floatingip.floating_ip_address,
  });
});

it.each([
  ["block-storage", "volumev3", "https://cloud.example/v3/project", "https://cloud.example/v3/project"],
  ["volumev3", "block-storage", "https://cloud.example/volume", "https://cloud.example/volume/v3"],
  ["identity", "identity", "https://cloud.example/v2.0", "https://cloud.example/v3"],
  ["placement", "placement", "https://cloud.example/placement", "https://cloud.example/placement"],
])("finds %s in a catalog that lists %s at %s", (asked, type, url, versioned) => {
  const catalog = ["compute", type].map((each) => ({
    type: each,
    endpoints: [{ interface: "public", url }],
  }));
  expect(readCatalog(catalog, { interface: "public" }).find(asked)).toMatchObject({ versioned });
});

it("refuses a parameter whose slash would lead to a deeper path", async () => {
  const { cloud, fake, servers } = await setUp();
  fake.requests.length = 0;
  const call = { service: "compute", path: "/servers/{id}", params: { id: `${servers[0].id}/metadata` } };
  for (const refused of [() => cloud.api.request({ ...call, method: "DELETE" }), () => cloud.api.list(call)])
    await expect(refused()).rejects.toMatchObject({ code: "invalid-argument" });
  expect(fake.requests).toEqual([]);
});

it("keeps the slashes in the name of a Swift object, and none in that of its container", async () => {
  const api = createOpenStackApi({ clientFor: () => ({ request: async ({ path }) => path }) }, () => {});
  const get = (params) => api.request({ service: "object-store", path: "/{container}/{name}", params });
  expect(await get({ container: "a", name: "b/c" })).toBe("/a/b%2Fc");
  await expect(get({ container: "a/b", name: "c" })).rejects.toThrow('"a/b" has a slash');
});
