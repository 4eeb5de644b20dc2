import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { docPath, expectGenerated, markdownTable } from "../../../test/support/docs.ts";
import { STATES } from "../src/instances/server.ts";
import { ANNOTATIONS } from "../src/load-balancer/annotations.ts";

const code = (text: string) => `\`${text}\``;

it("docs/hetzner.md has the tables of states and annotations", async () => {
  const statusesOf = (state: string) => Object.keys(STATES).filter((status) => STATES[status] === state);
  await expectGenerated("hetzner.md", {
    states: markdownTable(
      ["`state`", "A Cloud server's status"],
      [...new Set(Object.values(STATES))].map((state) => [
        code(state),
        statusesOf(state).map(code).join(", "),
      ]),
    ),
    annotations: markdownTable(
      ["Annotation", "Meaning", "Takes", "Without it"],
      Object.entries(ANNOTATIONS.rows).map(([name, row]) => [
        code(name),
        row.meaning,
        row.type.accepts,
        row.absent,
      ]),
    ),
  });
});

it("docs/hetzner.md lists exactly the notice codes of the provider", () => {
  const sources = ["instances", "routes", "load-balancer"].flatMap((name) => {
    const folder = new URL(`../src/${name}/`, import.meta.url);
    const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
    return files.map((file) => readFileSync(new URL(file, folder), "utf8"));
  });
  const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, word]) => word);
  const errorCodes = captures(readFileSync(docPath("codes.md"), "utf8"), /^\| `(.+?)` \| (?:yes|no) \|/gm);
  const inSource = captures(sources.join(), /code: "(.+?)"/g).filter((word) => !errorCodes.includes(word));
  const [, section] = readFileSync(docPath("hetzner.md"), "utf8").match(/## Notice codes(.+?)\n## /s);
  expect(new Set(captures(section, /^\| `(.+?)`/gm))).toEqual(new Set(inSource));
});
