import { once } from "node:events";
import { count, valueTypes } from "@mooring/core/driver";
import type { FakeServer } from "@mooring/core/testing";
import { Argument, InvalidArgumentError } from "commander";
import { EXIT, outputOption, type Subcommand } from "../command.ts";
import { printJSON } from "../terminal.ts";

interface Flags {
  readonly servers: number;
  readonly output: "text" | "json";
}

interface FakeCloud<ID> extends FakeServer {
  readonly env: Readonly<Record<string, string>>;
  addServer(server: { name: string }): { id: ID; name: string; providerID: string };
  metadataURL(serverID: ID): Promise<string> | string;
}

const SERVER_COUNT = valueTypes.integer(0, 10_000);
const FORGET_REQUESTS_MS = 60_000;

/** Imported late, so that no other command loads a test double. */
const STARTERS = {
  async openstack(servers: number) {
    const { startFakeOpenStack } = await import("@mooring/openstack/testing");
    return populate(await startFakeOpenStack({ realTime: true }), servers);
  },
  async hcloud(servers: number) {
    const { startFakeHetzner } = await import("@mooring/hetzner/testing");
    return populate(await startFakeHetzner({ realTime: true }), servers);
  },
};

async function populate<ID>(cloud: FakeCloud<ID>, length: number) {
  const servers = Array.from({ length }, (_, i) => {
    const { id, name, providerID } = cloud.addServer({ name: `node-${i + 1}` });
    return { id, name, providerID };
  });
  return { cloud, servers, metadataURL: servers[0] && (await cloud.metadataURL(servers[0].id)) };
}

function parseServerCount(text: string): number {
  const servers = SERVER_COUNT.parse(text);
  if (servers !== undefined) return servers;
  throw new InvalidArgumentError(`Expected ${SERVER_COUNT.accepts}.`);
}

const forShell = (text: string) => (/^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export const fake: Subcommand = {
  name: "fake",
  define(command) {
    command
      .description("serve a fake cloud on loopback until interrupted, and print the variables that reach it")
      .addArgument(new Argument("<cloud>", "the cloud to imitate").choices(Object.keys(STARTERS)))
      .option("--servers <count>", "how many servers it has, from node-1 on", parseServerCount, 3)
      .addOption(outputOption());
  },
  async run(command, terminal) {
    const flags = command.opts<Flags>();
    const name: keyof typeof STARTERS = command.processedArgs[0];
    const interrupted = terminal.interruption();
    const { cloud, servers, metadataURL } = await STARTERS[name](flags.servers);
    const { url, env } = cloud;
    // In one write, so that a script that sees the first line has them all.
    const exports = Object.entries(env).map(([key, value]) => `export ${key}=${forShell(value)}\n`);
    if (flags.output === "json") printJSON(terminal, { url, env, servers, metadataURL });
    else terminal.stdout.write(exports.join(""));
    terminal.stderr.write(
      `A fake ${name} with ${count(servers.length, "server")} is at ${url}. Stop it with Ctrl-C.\n`,
    );
    if (metadataURL) terminal.stderr.write(`The metadata service of node-1 is at ${metadataURL}.\n`);

    // Nobody can read the log of requests from here, and it would grow for as long as this runs.
    const forgetting = setInterval(() => cloud.requests.splice(0), FORGET_REQUESTS_MS);
    if (!interrupted.aborted) await once(interrupted, "abort");
    clearInterval(forgetting);
    await cloud.close();
    return EXIT.fine;
  },
};
