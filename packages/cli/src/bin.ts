#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { withCommand } from "./commands/run/go-arguments.ts";
import { runCommandLine } from "./program.ts";
import { processTerminal } from "./terminal.ts";

const args = process.argv.slice(2);

// `run` mostly waits. Left alone on a large machine, V8 lets its heap grow to four times what is in use.
if (withCommand(args)[0] === "run") setFlagsFromString("--optimize-for-size");

void runCommandLine(args, processTerminal()).then((code) => {
  process.exitCode = code;
});
