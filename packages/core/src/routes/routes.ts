import { z } from "zod";
import { Turns } from "../async/urgency.ts";
import type { Route, Routes } from "../contract/routes.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import type { Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import { readNode, readNodes } from "../kubernetes/node.ts";
import { canonicalIP, familyOf, parseCIDR } from "../net/ip.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { cidrSchema, type ProviderSettings } from "../provider/settings.ts";
import { parseRoutes } from "./desired.ts";
import type { RouteDriver } from "./driver.ts";
import { filterChanged } from "./plan.ts";
import { RouteReconciler } from "./reconciler.ts";
import { holdersOf, isManaged } from "./removals.ts";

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
  settings: ProviderSettings,
): Routes {
  const writer = new Turns();
  const reconciler = new RouteReconciler(driver, resolver, settings);

  return {
    limit: driver.limit,

    async list(options) {
      const { signal } = readCallOptions(options);
      // The table is read first, so that the server of every route in it is in the list.
      const table = await driver.read(signal);
      const index = await resolver.index({ maxAgeMs: 0, signal });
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
          managed: range !== undefined && isManaged(range, settings.clusterCIDRs),
        };
      });
    },

    async plan(nodes, options) {
      const call = readCallOptions(options);
      return reconciler.plan(readNodes(nodes, call), call);
    },

    async sync(nodes, options) {
      const call = readCallOptions(options);
      const facts = readNodes(nodes, call);
      const since = call.maxAgeMs ? settings.clock.now() - call.maxAgeMs : undefined;
      return writer.run(call, (signal) =>
        reconciler.sync(facts, { allowEmpty: call.allowEmpty, since }, signal),
      );
    },

    async create(node, destinationCIDR, options) {
      const call = readCallOptions(options);
      const { cidr } = validate(cidrSchema, destinationCIDR, BAD_ROUTE);
      const facts = readNode(node);
      const result = await writer.run(call, (signal) => reconciler.create(facts, cidr, signal));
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
      const call = readCallOptions(options);
      const { destinationCIDR, nextHop } = validate(routeSchema, route, BAD_ROUTE);
      await writer.run(call, async (signal) => {
        const table = await driver.read(signal);
        const entry = parseRoutes(table.routes).find(
          ({ range, hop }) => range.cidr === destinationCIDR.cidr && hop === nextHop,
        )?.entry;
        if (!entry) return;
        const { sourceFilter: filter } = table;
        const server =
          filter && holdersOf(table, (await resolver.index({ maxAgeMs: 0, signal })).servers).get(nextHop);
        if (server && filter.check(server, entry) === "listed") {
          await filter.revoke(server, [entry], signal).finally(() => resolver.outdateLookups());
          reconciler.log(filterChanged("delete", filter, server, entry));
        }
        await table.remove([entry], signal);
        reconciler.log({
          action: "delete",
          resource: "route",
          name: entry.destinationCIDR,
          summary: `via ${entry.nextHop}`,
        });
      });
    },
  };
}
