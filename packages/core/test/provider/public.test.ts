import { CloudError, createRegistry, isCloudError, parseProviderID } from "@mooring/core";
import { connectProvider, createProviderIDReader } from "@mooring/core/driver";
import { createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it, vi } from "vitest";

describe("parseProviderID", () => {
  it.each([
    ["aws:///eu-west-1a/i-0abc", "aws", "/eu-west-1a/i-0abc"],
    ["hcloud://4711", "hcloud", "4711"],
    ["kind://docker/kind/a://b", "kind", "docker/kind/a://b"],
  ])("splits %s", (raw, scheme, path) => expect(parseProviderID(raw)).toEqual({ scheme, path, raw }));

  it.each([
    [undefined, "is empty"],
    ["", "is empty"],
    [4711, "of type number"],
    ["4711", "does not start with a scheme"],
    ["hcloud:/4711", "does not start with a scheme"],
    ["hcloud://", "nothing follows"],
    ["hcloud://4711\n", "white space"],
  ])("refuses %j", (text, reason) => expect(() => parseProviderID(text)).toThrow(reason));

  it("is the base of readers, for which two unreadable IDs are not the same", () => {
    const reader = createProviderIDReader(parseProviderID, (a, b) => a.path === b.path);
    expect([reader.same("a://1", "b://1"), reader.same("1", "1"), reader.same()]).toEqual([
      true,
      false,
      false,
    ]);
    expect(reader.safeParse(undefined)).toMatchObject({ ok: false, error: { code: "invalid-provider-id" } });
  });
});

describe("isCloudError", () => {
  it("recognises an error from another copy of the package", async () => {
    vi.resetModules();
    const copy = await import("../../src/errors/cloud-error.ts");
    const error = new copy.CloudError("Slow down.", { code: "rate-limited", hint: "Wait." });
    expect(error).not.toBeInstanceOf(CloudError);
    expect([
      isCloudError(error),
      isCloudError(error, "busy", "rate-limited"),
      isCloudError(error, "busy"),
    ]).toEqual([true, true, false]);
  });

  it.each([null, "timeout", new Error("x"), { name: "CloudError", code: "timeout" }])(
    "is false for %j",
    (value) => {
      expect(isCloudError(value)).toBe(false);
    },
  );
});

describe("a registry", () => {
  const cloud = (name, ...schemes) => ({ name, schemes, connect: async (options) => ({ name, options }) });
  const registry = createRegistry([cloud("openstack", "openstack"), cloud("hcloud", "hcloud", "hrobot")]);

  it("finds a cloud by name, and by a providerID's scheme as lookups do", async () => {
    expect(await registry.connect("hcloud", { clusterID: "c" })).toEqual({
      name: "hcloud",
      options: { clusterID: "c" },
    });
    const ids = ["hrobot://1", "OpenStack:///1", "aws://1", "1", undefined];
    expect(ids.map((id) => registry.forProviderID(id)?.name)).toEqual([
      "hcloud",
      "openstack",
      undefined,
      undefined,
      undefined,
    ]);
  });

  it("suggests the name that was meant", async () => {
    await expect(registry.connect("opnstack")).rejects.toMatchObject({
      hint: 'Did you mean "openstack"? Registered: openstack, hcloud.',
    });
  });

  it("refuses a name or a scheme twice, and shares nothing with another registry", () => {
    expect(() => registry.register(cloud("hcloud"))).toThrow("is taken");
    expect(() => registry.register(cloud("robot", "hrobot"))).toThrow('taken by "hcloud"');
    expect(() => createRegistry(cloud("a"))).toThrow("only CloudDefinitions");
    expect(createRegistry().names()).toEqual([]);
  });
});

describe("options", () => {
  it.each([
    [{ clusterCIDR: ["10.244.0.0/16"] }, 'no option "clusterCIDR"'],
    [{ clusterId: "c" }, 'no option "clusterId"'],
    [{ clusterCIDRs: ["10.244/16"] }, "clusterCIDRs.0"],
    [{ clusterID: "two words" }, "clusterID"],
    [{ trustScope: "false" }, "trustScope"],
    [{ adopt: ["web"] }, "namespace/name"],
    [{ http: { timeoutMs: 2 ** 31 } }, "http.timeoutMs"],
  ])("%j are refused before connecting", async (options, message) => {
    const open = vi.fn();
    await expect(connectProvider(options, { warnings: [], open })).rejects.toThrow(message);
    expect(open).not.toHaveBeenCalled();
  });
});

it("says that a provider without local metadata has no current zone", async () => {
  await expect(createFakeProvider().zones.current()).rejects.toMatchObject({ code: "unsupported" });
});
