import type { Change, LoadBalancer } from "@mooring/core";
import { keyOf, type Service } from "../cluster/objects.ts";
import type { Survey } from "../node/survey.ts";
import type { Claim } from "../service/claim.ts";
import { describeIngress, ingressOf } from "../service/patches.ts";
import type { Edit, ObjectPlan } from "./plan.ts";
import { planOf } from "./step.ts";

export async function planService(
  service: Service,
  { loadBalancer, claim, survey }: { loadBalancer: LoadBalancer; claim: Claim; survey: Survey },
  signal: AbortSignal | undefined,
): Promise<ObjectPlan[]> {
  const key = keyOf(service);
  const from = describeIngress(ingressOf(service)) || undefined;
  if (claim.wantsBalancer(service)) {
    const plan = await loadBalancer.plan(service, survey.managedNodes(), { signal });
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
