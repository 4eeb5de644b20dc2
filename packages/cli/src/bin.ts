#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { withCommand } from "./commands/run/go-arguments.ts";
import { runCommandLine } from "./program.ts";
import { processTerminal } from "./terminal.ts";

const args = process.argv.slice(2);

// Left alone on a large machine, V8 lets its heap grow to four times what is in use before it collects.
if (withCommand(args)[0] === "run") setFlagsFromString("--heap-growing-percent=30");

void runCommandLine(args, processTerminal()).then((code) => {
  process.exitCode = code;
});
