import type { Instances, Zones } from "../contract/instances.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { readCallOptions } from "../provider/call-options.ts";
import type { CloudDriver } from "../provider/create-provider.ts";

export function createZones(instances: Instances, driver: Pick<CloudDriver, "name" | "currentZone">): Zones {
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
