import { expect, it } from "vitest";
import { readCatalog } from "../../src/api/session.ts";

const nova = (...endpoints: object[]) => [
  {
    type: "compute",
    endpoints: endpoints.map((own) => ({ interface: "public", region_id: "r1", url: "https://a", ...own })),
  },
];
const read = (catalog, config = {}) =>
  readCatalog(catalog, { region: undefined, interface: "public", ...config });

it.for([
  ["https://a:8774", "https://a:8774", "https://a:8774/v2.1"],
  ["https://a/compute/", "https://a/compute", "https://a/compute/v2.1"],
  ["https://a/compute/v2.1/", "https://a/compute", "https://a/compute/v2.1"],
  ["https://a/v2.1/0f3a", "https://a", "https://a/v2.1/0f3a"],
  ["https://v2.example", "https://v2.example", "https://v2.example/v2.1"],
])("%s has its versions at %s and is called at %s", ([url, root, versioned]) => {
  expect(read(nova({ url })).compute).toEqual({ root, versioned });
});

it("adds each service's own version, and does without a service that the region lacks", () => {
  const [{ endpoints }] = nova({});
  const elsewhere = { type: "key-manager", endpoints: nova({ region_id: "r2" })[0].endpoints };
  const { find, region } = read([...nova({}), { type: "network", endpoints }, elsewhere]);
  expect([region, find("network")?.versioned, find("key-manager")]).toEqual([
    "r1",
    "https://a/v2.0",
    undefined,
  ]);
});

it("picks by region and interface", () => {
  const catalog = nova({}, { region_id: "r2" }, { region_id: "r2", interface: "internal", url: "https://b" });
  expect(read(catalog, { region: "r2", interface: "internal" }).compute.root).toBe("https://b");
});

it.for([
  [nova({}, { region_id: "r2" }), {}, /several regions/],
  [nova({}), { region: "R1" }, /no Nova in the region "R1"/],
  [nova({}), { interface: "admin" }, /no admin endpoint of Nova/],
  [nova({ url: "a:8774" }), {}, /not a usable URL/],
])("says why it cannot pick (%#)", ([catalog, config, message]) => {
  expect(() => read(catalog, config)).toThrow(message);
});
