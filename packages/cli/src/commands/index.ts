import type { Subcommand } from "../command.ts";
import { config } from "./config.ts";
import { doctor } from "./doctor.ts";
import { fake } from "./fake.ts";
import { metadata } from "./metadata.ts";
import { plan } from "./plan.ts";
import { run } from "./run.ts";

export const SUBCOMMANDS: readonly Subcommand[] = [run, plan, metadata, config, fake, doctor];
