// Real packets on the OVN lab. A place is `outside`, or the ID of a plugged server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { labScript } from "./lab.ts";
import { until } from "./openstack-account.ts";
import { run } from "./processes.ts";

const GUEST = fileURLToPath(new URL("guest.mjs", import.meta.url));

export interface Target {
  address: string;
  port: number;
  protocol?: "TCP" | "UDP";
  /** The address to send from. */
  from?: string;
  timeoutMs?: number;
}

/** Who answered and what it took the caller's address to be, or else the error. */
export interface Outcome {
  at: number;
  tookMs?: number;
  name?: string;
  peer?: string;
  to?: string;
  error?: string;
}

async function lab(...args: string[]) {
  const { code, stdout, stderr } = await run(labScript("openstack"), args);
  if (code !== 0) throw new Error(`${args.join(" ")}: ${stderr}`);
  return stdout;
}

/** Gives a server a network namespace with its ports. */
export const plug = (serverID: string) => lab("plug", serverID);

/** Runs one of the lab's own programs, such as `ip`. */
export const runIn = (place: string, ...command: string[]) => lab("in", place, ...command);

function startGuest(place: string, ...args: string[]) {
  const child = spawn(labScript("openstack"), ["exec", place, process.execPath, GUEST, ...args], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = [];
  createInterface({ input: child.stdout }).on("line", (line) => lines.push(JSON.parse(line)));
  const closed = once(child, "close");
  async function stop() {
    child.stdin.end();
    const [code] = await closed;
    if (code !== 0) throw new Error(`${args.join(" ")} in ${place} ended with ${code}`);
    return lines;
  }
  const started = until(`${args[0]} in ${place}`, async () => lines.length > 0 || child.exitCode !== null);
  return { lines, started, stop };
}

/** Answers on these ports with `name`, as kube-proxy and a Pod would. Gives the function that stops it. */
export async function serve(place: string, name: string, ports: number[]) {
  const { started, stop } = startGuest(place, "serve", name, ...ports.map(String));
  await started;
  return stop;
}

/** Connects once. */
export async function ask(place: string, target: Target): Promise<Outcome> {
  return JSON.parse(await lab("exec", place, process.execPath, GUEST, "ask", JSON.stringify(target)));
}

/** Connects until there is an answer, since OVN forwards a moment after the APIs say that it is done. */
export const answerTo = (place: string, target: Target) =>
  until(
    `an answer to ${JSON.stringify(target)}`,
    async () => {
      const outcome = await ask(place, { timeoutMs: 2_000, ...target });
      return !outcome.error && outcome;
    },
    90_000,
  );

/** Makes a new connection 20 times a second. `stop` waits for the last of them, and gives every outcome. */
export async function keepConnecting(place: string, target: Target) {
  const { lines, started, stop } = startGuest(place, "keep", JSON.stringify(target));
  await started;
  return { outcomes: lines as Outcome[], stop: stop as () => Promise<Outcome[]> };
}
