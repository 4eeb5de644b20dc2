import { quote } from "@mooring/core/driver";
import { describeOwner } from "@mooring/core/internal";
import type { CheckContext } from "../context.ts";
import type { OrphanedServer } from "../live/marked.ts";
import type { Diagnostic } from "../report.ts";
import { reasonToWait } from "./leaks.ts";

/** Servers with this cluster's mark whose owner is gone. Only those that nothing can miss get a command. */
export function* checkOrphanedServers({ observed, snapshot, kubectl }: CheckContext): Generator<Diagnostic> {
  const { orphanedServers = [], lookups = new Map() } = observed ?? {};
  const nodeByServer = new Map<string, string>();
  for (const [name, lookup] of lookups)
    if (lookup.kind === "found") nodeByServer.set(lookup.instance.id, name);

  function adviceFor({ instance, owner, fate, scope, deleteCommand }: OrphanedServer) {
    const doubt = reasonToWait(owner.kind, fate === "replaced", scope);
    if (doubt) return { fix: doubt };
    const node = nodeByServer.get(instance.id);
    if (node !== undefined) {
      const fix = "It still runs a Node. If it is not needed, drain the Node, and then delete the server.";
      return { fix, command: [...kubectl, "drain", node, "--ignore-daemonsets"] };
    }
    if (!snapshot.complete.has("Node") || lookups.size < snapshot.nodes.size) {
      return { fix: "Not every Node could be checked. Make sure that none runs on it before you delete it." };
    }
    return {
      fix: "No Node runs on it, and it costs money. If nothing else uses it, delete it.",
      command: deleteCommand,
    };
  }

  for (const orphan of orphanedServers) {
    const { instance, owner } = orphan;
    const advice = adviceFor(orphan);
    yield {
      code: "server-orphaned",
      severity: "warning",
      object: `server/${instance.id}`,
      message: `The server ${quote(instance.name)} (${instance.id}) was made for ${describeOwner(owner)} with the UID ${owner.uid}, which is gone.`,
      variant: advice.fix,
      ...advice,
    };
  }
}
