import { type CloudError, isCloudError, type Notice, type Plan } from "@mooring/core";
import { count, groupBy, quote, truncate } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Event, Service } from "../objects/service.ts";
import type { Cause, Trouble } from "../report/types.ts";
import { backendCheck, checkSettings } from "./service-settings.ts";
import { ifYoung } from "./time.ts";

/** As long as the controllers' own Events, whose hint comes last. */
const MAX_QUOTED = 1_024;
const SUCCESSES = ["EnsuredLoadBalancer", "UpdatedLoadBalancer"];

export function* checkServices(scene: Case): Generator<Trouble> {
  const { evidence, view } = scene;
  const events = groupBy(evidence.events.values(), ({ service }) => [service]);
  const checkBackends = backendCheck(scene);
  for (const service of evidence.services.values()) {
    const { key, wantsBalancer, loadBalancerClass, pending } = service;
    const object = `Service/${key}`;
    if (!wantsBalancer) continue;
    if (loadBalancerClass) {
      const message = `Service ${key} has no address, and asks for the loadBalancerClass ${quote(loadBalancerClass)}.`;
      const fix =
        "Only a controller that claims this class serves it. Run one, or create the Service without the class.";
      if (pending) yield { code: "service-other-class", severity: "warning", object, message, fix };
      continue;
    }
    const settings = [...checkSettings(scene, service)];
    yield* settings;
    yield* checkBackends(service);
    const plan = view?.balancerPlans.get(key);
    const said = new Set(settings.map(({ message }) => message));
    if (plan) yield* checkPlan(service, plan).filter(({ message }) => !said.has(message));
    const failure = lastFailure(service, events.get(key) ?? []);
    if (pending || failure) yield stuck(scene, service, failure);
  }
}

/** What stands between a Service and the balancer that it has, or once had. */
function checkPlan({ key, pending, published }: Service, plan: Plan | CloudError): Trouble[] {
  const object = `Service/${key}`;
  const explains: Cause[] = [`service:${key}`];
  const about = ({ message, hint }: Omit<Notice, "code">) => ({ object, message, fix: hint, variant: hint });
  if (isCloudError(plan)) return [{ code: "service-refused", severity: "error", ...about(plan), explains }];
  const troubles = plan.warnings.map(
    (warning): Trouble => ({ code: "balancer-warning", severity: "warning", ...about(warning) }),
  );
  const actions = plan.changes.flatMap(({ resource, action }) =>
    resource === "load-balancer" ? action : [],
  );
  if (pending || actions[0] !== "create") return troubles;
  const notFound = about({
    message: `Service ${key} has ${published[0] ? `the address ${published[0]}` : "an address"}, but its balancer is not found, so Mooring would create another.`,
    hint: "Unless it was deleted, check that the credentials are for its project and region, and that clusterName is the name under which it was made.",
  });
  return [{ code: "balancer-not-found", severity: "warning", ...notFound }, ...troubles];
}

/** The last warning, unless a success has followed it. */
function lastFailure({ uid }: Service, events: readonly Event[]): Event | undefined {
  const last = events
    .filter(({ serviceUID }) => !uid || !serviceUID || serviceUID === uid)
    .filter(
      ({ isWarning, reason }) => (isWarning && /LoadBalancer/.test(reason)) || SUCCESSES.includes(reason),
    )
    .toSorted((a, b) => a.at - b.at || Number(b.isWarning) - Number(a.isWarning))
    .at(-1);
  return last?.isWarning ? last : undefined;
}

function stuck({ evidence, view, kubectl }: Case, service: Service, failure: Event | undefined): Trouble {
  const { key, name, namespace, pending } = service;
  const plan = view?.balancerPlans.get(key);
  const evidenceLines = [
    failure && `Its last warning is ${failure.reason}: “${truncate(failure.message, MAX_QUOTED)}”`,
    !failure &&
      plan &&
      !isCloudError(plan) &&
      `Its balancer needs ${count(plan.changes.length, "more change")}.`,
    pending && view && !view.hasBalancers && "The cloud, as configured, has no load balancers.",
  ].filter(Boolean);
  const blamesID: Cause[] = /provider ?id/i.test(failure?.message ?? "") ? ["unusable-provider-id"] : [];
  const state = pending
    ? `has no address.${ifYoung(evidence, service.created)}`
    : "has an address, but its balancer is not up to date.";
  return {
    code: pending ? "service-pending" : "service-sync-failing",
    severity: pending && failure ? "error" : "warning",
    object: `Service/${key}`,
    message: [`Service ${key} ${state}`, ...evidenceLines].join(" "),
    fix: failure
      ? "Correct the cause that the warning gives, and the controller tries again by itself. Keep the Service, its balancer and any annotation that names it: the address goes with them."
      : "Check that a cloud controller runs with load balancers switched on, and read its log and the Service's events.",
    command: [...kubectl, "describe", `service/${name}`, `--namespace=${namespace}`],
    variant: failure?.reason,
    causedBy: [`service:${key}`, ...blamesID, "no-balancers", "wrong-scope", "idle-controller"],
  };
}
