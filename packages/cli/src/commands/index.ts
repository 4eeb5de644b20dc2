import type { Subcommand } from "../command.ts";

export const SUBCOMMANDS: readonly Subcommand[] = [];
