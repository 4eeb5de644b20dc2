// Long runs and replays. See docs/simulation.md.
import { Command, InvalidArgumentError, Option } from "commander";
import { CUTS, cutEverywhere, cutOff, FLOWS } from "./flows.ts";
import { describeFailure } from "./monitor.ts";
import { CLOUDS, simulate } from "./run.ts";

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

const {
  cloud: only,
  seed: first,
  seeds,
  flows,
  trace,
  ...cutting
} = new Command("simulate")
  .addOption(new Option("--cloud <name>", "default: both").choices(Object.keys(CLOUDS)))
  .option("--seed <n>", "the first seed", wholeNumber, 1)
  .option("--seeds <n>", "how many seeds for each cloud", wholeNumber, 1)
  .option("--trace", "print every happening, request and log line")
  .option("--flows", "cut every flow off at every request, in place of a random story")
  .addOption(new Option("--flow <name>", "replay one flow").choices(Object.keys(FLOWS)))
  .addOption(new Option("--cut <fate>", "what happens to its request").choices(CUTS).default(CUTS[0]))
  .option("--at <n>", "the number of that request", wholeNumber, 0)
  .parse()
  .opts();

async function* runsOf(options) {
  if (!flows) {
    const run = cutting.flow ? { ...options, ...cutting } : options;
    const { violations } = await (cutting.flow ? cutOff : simulate)({ ...run, trace: trace && console.log });
    yield { runs: 1, failures: violations.length > 0 ? [{ ...run, violations }] : [] };
  } else for (const flow of Object.keys(FLOWS)) yield await cutEverywhere({ ...options, flow });
}

const totals = { runs: 0, failed: 0 };
for (let seed = first; seed < first + seeds; seed++) {
  for (const cloud of only ? [only] : Object.keys(CLOUDS)) {
    for await (const { runs, failures } of runsOf({ cloud, seed })) {
      for (const failure of failures) console.log(describeFailure(failure));
      totals.runs += runs;
      totals.failed += failures.length;
    }
  }
  if (seed % 100 === 0) console.error(`Seed ${seed}: ${totals.failed} failures so far.`);
}
console.log(`${totals.runs} runs, ${totals.failed} failed.`);
process.exitCode = totals.failed > 0 ? 1 : 0;
