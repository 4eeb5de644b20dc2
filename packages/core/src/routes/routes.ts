import { z } from "zod";
import { Limiter } from "../async/limiter.ts";
import type { Route, Routes, RoutesResult } from "../contract/routes.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import type { Resolution, Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import { type NodeFacts, readNode, readNodes } from "../kubernetes/node.ts";
import { canonicalIP, familyOf, parseCIDR } from "../net/ip.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { cidrSchema, type ProviderSettings } from "../provider/settings.ts";
import { applyRoutes } from "./apply.ts";
import { changesOf } from "./changes.ts";
import type { RouteDriver } from "./driver.ts";
import { holdersOf, isManaged, planRoutes } from "./plan.ts";
import { readRoutes } from "./wishes.ts";

type Signal = AbortSignal | undefined;

const routeSchema = z.object({
  destinationCIDR: cidrSchema,
  nextHop: z.string().refine(familyOf, "expected an IP address").transform(canonicalIP),
});

const BAD_ROUTE = {
  subject: "route",
  code: "invalid-argument",
  hint: "A route has a destinationCIDR such as 10.244.3.0/24, and a nextHop such as 10.0.0.5.",
} as const;

export function createRoutes<S extends Server>(
  driver: RouteDriver<S>,
  resolver: Resolver<S>,
  { clusterCIDRs, logger }: ProviderSettings,
): Routes {
  const writer = new Limiter(1);

  /** The table is read first, so that the server of every route in it is in the list. */
  async function observe(signal: Signal) {
    const table = await driver.read(signal);
    return { table, index: await resolver.index({ maxAgeMs: 0, signal }) };
  }

  async function survey(
    nodes: NodeFacts[],
    signal: Signal,
    scope: { allowEmpty: boolean; onlyDestination?: string },
  ) {
    const { table, index } = await observe(signal);
    const resolutions = await resolver.resolve(nodes, index, signal);
    const situation = { table, servers: index.servers, resolutions, clusterCIDRs, ...scope };
    const draft = planRoutes(situation, new Set());
    if (draft.unconfirmed.length === 0) return { table, resolutions, plan: draft };
    const unused = await table.unused([...new Set(draft.unconfirmed)], index.servers, signal);
    return { table, resolutions, plan: planRoutes(situation, new Set(unused)) };
  }

  function converge(...[nodes, signal, scope]: Parameters<typeof survey>): Promise<RoutesResult> {
    return writer.run(async () => {
      const { table, resolutions, plan } = await survey(nodes, signal, scope);
      const { changes, skipped, failed } = await applyRoutes(plan, table, signal);
      for (const change of changes) logger.info(change, "Changed a route.");
      const states = resolutions.map((item) => ({ name: item.node.name, state: stateOf(item, failed) }));
      return { changes, skipped, warnings: plan.warnings, nodes: states };
    }, signal);
  }

  return {
    limit: driver.limit,

    async list(options) {
      const { signal } = readCallOptions(options);
      const { table, index } = await observe(signal);
      const holders = holdersOf(table, index.servers);
      const unheld = new Set(
        table.routes.map(({ nextHop }) => canonicalIP(nextHop)).filter((hop) => !holders.has(hop)),
      );
      const unused = new Set(unheld.size > 0 ? await table.unused([...unheld], index.servers, signal) : []);
      return table.routes.map(({ destinationCIDR, nextHop }): Route => {
        const [range, holder] = [parseCIDR(destinationCIDR), holders.get(canonicalIP(nextHop))];
        return {
          destinationCIDR,
          nextHop,
          ...(holder && { providerID: holder.instance.providerID }),
          blackhole: unused.has(canonicalIP(nextHop)),
          managed: range !== undefined && isManaged(range, clusterCIDRs),
        };
      });
    },

    async plan(nodes, options) {
      const { signal, allowEmpty } = readCallOptions(options);
      const { table, plan } = await survey(readNodes(nodes), signal, { allowEmpty });
      return { changes: changesOf(plan, table.sourceFilter), skipped: plan.skipped, warnings: plan.warnings };
    },

    async sync(nodes, options) {
      const { signal, allowEmpty } = readCallOptions(options);
      return converge(readNodes(nodes), signal, { allowEmpty });
    },

    async create(node, destinationCIDR, options) {
      const { signal } = readCallOptions(options);
      const { cidr } = validate(cidrSchema, destinationCIDR, BAD_ROUTE);
      const facts = { ...readNode(node), podCIDRs: [cidr] };
      const result = await converge([facts], signal, { allowEmpty: false, onlyDestination: cidr });
      const refusal = result.skipped.find((item) => item.node !== undefined);
      const reason = refusal ?? result.warnings.find(({ code }) => code === "family-unroutable");
      if (!reason) return;
      throw new CloudError(reason.message, {
        code: "route-refused",
        hint: reason.hint,
        retryable: refusal?.retryable,
      });
    },

    async delete(route, options) {
      const { signal } = readCallOptions(options);
      const { destinationCIDR, nextHop } = validate(routeSchema, route, BAD_ROUTE);
      await writer.run(async () => {
        const table = await driver.read(signal);
        const entry = readRoutes(table.routes).find(
          ({ range, hop }) => range.cidr === destinationCIDR.cidr && hop === nextHop,
        )?.entry;
        if (!entry) return;
        const { sourceFilter: filter } = table;
        const server =
          filter && holdersOf(table, (await resolver.index({ maxAgeMs: 0, signal })).servers).get(nextHop);
        if (server && filter.check(server, entry) === "listed") await filter.revoke(server, [entry], signal);
        await table.remove([entry], signal);
      }, signal);
    },
  };
}

function stateOf(
  { kind, node }: Resolution<Server>,
  failed: ReadonlySet<NodeFacts>,
): RoutesResult["nodes"][number]["state"] {
  if (kind === "foreign") return "foreign";
  if (failed.has(node)) return "failed";
  return node.podCIDRs.length > 0 ? "routed" : "no-cidr";
}
