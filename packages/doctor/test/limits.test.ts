import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { examine } from "@mooring/doctor";
import { describe, expect, it, onTestFinished } from "vitest";
import { check, checkText, clouds, node, outline, subjectsOf } from "./support.ts";

const messagesOf = ({ findings }) => findings.map(({ message }) => message);
const nested = (depth, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);

describe("a long JSON list", () => {
  // Brackets, commas and quotes inside strings are no places to cut.
  const note = `"items": [{\\"}],${"x".repeat(2_000)}\\`;
  const items = Array.from({ length: 120 }, (_, i) => ({
    note,
    ...node(`n${i}`, `hcloud://${i + 1}`),
    kind: undefined,
  }));
  const text = JSON.stringify({ other: [1], items, kind: "NodeList" }, undefined, 2);

  it("is read whole, in parts", async () => {
    const report = await checkText(text);
    expect([outline(report), report.checked.nodes]).toEqual([[], 120]);
  });

  it.each([1, 100, 100_000])("is refused without its last %i bytes", async (lost) => {
    const report = await checkText(text.slice(0, -lost));
    expect([messagesOf(report), report.checked.nodes]).toEqual([[expect.stringContaining("cut short")], 0]);
  });

  it("has the line of its fault named", async () => {
    const line = text.slice(0, text.indexOf('"n100"')).split("\n").length;
    const { findings } = await checkText(text.replace('"n100"', '"n100" "x"'));
    expect(findings).toMatchObject([{ code: "input-unreadable", object: `file:${line}` }]);
  });
});

it.each([
  ["JSON", `{"kind": "Node", "a": ${nested(101)}}`, /nested more than 100 deep/],
  ["YAML", `kind: Node\na: ${nested(101)}`, /nested more than 100 deep/],
  [
    "aliases",
    `kind: Node\na: &a ${nested(60)}\nb: ${nested(60, "*a")}`,
    /nests this document more than 100 deep/,
  ],
  ["a cloud.conf", `[Global]\n${"#".repeat(2 ** 20)}`, /limit of 1 MiB/],
  [
    "a YAML List that lost its end",
    "apiVersion: v1\nitems:\n- kind: Node\n  metadata: {name: a}\n",
    /cut short/,
  ],
])("states the limit or the fault of %s", async (_, text, message) => {
  expect(messagesOf(await checkText(text))).toEqual([expect.stringMatching(message)]);
});

it("refuses a file by its size", async () => {
  const folder = mkdtempSync(join(tmpdir(), "doctor-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "sparse.json");
  writeFileSync(file, "");
  truncateSync(file, 2 ** 30);
  expect(messagesOf(await examine({ inputs: [file], clouds }))).toEqual([
    expect.stringMatching(/limit of \d+ MiB/),
  ]);
});

it("stops after a thousand faults, and says where", async () => {
  const report = await checkText("kind: Node\n".repeat(1_500));
  expect(report.findings[0].others).toHaveLength(999);
  expect(subjectsOf(report)).toContain("file from line 1001");
});

it.each([
  [{ kind: "Service", metadata: { name: "a" } }, "spec"],
  [{ kind: "Service", metadata: { name: "a" }, spec: { type: "loadbalancer" } }, "expected LoadBalancer"],
  [{ kind: "Service", metadata: { name: "a", Annotations: {} }, spec: {} }, "the spelling annotations"],
  [
    { kind: "Service", metadata: { name: "a" }, spec: {}, status: { loadBalancer: { ingress: ["a"] } } },
    "ingress",
  ],
  [{ kind: "Node", metadata: { name: "a" }, spec: { providerId: "hcloud://1" } }, "the spelling providerID"],
  [{ kind: "Node", metadata: { name: "a" }, spec: { taints: [{ effect: "NoSchedule" }] } }, "key"],
  [{ kind: "Node", metadata: { name: "a", uid: "u" } }, "cut short"],
  [{ kind: "KubeletConfiguration", FeatureGates: {} }, "the spelling featureGates"],
  [
    { kind: "ConfigMap", metadata: { name: "kubelet-config" }, data: { kubelet: "text" } },
    "no configuration",
  ],
  [{ kind: "Status", status: "Failure", message: "nodes is forbidden" }, "nodes is forbidden"],
  [{ "kubelet-arg": ["max pods 5"] }, "kubelet-arg"],
])("reports %j, which it cannot read in full", (object, words) => {
  expect(check([object]).findings).toMatchObject([
    { code: "input-unreadable", message: expect.stringContaining(words) },
  ]);
});

it("says that one page of a list is not all of it", () => {
  const page = { kind: "NodeList", metadata: { continue: "next" }, items: [] };
  expect(subjectsOf(check([page]))).toContain("The rest of the NodeList");
});
