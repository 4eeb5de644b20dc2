// Long runs and replays. See docs/simulation.md.
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { CUTS, cutEverywhere, cutOff, FLOWS } from "./flows.ts";
import { describeFailure } from "./monitor.ts";
import { CLOUDS, simulate } from "./run.ts";
import { STORIES, storiesOf, storyOf } from "./stories.ts";

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

function positiveNumber(text: string) {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError("Expected 1 or more.");
  return Number(text);
}

function range(text: string) {
  const [, first = "1", last] = /^(?:(\d{1,9})-)?(\d{1,9})$/.exec(text) ?? [];
  if (!last || Number(first) > Number(last))
    throw new InvalidArgumentError("Expected a count such as 2000, or a rising range such as 501-1000.");
  return [Number(first), Number(last)];
}

const {
  cloud: only,
  seed,
  seeds,
  story,
  combined,
  jobs,
  flows,
  trace,
  ...cutting
} = new Command("simulate")
  .addOption(new Option("--cloud <name>", "default: both").choices(Object.keys(CLOUDS)))
  .addOption(new Option("--seed <n>", "one seed").argParser(wholeNumber).conflicts("seeds"))
  .option("--seeds <range>", "a count or a range such as 501-1000 (default: 2000, or 1 for flows)", range)
  .addOption(new Option("--story <name>", "default: each seed's own").choices(Object.keys(STORIES)))
  .addOption(
    new Option("--combined", "make the cloud one of three members of a combination").conflicts([
      "flows",
      "flow",
    ]),
  )
  .option("--jobs <n>", "how many processes share the runs", positiveNumber, availableParallelism())
  .addOption(new Option("--trace", "print every happening, request and log line").conflicts("jobs"))
  .option("--flows", "cut every flow off at every request, in place of a random story")
  .addOption(new Option("--flow <name>", "replay one flow").choices(Object.keys(FLOWS)))
  .addOption(new Option("--cut <fate>", "what happens to its request").choices(CUTS).default(CUTS[0]))
  .option("--at <n>", "the number of that request", wholeNumber, 0)
  .parse()
  .opts();
const [first, last] = seeds ?? [seed ?? 1, seed ?? (flows || trace || cutting.flow ? 1 : 2_000)];

function* tasks() {
  for (let seed = first; seed <= last; seed++) {
    for (const cloud of only ? [only] : Object.keys(CLOUDS)) {
      if (flows) for (const flow of Object.keys(FLOWS)) yield { cloud, seed, flow };
      else if (cutting.flow) yield { cloud, seed, ...cutting };
      else if (!story || storiesOf(cloud).includes(story))
        yield { cloud, seed, story: story ?? storyOf({ cloud, seed }), ...(combined && { combined }) };
    }
  }
}

async function perform(task) {
  if (flows) return cutEverywhere(task);
  const { violations, closest } = await (task.flow ? cutOff : simulate)({
    ...task,
    trace: trace && console.log,
  });
  return { runs: 1, failures: violations.length > 0 ? [{ ...task, violations }] : [], closest };
}

/** A run replaces the process's clock and randomness, so runs at the same time need a process each. */
function startWorker() {
  // Nearly all that a run allocates is short-lived, so a larger young generation saves collections.
  const execArgv = [...process.execArgv, "--max-semi-space-size=64"];
  const child = fork(fileURLToPath(import.meta.url), process.argv.slice(2), { execArgv });
  child.on("exit", (code) => code === 0 || process.exit(1));
  return {
    async perform(task) {
      child.send(task);
      return (await once(child, "message"))[0];
    },
    end: () => child.disconnect(),
  };
}

async function performAll() {
  const queue = [...tasks()];
  if (queue.length === 0) throw new Error(`The story ${story} is not told on ${only}. Leave out --cloud.`);
  const results = [];
  const pending = queue.values();
  async function work(worker) {
    for (const task of pending) {
      const result = await worker.perform(task);
      for (const failure of result.failures) console.log(describeFailure(failure));
      results.push({ ...task, ...result });
      if (results.length % 200 === 0) console.error(`${results.length} of ${queue.length} are done.`);
    }
    worker.end?.();
  }
  const length = trace ? 1 : Math.min(jobs, queue.length);
  await Promise.all((length === 1 ? [{ perform }] : Array.from({ length }, startWorker)).map(work));

  const titleOf = ({ cloud, story, flow }) => `${cloud}, ${story ?? flow}`;
  for (const title of [...new Set(results.map(titleOf))].sort())
    console.log(`${title}: ${summaryOf(results.filter((result) => titleOf(result) === title))}`);
  console.log(`In all, after ${Math.round(process.uptime())} seconds: ${summaryOf(results)}`);
  process.exitCode = results.some(({ failures }) => failures.length > 0) ? 1 : 0;
}

function summaryOf(results) {
  const sum = (count) => results.reduce((total, result) => total + count(result), 0);
  const counts = `${sum(({ runs }) => runs)} runs, ${sum(({ failures }) => failures.length)} failed.`;
  if (!results[0].closest) return counts;
  const [backend, route] = ["balancers", "routes"].map((scope) =>
    Math.round(100 * results.reduce((most, { closest }) => Math.max(most, closest[scope]), 0)),
  );
  return `${counts} The longest waits took ${backend}% of the limit for a backend, and ${route}% for a route.`;
}

if (process.send) process.on("message", async (task) => process.send(await perform(task)));
else await performAll();
