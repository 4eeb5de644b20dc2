import { pathToFileURL } from "node:url";
import { diagnose, examine, type Report } from "@mooring/doctor";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";
import { stringify } from "yaml";
import { parseDocuments } from "../packages/doctor/src/input/documents.ts";
import { dumpOf } from "./doctor-dump.ts";

const clouds = [openstack, hetzner];
const JSON_ROUNDS = 5;

function timed<T>(work: () => T, rounds: number): { ms: number; result: T } {
  const runs = Array.from({ length: rounds }, () => {
    const start = performance.now();
    const result = work();
    return { ms: performance.now() - start, result };
  });
  return runs.toSorted((a, b) => a.ms - b.ms)[Math.floor(rounds / 2)] as (typeof runs)[number];
}

function verify({ findings, checked }: Report, size: number, stuck: boolean): void {
  const affected = findings.reduce((sum, { others }) => sum + 1 + others.length, 0);
  if (checked.nodes === size && checked.machines === size && affected === (stuck ? size : 0)) return;
  throw new Error(`The doctor read ${checked.nodes} Nodes, and found ${affected} objects in trouble.`);
}

/** Times parsing a dump of Nodes and Machines against checking it, and returns a markdown table. */
export async function benchDoctor(size = 5_000): Promise<string> {
  const rows: string[] = [];
  for (const [format, stuck] of [
    ["JSON", false],
    ["JSON", true],
    ["YAML", true],
  ] as const) {
    const dump = dumpOf(size, stuck);
    const text =
      format === "JSON"
        ? JSON.stringify(dump, undefined, 4)
        : stringify(dump, { indentSeq: false, aliasDuplicateObjects: false });
    const parsing = timed(
      () => [...parseDocuments(text, "dump")].length,
      format === "JSON" ? JSON_ROUNDS : 1,
    );
    const objects = [JSON.parse(JSON.stringify(dump))];
    const checking = timed(() => diagnose(objects, { clouds }), JSON_ROUNDS);
    const start = performance.now();
    const report = await examine({ inputs: [{ name: "dump", content: text }], clouds });
    const wholeMs = performance.now() - start;
    for (const each of [checking.result, report]) verify(each, size, stuck);
    const cells = [
      `${format}, ${Math.round(text.length / 2 ** 20)} MiB`,
      stuck ? "Every Machine stuck" : "Healthy",
      ...[parsing.ms, checking.ms].map((ms) => `${Math.round(ms)} ms`),
      (checking.ms / parsing.ms).toFixed(2),
      `${Math.round(wholeMs)} ms`,
    ];
    rows.push(`| ${cells.join(" | ")} |`);
  }
  const amount = size.toLocaleString("en");
  return [
    `| ${amount} Nodes and ${amount} Machines | Cluster | Parsing | Checking | Checking ÷ parsing | Decoding, parsing and checking |`,
    "|---|---|---|---|---|---|",
    ...rows,
  ].join("\n");
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) console.log(await benchDoctor());
