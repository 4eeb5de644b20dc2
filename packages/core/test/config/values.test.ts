import { Problems, parseYaml, valueTypes } from "@mooring/core/driver";
import { parseGoBoolean, parseGoDuration, parseYamlDocuments } from "@mooring/core/internal";
import { expect, it } from "vitest";

it.for(
  Object.entries({
    "0": 0,
    "1m30s": 90_000,
    "1.5h": 5_400_000,
    ".5s": 500,
    "4.35m": 261_000,
    "-2ms": -2,
    "1500µs": 1.5,
  }),
)("Go reads the duration %s as %d ms", ([text, ms]) => expect(parseGoDuration(text)).toBe(ms));

it.for(["", "5", "s", "1d", "1 s", "1S", "1s2", "--1s", "9999999h"])("Go refuses the duration %j", (text) => {
  expect(parseGoDuration(text)).toBeUndefined();
});

it("Go's booleans have three spellings and two abbreviations", () => {
  expect(["T", "1", "False", "tRUE", "yes"].map(parseGoBoolean)).toEqual([
    true,
    true,
    false,
    undefined,
    undefined,
  ]);
});

it.for([
  [valueTypes.seconds(1, 60), ["15", "15s", "1.9s", "61", "0"], [15, 15, 1, undefined, undefined]],
  [valueTypes.durationMs, ["5", "-5s"], [5_000, undefined]],
  [valueTypes.integer(1, 5), ["+5", "6", "1.0", "1e0"], [5, undefined, undefined, undefined]],
  [valueTypes.listOf(valueTypes.integer(1, 5)), ["1, 2,,1", "1,x", ","], [[1, 2], undefined, undefined]],
  [
    valueTypes.url,
    ["https://a/v1//", "a:5000", "https://a?b", `https://a${"/".repeat(3_000)}`],
    ["https://a/v1", undefined, undefined, undefined],
  ],
  [valueTypes.cidr, ["10.0.0.7/24", "10.0.0.0"], ["10.0.0.0/24", undefined]],
])("$0.accepts", ([type, texts, values]) => {
  expect(texts.map(type.parse)).toEqual(values);
});

it("YAML documents come with their lines, typed or as text", () => {
  expect(parseYamlDocuments("a: 1\n---\n\nb: no", "f")).toEqual([
    { value: { a: 1 }, line: 1 },
    { value: { b: "no" }, line: 4 },
  ]);
  expect(parseYaml("a: 010\nb:\nc: true", "f", { scalars: "text" })).toEqual({
    a: "010",
    b: null,
    c: "true",
  });
});

it.for(["[", "{a: ", "- ", "? "])(
  "YAML that nests with %j is refused before the stack overflows",
  (opener) => {
    expect(() => parseYaml(opener.repeat(200_000), "f")).toThrow("f:1: it is nested more than 100 deep.");
  },
);

it("YAML whose aliases multiply is refused", () => {
  const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  expect(() => parseYaml(["a0: &a0 x", ...levels].join("\n"), "f")).toThrow(/used too often/);
});

it("a flood of problems is counted in full and shown in part", () => {
  const problems = new Problems();
  for (let i = 0; i < 1_000; i++) problems.error(`Problem ${i}.`, "Fix it.");
  expect(() => problems.throwIfAny()).toThrow(/^The settings have 1000 problems:(\n- Problem \d+\.){30}$/);
});

it.for([
  ["a: 1\nb: !s3cret\n\nc: 1", "f:2: this is not valid YAML (unknown tag)."],
  ["a: 1\nb: !s3^cret\n", "f:2: this is not valid YAML (tag name cannot contain such characters)."],
  ["# c\na:\u00a0s3cret\nb: 1", "f:2: this is not valid YAML (it has a no-break space in place of a space)."],
  ['// ours\n{\n  "a": 1\n}', "f:1: this is not valid YAML (it has a // comment)."],
  ["a: 1\nb: *s3cret\n", "f:2: this line has an alias (*name) that is not defined."],
  ["a: 1\nb:s3cret\n\nc: 1", "f:2: this is not valid YAML (can not read a block mapping entry)."],
  ["a: 1\nb: 's3cret\n\nc: 1", /^f:2: .* within a single quoted scalar\)\.$/],
])("broken YAML is placed on the line at fault, and not quoted: %j", ([text, message]) => {
  expect(() => parseYaml(text, "f")).toThrow(message);
});
