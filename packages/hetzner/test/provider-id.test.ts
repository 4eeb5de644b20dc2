import { isCloudError } from "@mooring/core";
import { hetznerID } from "@mooring/hetzner";
import fc from "fast-check";
import { describe, expect, it } from "vitest";

const seeded = { seed: 4711, numRuns: 300 };
const number = fc.maxSafeNat().filter((id) => id > 0);
const server = fc.record({ kind: fc.constantFrom("cloud", "robot"), id: number });
const spelling = fc.constantFrom("hrobot", "hcloud-bm");

describe("hetznerID", () => {
  it.each([
    ["hcloud://5000000001", { kind: "cloud", id: 5_000_000_001 }],
    ["hrobot://321", { kind: "robot", id: 321 }],
    ["hcloud://bm-321", { kind: "robot", id: 321 }],
  ])("reads %s", (text, parsed) => {
    expect(hetznerID.parse(text)).toEqual(parsed);
  });

  it.each([
    ["4711", "Write hcloud://4711"],
    ["hcloud:///4711", "Write hcloud://4711"],
    ...["hcloud://", "hcloud://bm-", "hcloud://0", "hcloud://-1", "hcloud://1e3", "hcloud://hcloud://1"].map(
      (text) => [text, "hcloud://<server ID>"],
    ),
    ["hcloud://9007199254740993", "hcloud://<server ID>"],
    ["openstack:///4711", "hcloud://<server ID>"],
  ])("refuses %s with a hint", (text, hint) => {
    expect(hetznerID.safeParse(text).error).toMatchObject({
      code: "invalid-provider-id",
      hint: expect.stringContaining(hint),
    });
  });

  it.each([undefined, { kind: "cloud", id: 0 }, { kind: "cloud", id: 1.5 }, { kind: "other", id: 1 }])(
    "does not format %j",
    (input) => {
      expect(() => hetznerID.format(input)).toThrow(expect.objectContaining({ code: "invalid-argument" }));
    },
  );

  it("reads back whatever it writes", () => {
    const property = fc.property(server, spelling, (id, format) => {
      expect(hetznerID.parse(hetznerID.format(id, format))).toEqual(id);
    });
    fc.assert(property, seeded);
  });

  it("calls two IDs the same exactly when kind and number are", () => {
    const few = fc.record({ kind: fc.constantFrom("cloud", "robot"), id: fc.integer({ min: 1, max: 3 }) });
    const property = fc.property(few, spelling, few, spelling, (a, first, b, second) => {
      const same = hetznerID.same(hetznerID.format(a, first), hetznerID.format(b, second));
      expect(same).toBe(a.kind === b.kind && a.id === b.id);
    });
    fc.assert(property, seeded);
  });

  it("answers any input with a server's number or a CloudError", () => {
    const nearMiss = fc
      .array(fc.constantFrom("hcloud://", "hrobot://", "bm-", "/", "0", "7", "-", ".", " ", "e"), {
        maxLength: 5,
      })
      .map((parts) => parts.join(""));
    const property = fc.property(fc.oneof(nearMiss, fc.anything()), (input) => {
      const { ok, value, error } = hetznerID.safeParse(input);
      expect(ok ? Number.isSafeInteger(value.id) && value.id > 0 : isCloudError(error)).toBe(true);
      expect(hetznerID.same(input, input)).toBe(ok);
    });
    fc.assert(property, seeded);
  });
});
