import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../contract/plan.ts";
import type { Server } from "../../instances/driver.ts";
import { type Backends, backendIDs } from "../../load-balancer/backends.ts";
import type { EnsureRequest } from "../../load-balancer/driver.ts";
import type { Step } from "../../loop/job.ts";
import type { FakeBalancer } from "./types.ts";

export type BalancerSettings = Pick<FakeBalancer, "ports" | "sourceRanges" | "backends">;

export type BalancerStep = Step &
  (
    | { readonly method: "POST"; readonly settings: BalancerSettings }
    | { readonly method: "PUT"; readonly id: string; readonly settings: Partial<BalancerSettings> }
    | { readonly method: "DELETE"; readonly id: string }
  );

export function changeOf(action: Change["action"], resource: string, name: string, summary: string): Change {
  return { action, resource, name, summary };
}

/** The writes that take `observed` to what the Service and the Nodes ask for. */
export function planBalancer(
  { service, backendsOnly }: EnsureRequest<Server>,
  backends: Backends<Server>,
  observed: FakeBalancer | undefined,
): BalancerStep[] {
  const settings = { ports: [...service.ports], sourceRanges: service.sourceRanges.map(({ cidr }) => cidr) };
  const ports = `ports ${settings.ports.map(({ port, protocol }) => `${port}/${protocol}`).join(", ")}`;
  const desired = backendIDs(backends, observed?.backends ?? []);
  if (!observed) {
    const change = changeOf("create", "load-balancer", service.key, ports);
    return [{ change, method: "POST", settings: { ...settings, backends: desired } }];
  }
  const steps: BalancerStep[] = [];
  const put = { method: "PUT", id: observed.id } as const;
  if (!backendsOnly && !isDeepStrictEqual(observed, { ...observed, ...settings })) {
    steps.push({ ...put, settings, change: changeOf("update", "load-balancer", service.key, ports) });
  }
  if (!isDeepStrictEqual(observed.backends.toSorted(), desired)) {
    const change = changeOf("update", "backends", service.key, `servers ${desired.join(", ") || "none"}`);
    steps.push({ ...put, settings: { backends: desired }, change });
  }
  return steps;
}
