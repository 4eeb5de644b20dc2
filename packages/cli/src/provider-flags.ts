import type { ConnectOptions, MatchedBy } from "@mooring/core";
import type { Command } from "commander";
import { duration, integer, list, toggle } from "./values.ts";

/** What `run`, `plan` and `doctor` all pass on to the provider. Durations are in milliseconds. */
export interface ProviderFlags {
  readonly matchBy?: MatchedBy[];
  readonly adopt?: string[];
  readonly restoredFrom?: string;
  readonly applyHeld?: string[];
  readonly trustScope?: boolean;
  readonly cloudWaitTimeout?: number;
  readonly cloudRequestTimeout?: number;
  readonly cloudMaxReplyBytes?: number;
}

export function addProviderFlags(command: Command): Command {
  return command
    .option(
      "--match-by <evidence>",
      "of systemUUID, name, hostname and address (default: the first three)",
      list,
    )
    .option("--adopt <namespace/name>", "let these Services adopt a balancer that partly matches", list)
    .option(
      "--restored-from <cluster-id>",
      "after a restore, the earlier cluster's ID; each Service takes over its namesake's balancer",
    )
    .option(
      "--apply-held <namespace/name|*>",
      "apply the changes that a takeover held back from these Services' balancers",
      list,
    )
    .addOption(
      toggle(
        "--trust-scope",
        "believe that a server is gone even if it was never seen, or no other Node's shows",
      ),
    )
    .option(
      "--cloud-wait-timeout <duration>",
      "how long one change in the cloud may take (default: 10m)",
      duration,
    )
    .option(
      "--cloud-request-timeout <duration>",
      "how long one request to the cloud may take (default: the cloud's setting, or 30s)",
      duration,
    )
    .option(
      "--cloud-max-reply-bytes <number>",
      "the largest reply that is read (default: 64 MiB)",
      integer(1),
    );
}

export function providerOptionsOf(flags: ProviderFlags): ConnectOptions {
  const { matchBy, adopt, applyHeld, trustScope } = flags;
  return {
    matchBy,
    adopt,
    // Charts write the flag with nothing after it when they have no value.
    restoredFrom: flags.restoredFrom || undefined,
    applyHeld,
    trustScope,
    waitTimeoutMs: flags.cloudWaitTimeout,
    http: { timeoutMs: flags.cloudRequestTimeout, maxReplyBytes: flags.cloudMaxReplyBytes },
  };
}
