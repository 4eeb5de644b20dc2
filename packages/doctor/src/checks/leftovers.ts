import { listSome, quote } from "@mooring/core/driver";
import type { CheckContext } from "../context.ts";
import type { Leftover } from "../live/unmarked.ts";
import type { Diagnostic } from "../report.ts";

/** What a Go controller or the cloud has left behind. Only what is provably this cluster's, or nobody's, gets a command. */
export function* checkLeftovers({ observed }: CheckContext): Generator<Diagnostic> {
  for (const item of observed?.leftovers ?? []) {
    const { resource, id, name, madeBy, serviceKeys = [], serviceUIDs, addresses = [] } = item;
    const advice = adviceFor(item);
    if (!advice) continue;
    const owner =
      serviceKeys.length > 0
        ? `Service ${listSome(serviceKeys)}`
        : `the Service with the UID ${serviceUIDs[0]}`;
    const origin =
      madeBy === "cloud"
        ? "was made by the cloud for a balancer that is gone"
        : `was made by a Go controller for ${owner}, which is not among the Services of type LoadBalancer`;
    const held = addresses.length > 0 && !addresses.includes(name) ? ` It holds ${listSome(addresses)}.` : "";
    const message = `The ${resource} ${quote(name)} (${id}) ${origin}.${held}`;
    yield { code: "resource-leaked", object: `${resource}/${id}`, message, variant: advice.fix, ...advice };
  }
}

function adviceFor(item: Leftover): Pick<Diagnostic, "severity" | "fix" | "command"> | undefined {
  const { resource, madeBy, servesNodes, isCertain, deleteCommand: command } = item;
  if (madeBy === "cloud")
    return {
      severity: "warning",
      command,
      fix: "It takes up an address, and keeps its subnet from being deleted. If nothing else uses it, delete it.",
    };
  if (!isCertain) {
    const fix =
      "A dump may lack Services. Run the doctor on the live cluster, to see whether this is a leak.";
    return servesNodes ? { severity: "info", fix } : undefined;
  }
  if (servesNodes)
    return {
      severity: "warning",
      command,
      fix: "It serves this cluster's Nodes, and no controller will remove it. If no client uses it, delete it.",
    };
  return {
    severity: resource === "load-balancer" ? "warning" : "info",
    fix: "It serves no server, so it may also be another cluster's in this project, or have been kept on purpose. If it is neither, delete it.",
  };
}
