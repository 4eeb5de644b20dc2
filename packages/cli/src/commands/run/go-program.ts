import { Argument, InvalidArgumentError } from "commander";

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
