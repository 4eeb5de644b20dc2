import type { Change } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import type { RouteEntry, SourceFilter } from "./driver.ts";
import { type Addition, newAmong, type RouteStage } from "./plan.ts";
import type { Removal } from "./removals.ts";

/** Listed only where it is the one write. Otherwise marking a route is part of making or removing it. */
export const marksChanged = (): Change => ({
  action: "update",
  resource: "route-marks",
  name: "routes",
  summary: "record which routes are this cluster's",
});

export function routeAdded({ entry, node }: Addition<unknown>): Change {
  const summary = `via ${entry.nextHop}, for Node ${node.name}`;
  return { action: "create", resource: "route", name: entry.destinationCIDR, summary };
}

export function routeRemoved({ entry, goneNode }: Removal<unknown>): Change {
  const why = goneNode ? `of Node ${goneNode.name}, whose server has been deleted` : "wanted by no Node";
  return {
    action: "delete",
    resource: "route",
    name: entry.destinationCIDR,
    summary: `via ${entry.nextHop}, ${why}`,
  };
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
  { remove, add }: RouteStage<S>,
  filter: SourceFilter<S> | undefined,
): Change[] {
  return [
    ...remove.flatMap(({ entry, revokeOn }) =>
      filter && revokeOn ? [filterChanged("delete", filter, revokeOn, entry)] : [],
    ),
    ...remove.map(routeRemoved),
    ...newAmong(add).map(routeAdded),
    ...add.flatMap(({ entry, server, needsAllowing }) =>
      filter && needsAllowing ? [filterChanged("create", filter, server, entry)] : [],
    ),
  ];
}
