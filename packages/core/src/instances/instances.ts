import { hash } from "node:crypto";
import { z } from "zod";
import { withUrgency } from "../async/urgency.ts";
import type { Instances, Lookup, ReadOptions, Zone, Zones } from "../contract/instances.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import { type NodeFacts, readNodes } from "../kubernetes/node.ts";
import { readCallOptions } from "../provider/call-options.ts";
import type { InstanceDriver, Resolution, Server } from "./driver.ts";
import { identify } from "./matching.ts";
import type { Resolver } from "./resolver.ts";

const reuseSchema = z.array(z.string()).default([]);

const BAD_REUSE = {
  subject: "reuseGone",
  code: "invalid-argument",
  hint: "Pass an array of providerIDs, or leave it out.",
} as const;

/** Digests are stored on Nodes, so this must stay as it is. */
const digestOf = (text: string) => hash("sha256", text).slice(0, 16);

export function createInstances<S extends Server>(
  resolver: Resolver<S>,
  driver: InstanceDriver<S>,
): Instances {
  function toLookup(resolution: Resolution<S>): Lookup {
    if (resolution.kind !== "found") {
      const { node: _node, ...lookup } = resolution;
      return lookup;
    }
    const { kind, server, node, matchedBy } = resolution;
    return { kind, instance: resolver.instanceOf(server, node), matchedBy };
  }

  /** For a driver that has more to ask about a server that is found. */
  async function toCheckedLookup(
    resolution: Resolution<S>,
    { maxAgeMs, signal }: ReadOptions,
  ): Promise<Lookup> {
    if (resolution.kind !== "found") return toLookup(resolution);
    const { kind, server, node, matchedBy } = resolution;
    const needsConfirming = maxAgeMs === 0 && matchedBy !== "providerID";
    const doubt = needsConfirming && (await driver.confirmMatch?.(server, signal));
    if (doubt) return doubt;
    const power = await driver.stateOf?.(server, node, signal);
    return { kind, instance: { ...resolver.instanceOf(server, node), ...power }, matchedBy };
  }

  const lookupAll: Instances["lookupAll"] = async (nodes, options) => {
    const call = readCallOptions(options);
    const facts = readNodes(nodes, call);
    const reusable = new Set(validate(reuseSchema, options?.reuseGone, BAD_REUSE));
    if (facts.length === 0) return [];
    const mustRead = ({ providerID = "" }: NodeFacts) => !reusable.has(providerID);
    return withUrgency(call, async (signal) => {
      const read = { maxAgeMs: call.maxAgeMs, signal };
      const resolutions = await resolver.resolve(facts, await resolver.index(read), signal, mustRead);
      if (!driver.confirmMatch && !driver.stateOf) return resolutions.map(toLookup);
      return Promise.all(resolutions.map((resolution) => toCheckedLookup(resolution, read)));
    });
  };

  return {
    lookupAll,
    lookup: async (node, options) => (await lookupAll([node], options))[0] as Lookup,
    async list(options) {
      const { servers } = await resolver.index(readCallOptions(options));
      return servers.map((server) => resolver.instanceOf(server));
    },
    scopeOf(providerID) {
      const id = identify(providerID, driver);
      if (typeof id !== "string") return undefined;
      return { api: driver.apiOf?.(id) ?? "", ids: driver.scopeOf?.(id).map(digestOf) ?? [] };
    },
  };
}

export function createZones(
  instances: Instances,
  driver: { readonly name: string; currentZone?(signal: AbortSignal | undefined): Promise<Zone> },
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
