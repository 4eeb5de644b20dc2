import type { Notice } from "@mooring/core";
import { Argument, type Command, InvalidArgumentError, Option } from "commander";

/** The Go images for OpenStack have no entry point, so their manifests put the program's path first in `args`. */
const GO_PROGRAM = /^(?!-)([^\s=]*\/)?[\w.-]*cloud-controller-manager$/;

/** Such arguments reach this image's entry point without a command, and mean `run`. */
export function withCommand(args: readonly string[]): readonly string[] {
  return GO_PROGRAM.test(args[0] ?? "") ? ["run", ...args] : args;
}

export const goProgramArgument = () =>
  new Argument("[program]", "the Go controller's path, as its manifests give it; has no effect").argParser(
    (text) => {
      // Go overlooks an empty argument, which a chart's template can leave behind.
      if (text === "" || GO_PROGRAM.test(text)) return text;
      throw new InvalidArgumentError(
        "Expected a flag, or a path such as /bin/openstack-cloud-controller-manager. Write a flag as --name=value.",
      );
    },
  );

/**
 * Flags of the Go cloud-controller-manager that mean nothing here. Manifests that have them still work.
 * One that restricts access belongs here only if what it restricts does not exist: docs/run.md goes through those.
 */
export const IGNORED_FLAGS = `
  add-dir-header allocate-node-cidrs allow-metric-labels allow-metric-labels-manifest allow-untagged-cloud
  alsologtostderr cidr-allocator-type concurrent-node-status-updates concurrent-node-syncs
  contention-profiling controller-start-interval disable-http2-serving emulated-version
  enable-leader-migration external-cloud-volume-plugin feature-gates http2-max-streams-per-connection
  kube-api-burst kube-api-content-type kube-api-qps leader-elect-resource-lock leader-migration-config
  log-flush-frequency logging-format logtostderr min-resync-period node-sync-period permit-address-sharing
  permit-port-sharing profiling requestheader-allowed-names requestheader-client-ca-file
  requestheader-extra-headers-prefix requestheader-group-headers requestheader-uid-headers
  requestheader-username-headers show-hidden-metrics-for-version stderrthreshold
  use-service-account-credentials user-agent vmodule webhook-bind-address webhook-cert-dir webhook-secure-port
  webhook-tls-cert-file webhook-tls-private-key-file webhooks`
  .trim()
  .split(/\s+/);

const optionOf = (name: string) => new Option(`--${name} [value]`).hideHelp();

export function addIgnoredFlags(command: Command): void {
  for (const name of IGNORED_FLAGS) command.addOption(optionOf(name));
}

export function ignoredFlagsNotice(command: Command): Notice | undefined {
  const given = IGNORED_FLAGS.filter(
    (name) => command.getOptionValue(optionOf(name).attributeName()) !== undefined,
  );
  if (given.length === 0) return undefined;
  return {
    code: "flags-ignored",
    message: `These flags have no effect here: ${given.map((name) => `--${name}`).join(", ")}.`,
    hint: "They are accepted so that the Go controller's arguments work. You can remove them.",
  };
}
