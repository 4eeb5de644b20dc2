import type { Change } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import type { RouteEntry, SourceFilter } from "./driver.ts";
import type { Addition, RoutePlan } from "./plan.ts";

export function routeAdded({ route, node }: Addition<unknown>): Change {
  const summary = `via ${route.nextHop}, for Node ${node.name}`;
  return { action: "create", resource: "route", name: route.destinationCIDR, summary };
}

export function routeRemoved({ route }: { route: RouteEntry }): Change {
  const summary = `via ${route.nextHop}, wanted by no Node`;
  return { action: "delete", resource: "route", name: route.destinationCIDR, summary };
}

export function filterChanged(
  action: "create" | "delete",
  { resource }: Pick<SourceFilter<Server>, "resource">,
  server: Server,
  route: RouteEntry,
): Change {
  return { action, resource, name: route.destinationCIDR, summary: `on server ${server.instance.name}` };
}

/** In the order in which they are applied. */
export function changesOf<S extends Server>(
  plan: RoutePlan<S>,
  filter: SourceFilter<S> | undefined,
): Change[] {
  return [
    ...plan.remove.flatMap(({ route, revokeOn }) =>
      filter && revokeOn ? [filterChanged("delete", filter, revokeOn, route)] : [],
    ),
    ...plan.remove.map(routeRemoved),
    ...plan.add.map(routeAdded),
    ...plan.allow.flatMap(({ route, server }) =>
      filter ? [filterChanged("create", filter, server, route)] : [],
    ),
  ];
}
