import { isCloudError } from "@mooring/core";
import { count, groupBy, quote, truncate } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Event, Service } from "../objects/service.ts";
import type { Cause, Trouble } from "../report/types.ts";
import { backendCheck, checkSettings } from "./service-settings.ts";
import { ifYoung } from "./time.ts";

const MAX_QUOTED = 400;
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
    if (isCloudError(plan) && !settings.some(({ message }) => message === plan.message)) {
      const { message, hint: fix } = plan;
      yield {
        code: "service-refused",
        severity: "error",
        object,
        message,
        fix,
        variant: fix,
        explains: [`service:${key}`],
      };
    }
    const failure = lastFailure(service, events.get(key) ?? []);
    if (pending || failure) yield stuck(scene, service, failure);
  }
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
    failure && `Its last warning is ${failure.reason}: ${truncate(failure.message, MAX_QUOTED)}`,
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
      ? "Remove what the warning names. The controller tries again by itself."
      : "Check that a cloud controller runs with load balancers switched on, and read its log and the Service's events.",
    command: [...kubectl, "describe", `service/${name}`, `--namespace=${namespace}`],
    variant: failure?.reason,
    causedBy: [`service:${key}`, ...blamesID, "no-balancers", "wrong-scope", "idle-controller"],
  };
}
