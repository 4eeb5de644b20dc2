import type { Change, LoadBalancer } from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import { keyOf, type Service } from "../cluster/objects.ts";
import type { Context } from "../runtime/controller.ts";
import { BackendNodes } from "../service/backends.ts";
import { Claim } from "../service/claim.ts";
import { describeIngress, ingressOf } from "../service/patches.ts";
import type { Edit, ObjectPlan } from "./plan.ts";
import { attempt, planOf } from "./step.ts";

export async function planServices(
  loadBalancer: LoadBalancer,
  context: Context,
  signal: AbortSignal | undefined,
): Promise<ObjectPlan[]> {
  const shared = {
    loadBalancer,
    claim: new Claim(context.loadBalancerClass),
    backends: new BackendNodes(context),
  };
  const workers = new Limiter(context.serviceConcurrency);
  const planOne = (service: Service) =>
    attempt("service", `Service/${keyOf(service)}`, () =>
      workers.run(() => planService(service, shared, signal), signal),
    );
  return (await allEnded(context.services.all().map(planOne))).flat();
}

async function planService(
  service: Service,
  { loadBalancer, claim, backends }: { loadBalancer: LoadBalancer; claim: Claim; backends: BackendNodes },
  signal: AbortSignal | undefined,
): Promise<ObjectPlan[]> {
  const key = keyOf(service);
  const from = describeIngress(ingressOf(service)) || undefined;
  if (claim.wantsBalancer(service)) {
    const plan = await loadBalancer.plan(service, backends.list(), { signal, immutableNodes: true });
    const status = await loadBalancer.get(service, { signal });
    const to = describeIngress(status?.ingress ?? []) || "the balancer's address, once it has one";
    const edits: Edit[] = claim.hasFinalizer(service) ? [] : [{ field: "finalizer", to: claim.finalizer }];
    if (from !== to) edits.push({ field: "ingress", from, to });
    return [planOf("service", `Service/${key}`, { ...plan, edits })];
  }
  if (!claim.holds(service)) return [];
  const summary = "with all else that carries the Service's mark";
  const removal: Change = { action: "delete", resource: "load-balancer", name: key, summary };
  const changes = (await loadBalancer.get(service, { signal })) ? [removal] : [];
  const edits = [
    ...(from ? [{ field: "ingress", from }] : []),
    { field: "finalizer", from: claim.finalizer },
  ];
  return [planOf("service", `Service/${key}`, { changes, edits })];
}
