import { isCloudError } from "@mooring/core";
import { openstackID } from "@mooring/openstack";
import fc from "fast-check";
import { expect, it } from "vitest";

const region = fc.option(fc.stringMatching(/^[A-Za-z][\w.-]{0,20}$/), { nil: undefined });
const seeded = { seed: 20_261_225 };

it("reads back what it writes", () => {
  const roundTrip = fc.property(fc.uuid(), region, (id, name) => {
    expect(openstackID.parse(openstackID.format({ id, region: name }))).toEqual({ id, region: name });
  });
  fc.assert(roundTrip, seeded);
});

it("answers any text with an ID that it can write, or with a CloudError", () => {
  const pieces = fc.constantFrom("openstack:", "/", "//", "a", " ", "\n", "é", ":", "hcloud:", "..");
  const total = fc.property(
    fc.array(pieces).map((parts) => parts.join("")),
    (text) => {
      const result = openstackID.safeParse(text);
      if (result.ok) expect(openstackID.same(text, openstackID.format(result.value))).toBe(true);
      else
        expect([isCloudError(result.error, "invalid-provider-id"), result.error.hint !== ""]).toEqual([
          true,
          true,
        ]);
    },
  );
  fc.assert(total, { ...seeded, numRuns: 2_000 });
});

it.each([
  ["/7b9c", { id: "7b9c" }],
  ["RegionOne/7b9c", { id: "7b9c", region: "RegionOne" }],
])("reads %s without a scheme, as Go does", (text, value) => {
  expect(openstackID.parse(text)).toEqual(value);
});

it.each([
  ["7b9c", "openstack:///7b9c"],
  ["openstack://7b9c", "openstack:///7b9c"],
  ["openstack:///", "<server ID>"],
  ["openstack:////7b9c", "<server ID>"],
  ["hcloud://1", "<server ID>"],
  ["openstack:///7b9c\n", "line break"],
  [undefined, "--cloud-provider=external"],
])("refuses %j with a hint", (text, hint) => {
  expect(openstackID.safeParse(text).error.hint).toContain(hint);
});

it.each([
  ["openstack://RegionOne/7b9c", "openstack:///7B9C", true],
  ["openstack://RegionOne/7b9c", "openstack://RegionTwo/7b9c", false],
  ["openstack:///7b9c", "openstack:///7b9d", false],
  [undefined, undefined, false],
])("compares %s with %s", (a, b, same) => {
  expect(openstackID.same(a, b)).toBe(same);
});

it.each([{ id: "" }, { id: "a/b" }, { id: "a", region: "Region One" }, undefined])(
  "refuses to write %j",
  (id) => {
    expect(() => openstackID.format(id)).toThrow(expect.objectContaining({ code: "invalid-argument" }));
  },
);
