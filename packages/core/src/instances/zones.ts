import type { Instances, Zone, Zones } from "../contract/instances.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { readCallOptions } from "../provider/call-options.ts";

export function createZones(
  instances: Instances,
  driver: { name: string; currentZone?(signal: AbortSignal | undefined): Promise<Zone> },
): Zones {
  return {
    async of(node, options) {
      const lookup = await instances.lookup(node, options);
      return lookup.kind === "found"
        ? { zone: lookup.instance.zone, region: lookup.instance.region }
        : undefined;
    },
    async current(options) {
      const { signal } = readCallOptions(options);
      if (driver.currentZone) return driver.currentZone(signal);
      throw new CloudError(`The ${driver.name} provider does not read this machine's metadata.`, {
        code: "unsupported",
        hint: "Call zones.of with the Node that this process runs on.",
      });
    },
  };
}
