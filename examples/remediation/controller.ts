import { createController, type Kubernetes, kinds, type Node, type Stored } from "mooring/controllers";
import { type Clock, isCloudError, type Logger, type Servers } from "mooring/core";

const PATIENCE_MS = 5 * 60_000;
/** How long a rebooted Node has to come back, before it is given up and the next one has its turn. */
const RECOVERY_MS = 10 * 60_000;
/** Kept on the Node until it is Ready, so that a restarted controller knows it too. */
const REBOOTED = "example.com/rebooted-at";

const readinessOf = (node: Node) => node.status.conditions?.find(({ type }) => type === "Ready");
const rebootTimeOf = (node: Stored<Node>) => Date.parse(node.metadata.annotations?.[REBOOTED] ?? "");
const noting = (time: string | null) => ({ metadata: { annotations: { [REBOOTED]: time } } });

/** Reboots a Node that has not been Ready for five minutes: once, and never while another is coming back. */
export function remediationController(options: {
  kubernetes: Kubernetes;
  servers: Servers;
  clock?: Clock;
  logger?: Logger;
}) {
  const { servers, ...rest } = options;
  return createController({
    ...rest,
    name: "remediation",
    for: kinds.Node,
    async reconcile(node, { now, list, patch, event, signal }) {
      const { status, lastTransitionTime } = readinessOf(node) ?? {};
      const { providerID } = node.spec;
      if (status === "True" && rebootTimeOf(node)) await patch(noting(null));
      if (status === "True" || rebootTimeOf(node) || !lastTransitionTime || !providerID) return undefined;

      const dueInMs = Date.parse(lastTransitionTime) + PATIENCE_MS - now();
      if (dueInMs > 0) return { requeueAfterMs: dueInMs };
      if (list(kinds.Node).some((other) => now() - rebootTimeOf(other) < RECOVERY_MS))
        return { requeueAfterMs: 15_000 };

      // Noted first: a controller that is killed in between must not reboot a second Node.
      await patch(noting(new Date(now()).toISOString()));
      try {
        await servers.power({ providerID }, "reboot", { signal });
      } catch (error) {
        if (isCloudError(error) && !error.mayHaveApplied && error.code !== "timeout")
          await patch(noting(null));
        throw error;
      }
      event("Normal", "Rebooted", "The Node was not Ready for five minutes, so its server was rebooted.");
      return undefined;
    },
  });
}
