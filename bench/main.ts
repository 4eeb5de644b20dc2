/** `npm run bench -- [--write] [SECTION…]` prints the tables of docs/benchmarks.md, and with --write puts them there. */
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { benchClients } from "./clients.ts";
import { benchDoctor } from "./doctor.ts";
import { benchInstall } from "./install.ts";
import { benchLab } from "./lab.ts";
import { benchRequests, benchServices } from "./requests.ts";
import { benchChurn, benchScale } from "./scale.ts";

const PAGE = new URL("../docs/benchmarks.md", import.meta.url);

const oneTable = (name: string, measure: () => Promise<string>) =>
  async function* () {
    yield [name, await measure()];
  };

const SECTIONS = {
  async *requests() {
    yield ["requests", await benchRequests()];
    yield ["services", await benchServices()];
  },
  clients: oneTable("clients", benchClients),
  doctor: oneTable("doctor", benchDoctor),
  churn: oneTable("churn", benchChurn),
  scale: oneTable("scale", benchScale),
  install: oneTable("install", benchInstall),
  lab: benchLab,
};

const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown)
  throw new Error(`There is no section ${unknown}. Choose from ${Object.keys(SECTIONS).join(", ")}.`);

for (const section of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
  console.error(`Measuring ${section}…`);
  for await (const [name, table] of SECTIONS[section]()) {
    console.log(`${table}\n`);
    const block = new RegExp(`(<!-- measured: ${name} -->)[^]*?(<!-- /measured -->)`);
    if (values.write)
      writeFileSync(
        PAGE,
        readFileSync(PAGE, "utf8").replace(block, (_, open, close) => `${open}\n${table}\n${close}`),
      );
  }
}
