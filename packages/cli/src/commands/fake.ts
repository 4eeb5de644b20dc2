import { once } from "node:events";
import { count, valueTypes } from "@mooring/core/driver";
import type { FakeServer, FakeServerOptions } from "@mooring/core/testing";
import { Argument, InvalidArgumentError } from "commander";
import { EXIT, outputOption, type Subcommand } from "../command.ts";
import { printJSON } from "../terminal.ts";

interface Flags {
  readonly servers: number;
  readonly port?: number;
  readonly output: "text" | "json";
}

const MAX_LOG_BYTES = 8 * 2 ** 20;

interface StartOptions extends FakeServerOptions {
  readonly initialServers: readonly { readonly name: string }[];
}

interface FakeCloud<ID> extends FakeServer {
  readonly env: Readonly<Record<string, string>>;
  readonly initialServers: readonly { id: ID; name: string; providerID: string }[];
  metadataURL(serverID: ID): Promise<string> | string;
}

/** Imported late, so that no other command loads a test double. */
const STARTERS = {
  async openstack(options: StartOptions) {
    const { startFakeOpenStack } = await import("@mooring/openstack/testing");
    return { ...(await describe(await startFakeOpenStack(options))), robotEnv: undefined };
  },
  async hcloud(options: StartOptions) {
    const { startFakeHetzner } = await import("@mooring/hetzner/testing");
    const cloud = await startFakeHetzner(options);
    // Robot rules out routes, so its switches are left to the user.
    const { ROBOT_ENABLED, HCLOUD_NETWORK_ROUTES_ENABLED, ...robotLogin } = cloud.robot.env;
    const robotEnv = { ROBOT_ENABLED, HCLOUD_NETWORK_ROUTES_ENABLED };
    return { ...(await describe(cloud)), env: { ...cloud.env, ...robotLogin }, robotEnv };
  },
};

async function describe<ID>(cloud: FakeCloud<ID>) {
  const servers = cloud.initialServers.map(({ id, name, providerID }) => ({ id, name, providerID }));
  return {
    cloud,
    env: cloud.env,
    servers,
    metadataURL: servers[0] && (await cloud.metadataURL(servers[0].id)),
  };
}

function wholeNumberUpTo(most: number): (text: string) => number {
  const type = valueTypes.integer(0, most);
  return (text) => {
    const value = type.parse(text);
    if (value !== undefined) return value;
    throw new InvalidArgumentError(`Expected ${type.accepts}.`);
  };
}

const forShell = (text: string) => (/^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

const assignments = (env: Readonly<Record<string, string>>) =>
  Object.entries(env).map(([key, value]) => `${key}=${forShell(value)}`);

export const fake: Subcommand = {
  name: "fake",
  define(command) {
    command
      .description("serve a fake cloud on loopback until interrupted, and print the variables that reach it")
      .addArgument(new Argument("<cloud>", "the cloud to imitate").choices(Object.keys(STARTERS)))
      .option("--servers <count>", "how many servers it has, from node-1 on", wholeNumberUpTo(10_000), 3)
      .option(
        "--port <port>",
        "the port to listen on, at 127.0.0.1 (default: a free one)",
        wholeNumberUpTo(65_535),
      )
      .addOption(outputOption());
  },
  async run(command, terminal) {
    const flags = command.opts<Flags>();
    const name: keyof typeof STARTERS = command.processedArgs[0];
    const interrupted = terminal.interruption();
    const { cloud, env, servers, metadataURL, robotEnv } = await STARTERS[name]({
      port: flags.port,
      maxLogBytes: MAX_LOG_BYTES,
      initialServers: Array.from({ length: flags.servers }, (_, i) => ({ name: `node-${i + 1}` })),
    });
    const { url } = cloud;
    // In one write, so that a script that sees the first line has them all.
    const exports = assignments(env).map((assignment) => `export ${assignment}\n`);
    if (flags.output === "json") printJSON(terminal, { url, env, servers, metadataURL, robotEnv });
    else terminal.stdout.write(exports.join(""));
    terminal.stderr.write(
      `A fake ${name} with ${count(servers.length, "server")} is at ${url}. Stop it with Ctrl-C.\n`,
    );
    if (metadataURL) terminal.stderr.write(`The metadata service of node-1 is at ${metadataURL}.\n`);
    terminal.stderr.write(`Its control API is under ${url}/_fake/.\n`);
    if (robotEnv)
      terminal.stderr.write(`To use Robot in place of routes: export ${assignments(robotEnv).join(" ")}\n`);

    if (!interrupted.aborted) await once(interrupted, "abort");
    await cloud.close();
    return EXIT.fine;
  },
};
