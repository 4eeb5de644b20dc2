import type { ServerSpec } from "@mooring/core";
import { checkHostname, checkKubernetesLabel, type ServerRules } from "@mooring/core/driver";
import { z } from "zod";

/** A server on Hetzner Cloud. `zone` is a location such as `fsn1`, or the zone label of its Nodes such as `fsn1-dc14`. */
export interface HetznerServerSpec extends ServerSpec {
  /** Names or IDs. They are applied to its public interface as it is created. */
  readonly firewalls?: readonly string[] | undefined;
  /** A name or an ID. */
  readonly placementGroup?: string | undefined;
  /** Whether it gets a public IPv4 address. Default `true`. */
  readonly publicIPv4?: boolean | undefined;
  /** Whether it gets a public IPv6 range. Default `true`. A server with neither needs a network. */
  readonly publicIPv6?: boolean | undefined;
}

const name = z.string().min(1);
/** A default becomes `undefined`, so that spelling it out is no change to the spec. */
const onByDefault = z
  .boolean()
  .transform((isOn) => (isOn ? undefined : false))
  .optional();

const schema = z.object({
  firewalls: z
    .array(name)
    .transform((names) => (names.length > 0 ? [...new Set(names)].sort() : undefined))
    .optional(),
  placementGroup: name.optional(),
  publicIPv4: onByDefault,
  publicIPv6: onByDefault,
});

export type Extras = z.output<typeof schema>;

export const EXTRAS = { fields: Object.keys(schema.shape), schema };

const RESERVED_PREFIX = "hetzner.cloud/";

export const RULES: ServerRules = {
  markPrefix: "mooring.",
  hasUniqueNames: true,
  // No lag is known. This is for a create that Hetzner is still working on after its answer was lost.
  listLagMs: 10_000,
  maxUserDataBytes: 32 * 1024,
  checkName: checkHostname,
  checkLabel: (key, value) =>
    key.startsWith(RESERVED_PREFIX)
      ? `Choose a key that does not start with "${RESERVED_PREFIX}". Hetzner reserves those.`
      : checkKubernetesLabel(key, value),
};
