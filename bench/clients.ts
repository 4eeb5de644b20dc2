import { startFakeHetzner } from "@mooring/hetzner/testing";
import { run } from "../test/support/processes.ts";
import { median, megabytes, table } from "./report.ts";

const ROUNDS = 9;

/** Runs the probes in turn, so that a change in the machine's load hits them alike. */
async function compare(probes: [label: string, ...args: string[]][], env = {}) {
  const samples = probes.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, [, script, ...args]] of probes.entries()) {
      const { code, stdout, stderr } = await run(process.execPath, [`bench/probes/${script}`, ...args], {
        env,
      });
      const sample = code === 0 && JSON.parse(stdout);
      if (!sample || (sample.servers ?? 1_000) !== 1_000)
        throw new Error(`${script} ${args}: ${stdout}${stderr}`);
      samples[i].push(sample);
    }
  }
  return probes.map(([label], i) => [
    label,
    `${Math.round(median(samples[i].map(({ ms }) => ms)))} ms`,
    megabytes(median(samples[i].map(({ bytes }) => bytes))),
  ]);
}

export async function benchClients(): Promise<string> {
  const fake = await startFakeHetzner({ serversHaveDatacenter: true });
  for (let i = 0; i < 1_000; i++) fake.addServer({ name: `node-${i}` });
  const list = (when: string) =>
    compare(
      [
        [`List 1,000 servers, ${when}: Mooring`, "list.mjs", "mooring"],
        [`List 1,000 servers, ${when}: \`hcloud-js\``, "list.mjs", "hcloud-js"],
      ],
      fake.env,
    );
  const listing = await list("no latency");
  fake.failNext({ delayMs: 20, times: Number.POSITIVE_INFINITY });
  listing.push(...(await list("20 ms a request")));
  await fake.close();
  const importing = await compare([
    ["Import `mooring/hetzner`", "import.mjs", "mooring/hetzner"],
    ["Import `mooring/openstack`", "import.mjs", "mooring/openstack"],
    [
      "Import the dependencies that they load at once",
      "import.mjs",
      "zod",
      "yaml",
      "ipaddr.js",
      "fastest-levenshtein",
    ],
    [
      "The same with undici, which they load on connecting",
      "import.mjs",
      "zod",
      "yaml",
      "ipaddr.js",
      "fastest-levenshtein",
      "undici",
    ],
    ["Import `hcloud-js`", "import.mjs", "hcloud-js"],
  ]);
  return table(["Work", "Time", "Peak memory"], [...listing, ...importing]);
}
