import type { Instances, Lookup, ReadOptions } from "../contract/instances.ts";
import { readNodes } from "../kubernetes/node.ts";
import { readCallOptions } from "../provider/call-options.ts";
import type { InstanceDriver, Resolution, Server } from "./driver.ts";
import type { Resolver } from "./resolver.ts";

export function createInstances<S extends Server>(
  resolver: Resolver<S>,
  driver: InstanceDriver<S>,
): Instances {
  async function toLookup(
    { node, ...verdict }: Resolution<S>,
    { maxAgeMs, signal }: ReadOptions,
  ): Promise<Lookup> {
    if (verdict.kind !== "found") return verdict;
    const needsConfirming = maxAgeMs === 0 && verdict.matchedBy !== "providerID";
    const doubt = needsConfirming && (await driver.confirmMatch?.(verdict.server, signal));
    if (doubt) return doubt;
    const power = await driver.stateOf?.(verdict.server, node, signal);
    return {
      kind: "found",
      instance: { ...resolver.instanceOf(verdict.server, node), ...power },
      matchedBy: verdict.matchedBy,
    };
  }

  const lookupAll: Instances["lookupAll"] = async (nodes, options) => {
    const facts = readNodes(nodes);
    const call = readCallOptions(options);
    if (facts.length === 0) return [];
    const resolutions = await resolver.resolve(facts, await resolver.index(call), call.signal);
    return Promise.all(resolutions.map((resolution) => toLookup(resolution, call)));
  };

  return {
    lookupAll,
    lookup: async (node, options) => (await lookupAll([node], options))[0] as Lookup,
    async list(options) {
      const { servers } = await resolver.index(readCallOptions(options));
      return servers.map((server) => resolver.instanceOf(server));
    },
  };
}
