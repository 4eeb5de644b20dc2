import { toLabelValue } from "@mooring/core/driver";
import { buildService } from "@mooring/core/testing";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LABEL_VALUE, oncePerSelector, parseLabelSelector } from "../../src/kubernetes/labels.ts";
import { readNode } from "../../src/kubernetes/node.ts";
import { readService, readServiceIdentity } from "../../src/kubernetes/service.ts";
import { canonicalIP, parseCIDR } from "../../src/net/ip.ts";

describe("a label selector", () => {
  const labels = { tier: "edge", "example.com/size": "10", empty: "" };

  it.each([
    ...["", "tier", "!gpu", "tier=edge", "tier == edge", "tier!=core", "gpu!=yes", "empty=", "!constructor"],
    ...["tier in (core, edge),empty", "gpu notin (yes)", "example.com/size>9", " example.com/size < 11 "],
  ])("%j selects the Node", (text) => expect(parseLabelSelector(text)(labels)).toBe(true));

  it.each([
    "gpu",
    "!tier",
    "tier=Edge",
    "gpu=",
    "tier notin (edge)",
    "tier,gpu",
    "tier>1",
    "example.com/size>10",
  ])("%j does not", (text) => expect(parseLabelSelector(text)(labels)).toBe(false));

  it.each([
    "=edge",
    "tier=a b",
    "tier,",
    "!tier=edge",
    "tier in edge",
    "tier in (a",
    "a/b/c",
    "size>big",
    "tier=.*",
  ])("%j is refused", (text) => expect(parseLabelSelector(text)).toBeUndefined());

  it("shares a search with those of the same text, and with no other", () => {
    const search = oncePerSelector((list: (typeof labels)[], selector) => list.filter(selector ?? Boolean));
    const list = [labels];
    expect(search(list, parseLabelSelector("tier"))).toBe(search(list, parseLabelSelector("tier")));
    expect(search([], parseLabelSelector("tier"))).toEqual([]);
    const selectors = [undefined, parseLabelSelector("gpu"), () => false, () => true];
    expect(selectors.map((selector) => search(list, selector).length)).toEqual([1, 0, 0, 1]);
  });
});

it("makes any text a valid label value, or nothing", () => {
  expect(["m1 large (ssd)", "日本", `${"a".repeat(62)}-b`].map(toLabelValue)).toEqual([
    "m1-large-ssd",
    undefined,
    "a".repeat(62),
  ]);
  const isValid = (text) => LABEL_VALUE.test(toLabelValue(text) ?? "none");
  fc.assert(fc.property(fc.string({ maxLength: 90, size: "max" }), isValid), { seed: 5 });
});

describe("addresses", () => {
  it("have one spelling", () => {
    expect([parseCIDR("10.244.3.7/24").cidr, parseCIDR("FD00:0::1/64").cidr]).toEqual([
      "10.244.3.0/24",
      "fd00::/64",
    ]);
    expect(canonicalIP("2001:DB8:0:0::1")).toBe("2001:db8::1");
  });

  it.each(["10.1/16", "010.0.0.0/8", "10.0.0.0/33", "10.0.0.0", "fe80::1%eth0/64", "::/129", "10.0.0.0/8\n"])(
    "do not include the range %j",
    (text) => expect(parseCIDR(text)).toBeUndefined(),
  );
});

describe("a Node", () => {
  it("is read as YAML leaves it", () => {
    const node = {
      metadata: { name: "a", labels: { gpu: true, role: null } },
      spec: { providerID: 4711, podCIDR: "10.244.0.0/24" },
      status: null,
    };
    expect(readNode(node)).toMatchObject({
      providerID: "4711",
      podCIDRs: ["10.244.0.0/24"],
      labels: { gpu: "true", role: "" },
    });
  });

  it("claims the kubelet's address first, then internal ones", () => {
    const addresses = Object.entries({ ExternalIP: "192.0.2.1", Hostname: "a", InternalIP: "10.0.0.1" });
    const { ips } = readNode({
      metadata: { name: "a", annotations: { "alpha.kubernetes.io/provided-node-ip": "10.0.0.9, FD00::9" } },
      status: { addresses: addresses.map(([type, address]) => ({ type, address })) },
    });
    expect(ips).toEqual(["10.0.0.9", "fd00::9", "10.0.0.1", "192.0.2.1"]);
  });

  it("never makes the reader throw", () => {
    const parts = fc.record({ metadata: fc.anything(), spec: fc.anything(), status: fc.anything() });
    const labels = fc
      .anything({ withNullPrototype: true })
      .map((value) => ({ metadata: { name: "a", labels: { value } } }));
    const isRead = (node) => typeof readNode(node).name === "string";
    fc.assert(fc.property(fc.oneof(fc.anything(), parts, labels), isRead), { seed: 5, numRuns: 600 });
  });
});

describe("a Service", () => {
  const RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";

  it("takes source ranges from its spec, or else from the annotation", () => {
    const annotations = { [RANGES]: "192.0.2.0/24, 198.51.100.7/32" };
    const rangesOf = (spec) => readService(buildService(spec)).sourceRanges.map(({ cidr }) => cidr);
    expect(rangesOf({ annotations })).toEqual(["192.0.2.0/24", "198.51.100.7/32"]);
    expect(rangesOf({ annotations, sourceRanges: [" 10.0.0.0/8"] })).toEqual(["10.0.0.0/8"]);
  });

  it.each([
    [{ ports: [80, 80] }, "lists port 80/TCP twice"],
    [{ ports: [{ port: 80, nodePort: 0 }] }, "has no nodePort"],
    [{ ports: [70_000] }, "spec.ports.0.port"],
    [{ sourceRanges: ["192.0.2.7"] }, "which is not a CIDR"],
  ])("with %j is refused, but can still be found and deleted", (spec, message) => {
    expect(() => readService(buildService(spec))).toThrow(message);
    expect(readServiceIdentity(buildService(spec)).key).toBe("default/web");
  });

  it("needs a UID", () => {
    expect(() => readServiceIdentity({ metadata: { name: "web" } })).toThrow("metadata.uid");
  });
});
