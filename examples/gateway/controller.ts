import { createController, defineKind, type Kubernetes, kinds } from "mooring/controllers";
import { balancerFor, type Clock, type LoadBalancer, type LoadBalancerStatus } from "mooring/core";

interface Gateway {
  spec: { ports: { port: number; nodePort: number }[] };
  status?: { loadBalancer?: LoadBalancerStatus };
}

export const Gateways = defineKind<Gateway>({
  apiVersion: "example.com/v1",
  kind: "Gateway",
  plural: "gateways",
  namespaced: true,
});

export function gatewayController(kubernetes: Kubernetes, balancers: LoadBalancer, clock?: Clock) {
  return createController({
    name: "gateways",
    kubernetes,
    clock,
    for: Gateways,
    watches: [{ kind: kinds.Node, keysOf: (_, { list }) => list(Gateways) }],
    finalizer: "example.com/balancer",
    resyncMs: 10 * 60_000,
    async reconcile(gateway, { list, patch, signal }) {
      const nodes = list(kinds.Node);
      const balancer = balancerFor(gateway, {
        ports: gateway.spec.ports,
        annotations: gateway.metadata.annotations,
        status: gateway.status?.loadBalancer,
      });
      const { annotations, status, skipped } = await balancers
        .ensure(balancer, nodes, { signal })
        .catch(async (refusal) => {
          // What serves must go on following the Nodes, whatever is wrong with the Gateway.
          if (gateway.status?.loadBalancer) await balancers.update(balancer, nodes, { signal });
          throw refusal;
        });
      await patch({ metadata: { annotations }, status: { loadBalancer: status } });
      return skipped.some(({ retryable }) => retryable) ? { requeueAfterMs: 30_000 } : undefined;
    },
    async finalize(gateway, { signal }) {
      await balancers.delete(balancerFor(gateway), { signal });
    },
  });
}
