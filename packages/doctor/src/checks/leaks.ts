import { quote } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Trouble } from "../report/types.ts";

/** Cloud resources with this cluster's mark that no Service accounts for. */
export function* checkLeaks({ evidence, view }: Case): Generator<Trouble> {
  const services = [...evidence.services.values()];
  const users = new Set(services.filter(({ isBalancerType }) => isBalancerType).map(({ uid }) => uid));
  for (const { resource, id, name, serviceUIDs, deleteCommand } of view?.marked ?? []) {
    if (serviceUIDs.some((uid) => users.has(uid))) continue;
    yield {
      code: "resource-orphaned",
      severity: "warning",
      object: `${resource}/${id}`,
      message: `The ${resource} ${quote(name)} (${id}) has this cluster's mark, but no Service of type LoadBalancer has the UID ${serviceUIDs.join(" or ")}.`,
      fix: "Delete it, unless it is kept on purpose or its Service was made or changed a moment ago.",
      command: deleteCommand,
    };
  }
}
