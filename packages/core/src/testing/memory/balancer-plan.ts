import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../contract/plan.ts";
import type { Server } from "../../instances/driver.ts";
import { type Backends, backendIDs } from "../../load-balancer/backends.ts";
import type { EnsureRequest, Step } from "../../load-balancer/driver.ts";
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

/** The writes that take `actual` to what the Service and the Nodes ask for. */
export function planBalancer(
  { service, backendsOnly }: EnsureRequest<Server>,
  backends: Backends<Server>,
  actual: FakeBalancer | undefined,
): BalancerStep[] {
  const settings = { ports: [...service.ports], sourceRanges: service.sourceRanges.map(({ cidr }) => cidr) };
  const ports = `ports ${settings.ports.map(({ port, protocol }) => `${port}/${protocol}`).join(", ")}`;
  const wanted = backendIDs(backends, actual?.backends ?? []);
  if (!actual) {
    const change = changeOf("create", "load-balancer", service.key, ports);
    return [{ change, method: "POST", settings: { ...settings, backends: wanted } }];
  }
  const steps: BalancerStep[] = [];
  const put = { method: "PUT", id: actual.id } as const;
  if (!backendsOnly && !isDeepStrictEqual(actual, { ...actual, ...settings })) {
    steps.push({ ...put, settings, change: changeOf("update", "load-balancer", service.key, ports) });
  }
  if (!isDeepStrictEqual(actual.backends.toSorted(), wanted)) {
    const change = changeOf("update", "backends", service.key, `servers ${wanted.join(", ") || "none"}`);
    steps.push({ ...put, settings: { backends: wanted }, change });
  }
  return steps;
}
