import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { examine } from "@mooring/doctor";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { check, checkText, clouds, node, outline, subjectsOf } from "./support.ts";

const yamlNode = (name) =>
  `apiVersion: v1\nkind: Node\nmetadata:\n  name: ${name}\nspec:\n  providerID: k3s://${name}\n`;
const item = (name) => `- ${yamlNode(name).trimEnd().replaceAll("\n", "\n  ")}\n`;
const list = (...items) =>
  `apiVersion: v1\nitems:\n${items.join("")}kind: List\nmetadata:\n  resourceVersion: ""\n`;
const [a, b] = ["a", "b"].map((name) => node(name, `k3s://${name}`));
const unreadableIn = ({ findings }) => findings.filter(({ code }) => code === "input-unreadable");

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "doctor-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(folder, name, ".."), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

it.each([
  ["a List", list(item("a"), item("b"))],
  ["two Lists appended to one file", list(item("a")) + list(item("b"))],
  ["objects appended to one file", yamlNode("a") + yamlNode("b")],
  ["documents, some empty", `%YAML 1.2\n---\n${yamlNode("a")}---\n# nothing\n--- # b\n${yamlNode("b")}...\n`],
  [
    "a List with an anchor",
    "kind: List\nitems:\n- &a {kind: Node, metadata: {name: a}, spec: {providerID: 'k3s://a'}}\n- <<: *a\n  metadata: {name: b}\n  spec: {providerID: 'k3s://b'}\n",
  ],
  ["a name that YAML takes for a number", list(item("101"), item("b"))],
  ["CRLF and a byte-order mark", `\ufeff${list(item("a"), item("b")).replaceAll("\n", "\r\n")}`],
  ["a List with U+FFFD in it", list(item("a"), `${item("b")}  status: {phase: "\ufffd"}\n`)],
  ["JSON documents", [a, b].map((object) => JSON.stringify(object)).join("\n---\n")],
  ["a JSON List", JSON.stringify({ kind: "List", items: [a, b] })],
  [
    "the API's own list",
    JSON.stringify({ kind: "NodeList", items: [a, b].map(({ kind: _, ...rest }) => rest) }),
  ],
  ["kinds in another case", JSON.stringify({ kind: "LIST", items: [a, { ...b, kind: "node " }] })],
  ["a fenced block", ["```json", JSON.stringify([a, b]), "```"].join("\n")],
  ["a JSON array", JSON.stringify([a, b])],
  ["jq's stream", [a, b].map((object) => JSON.stringify(object, undefined, 2)).join("\n")],
  ["JSON lines", [a, b].map((object) => JSON.stringify(object)).join("\n")],
])("reads both Nodes of %s", async (_, text) => {
  const report = await checkText(text);
  expect(outline(report)).toEqual(["error node-distribution-id"]);
  expect(report.findings[0].others).toMatchObject([{ object: "Node/b" }]);
});

describe("what cannot be read", () => {
  it.each([
    ["a broken item", list(item("a"), "- apiVersion: v1\n\tkind: Node\n", item("b")), "file:10", 2],
    [
      "a broken document",
      `${yamlNode("a")}---\nkind: Node\nmetadata: {name: @x}\n---\n${yamlNode("b")}`,
      "file:9",
      2,
    ],
    [
      "a wrong field",
      list(item("a"), "- kind: Node\n  metadata: {name: odd}\n  spec: {taints: 5}\n"),
      "file:10",
      1,
    ],
    ["a document without a kind", `${yamlNode("a")}---\nmetadata: {name: b}\n`, "file:7", 1],
    ["JSON that is cut short", '{\n"kind": "List",\n"items": [{', "file:3", 0],
    ["a broken JSON line", `${JSON.stringify(a)}\n{"kind": Node}\n${JSON.stringify(b)}`, "file:2", 2],
    ["an alias that holds itself", `${yamlNode("a")}---\nkind: Node\nspec: &s [*s]\n`, "file:8", 1],
    ["kubectl's table", "NAME   STATUS   AGE\nworker Ready    4d\n", "file:1", 0],
    ["an item without a kind", JSON.stringify([a, { metadata: { name: "x" } }]), "file:1", 1],
    ["an empty file", "\n", "file:1", 0],
  ])("%s is an error with its line, and the rest is checked", async (_, text, object, nodes) => {
    const report = await checkText(text);
    expect(unreadableIn(report)).toMatchObject([{ severity: "error", object }]);
    expect(report.checked.nodes).toBe(nodes);
  });

  it.each([
    ['{"kind": "Node",\n}', /^file:2: this is not valid JSON \(Expected double-quoted property name\)/],
    ['{"kind": "Secret", "data": hunter2}', /^file:1: the JSON that starts here has a stray character\.$/],
    ['{"kind": "Node",\n"spec": {"a', /^file:2: the JSON is cut short/],
    ['// ours\n{\n"kind": "Node"\n}', /^file:1: .*a \/\/ comment/],
    ["kind: Node\nmetadata:\n  name:\n", /metadata.name: expected a string/],
  ])("%j gets a message that names the cause", async (text, message) => {
    expect(unreadableIn(await checkText(text))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  it("does not stop the other files", async () => {
    const folder = folderWith({
      "a.yaml": Buffer.from(`\ufeff${yamlNode("a")}`, "utf16le"),
      "b.yaml": Buffer.of(0, 255),
    });
    const report = await examine({
      inputs: ["missing.yaml", "b.yaml", "a.yaml"].map((name) => join(folder, name)),
      clouds,
    });
    expect(unreadableIn(report).map(({ message }) => message)).toEqual([
      expect.stringContaining("no such file"),
      expect.stringContaining("not UTF-8"),
    ]);
    expect(report.checked.nodes).toBe(1);
  });

  it("never throws, whatever stands in an object's fields", () => {
    const kinds = [
      "Node",
      "Machine",
      "Service",
      "Pod",
      "Lease",
      "Event",
      "ConfigMap",
      "List",
      "JoinConfiguration",
    ];
    const keys =
      "name labels annotations providerID type ports phase conditions addresses containers renewTime".split(
        " ",
      );
    const part = fc.dictionary(
      fc.constantFrom(...keys),
      fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant("LoadBalancer")),
      { maxKeys: 2 },
    );
    const metadata = part.map((fields) => ({ name: "a", ...fields }));
    const object = fc.record({ kind: fc.constantFrom(...kinds), metadata, spec: part, status: part });
    const sane = fc.property(fc.array(object), (objects) =>
      check(objects).findings.every(({ fix }) => fix !== ""),
    );
    fc.assert(sane, { seed: 7, numRuns: 200 });
  });
});

it("walks a folder once, leaves hidden entries out, and lists the files that it passed over", async () => {
  const folder = folderWith({
    "deep/nodes": yamlNode("a"),
    ".git/x.yaml": "{",
    "README.md": "# x",
    "v.yaml": "a: 1",
  });
  symlinkSync(folder, join(folder, "deep", "loop"));
  const report = await examine({ inputs: [folder], clouds });
  expect(outline(report)).toEqual(["error node-distribution-id"]);
  expect(subjectsOf(report)).toContain(`${join(folder, "README.md")}, ${join(folder, "v.yaml")}`);
  expect(outline(await examine({ inputs: [folderWith({})], clouds }))).toEqual(["error input-unreadable"]);
});

it("lists the kinds that it has no check for, so that a misspelt one shows", async () => {
  expect(subjectsOf(await checkText("kind: Nod\n---\nkind: Secret\n"))).toContain(
    "Objects of the kinds Nod, Secret",
  );
});

describe("a cloud.conf", () => {
  const LOGIN =
    "[Global]\nauth-url=https://keystone.example.com/v3\nuser-id=u\ntenant-id=p\npassword=hunter2#1\n";

  it("gets a warning for each line that is read otherwise than meant, and shows no secret", async () => {
    const report = await checkText(`${LOGIN}[Router]\nrouter-id=r\n`);
    expect(report.findings.map(({ code, object }) => `${code} ${object}`).sort()).toEqual([
      "cloud-config-suspect file:5",
      "cloud-config-suspect file:6",
    ]);
    expect(JSON.stringify(report)).not.toContain("hunter2");
  });

  it("gets an error for each bad value", async () => {
    const { findings } = await checkText(
      `${LOGIN.replace("#1", "")}[LoadBalancer]\ncreate-monitor=maybe\nmax-shared-lb=many\n`,
    );
    expect(findings.map(({ code, object }) => `${code} ${object}`).sort()).toEqual([
      "cloud-config-invalid file:7",
      "cloud-config-invalid file:8",
    ]);
  });
});
