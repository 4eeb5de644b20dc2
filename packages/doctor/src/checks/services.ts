import { type CloudDefinition, isCloudError, type Notice } from "@mooring/core";
import { count, groupBy, type NodeFacts, quote } from "@mooring/core/driver";
import { readNode, truncate } from "@mooring/core/internal";
import type { CheckContext } from "../context.ts";
import type { Node } from "../objects/node.ts";
import type { Event, Service } from "../objects/service.ts";
import type { Cause, Diagnostic } from "../report.ts";
import { runsMooring } from "../snapshot.ts";
import { checkBalancer } from "./balancers.ts";
import { ifYoung, isAwaitingController, isOverdue, isRecent } from "./time.ts";

/** As long as the controllers' own Events, whose hint comes last. */
const MAX_QUOTED = 1_024;
const SUCCESSES = ["EnsuredLoadBalancer", "UpdatedLoadBalancer"];

export function* checkServices(context: CheckContext): Generator<Diagnostic> {
  const { snapshot, observed } = context;
  const events = groupBy(snapshot.events.values(), ({ service }) => [service]);
  const checkBackends = backendCheck(context);
  const hasMoved = runsMooring(snapshot);
  for (const service of snapshot.services.values()) {
    const { key, wantsBalancer, loadBalancerClass, pending } = service;
    const object = `Service/${key}`;
    if (!wantsBalancer) continue;
    if (loadBalancerClass) {
      const message = `Service ${key} has no address, and asks for the loadBalancerClass ${quote(loadBalancerClass)}.`;
      const fix =
        "Only a controller that claims this class serves it. Run one, or create the Service without the class.";
      const severity = isOverdue(context, service.created) ? "error" : "warning";
      if (pending) yield { code: "service-other-class", severity, object, message, fix };
      continue;
    }
    const settings = [...checkSettings(context, service)];
    yield* settings;
    yield* checkBackends(service);
    if (!hasMoved) yield* checkMove(context, service);
    const own = events.get(key) ?? [];
    const failure = lastFailure(service, own);
    const balancer = observed?.balancers.get(key);
    const said = new Set(settings.map(({ message }) => message));
    const ofBalancer = balancer
      ? checkBalancer(context, service, balancer, !failure && isSyncing(context, own))
      : [];
    yield* ofBalancer.filter(({ message }) => !said.has(message));
    if (pending || failure) yield stuck(context, service, failure);
  }
}

/** What a move would bring to life. A plan finds the rest, as held changes. */
function checkMove(context: CheckContext, service: Service): Diagnostic[] {
  const { cloud, clouds } = { ...context, ...context.cloudOf?.(service) };
  const plan = context.observed?.balancers.get(service.key)?.plan;
  if (plan && !isCloudError(plan) && plan.changes.length === 0) return [];
  return (cloud ? [cloud] : clouds)
    .flatMap((each) => unlessInvalid(() => each.ignoredByGo?.(service.object)) ?? [])
    .map(({ message, hint: fix }) => ({
      code: "ignored-by-go",
      severity: "warning",
      object: `Service/${service.key}`,
      message,
      fix,
    }));
}

/** An invalid Service has a finding of its own. */
function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isCloudError(error)) return undefined;
    throw error;
  }
}

/** Whether a sync has just begun, and has not ended yet. */
function isSyncing(context: CheckContext, events: readonly Event[]): boolean {
  const latest = (reasons: (reason: string) => boolean) =>
    events.reduce((time, { reason, at }) => (reasons(reason) ? Math.max(time, at) : time), 0);
  const begun = latest((reason) => reason === "EnsuringLoadBalancer");
  return isRecent(context, begun) && begun > latest((reason) => SUCCESSES.includes(reason));
}

/** The last warning that no success has ended. Backends are updated even while the rest of a Service is refused. */
function lastFailure({ uid }: Service, events: readonly Event[]): Event | undefined {
  const outcomes = events
    .filter(({ serviceUID }) => !uid || !serviceUID || serviceUID === uid)
    .filter(
      ({ isWarning, reason }) => (isWarning && /LoadBalancer/.test(reason)) || SUCCESSES.includes(reason),
    )
    .toSorted((a, b) => a.at - b.at || Number(b.isWarning) - Number(a.isWarning));
  const sinceEnsured = outcomes.slice(
    outcomes.findLastIndex(({ reason }) => reason === "EnsuredLoadBalancer") + 1,
  );
  const last = sinceEnsured.at(-1);
  return last?.isWarning ? last : sinceEnsured.findLast(({ reason }) => reason === "SyncLoadBalancerFailed");
}

function stuck(context: CheckContext, service: Service, failure: Event | undefined): Diagnostic {
  const { snapshot, observed, kubectl } = context;
  const { key, name, namespace, pending, created } = service;
  const plan = observed?.balancers.get(key)?.plan;
  const lacksBalancers = pending && observed?.hasBalancers === false;
  const isHopeless = pending && (failure || lacksBalancers || isOverdue(context, created));
  const evidenceLines = [
    failure && `Its last warning is ${failure.reason}: “${truncate(failure.message, MAX_QUOTED)}”`,
    !failure &&
      plan &&
      !isCloudError(plan) &&
      `Its balancer needs ${count(plan.changes.length, "more change")}.`,
    lacksBalancers && "The cloud, as configured, has no load balancers.",
  ].filter(Boolean);
  const blamesID: Cause[] = /provider ?id/i.test(failure?.message ?? "") ? ["unusable-provider-id"] : [];
  const state = pending
    ? `has no address.${ifYoung(snapshot, service.created)}`
    : "has an address, but its balancer is not up to date.";
  return {
    code: pending ? "service-pending" : "service-sync-failing",
    severity: isHopeless ? "error" : pending && isAwaitingController(context, created) ? "info" : "warning",
    object: `Service/${key}`,
    message: [`Service ${key} ${state}`, ...evidenceLines].join(" "),
    fix: failure
      ? "Correct the cause that the warning gives, and the controller tries again by itself. Keep the Service, its balancer and any annotation that names it: the address goes with them."
      : lacksBalancers
        ? "Switch load balancers on in the cloud's settings. If the cloud has none, give the Service another type, or the loadBalancerClass of another controller."
        : "Check that a cloud controller runs with load balancers switched on, and read its log and the Service's events.",
    command: [...kubectl, "describe", `service/${name}`, `--namespace=${namespace}`],
    variant: failure?.reason,
    causedBy: [
      `service:${key}`,
      ...blamesID,
      "no-balancers",
      "misnamed-setting",
      "wrong-scope",
      "idle-controller",
    ],
  };
}

/** What is wrong with a Service itself, by the same parser that would make its balancer. */
function* checkSettings(context: CheckContext, service: Service): Generator<Diagnostic> {
  const { cloud, clouds, cloudConfig, problem } = { ...context, ...context.cloudOf?.(service) };
  const verdicts = problem
    ? [{ errors: [problem], warnings: [] }]
    : cloud
      ? [cloud.validateService(service.object, cloudConfig)]
      : clouds.map((each) => validateAnnotations(each, service));
  const about = ({ message, hint }: Notice) => ({
    object: `Service/${service.key}`,
    message,
    fix: hint,
    variant: hint,
  });
  const distinct = (notices: Notice[]) => new Map(notices.map((notice) => [notice.message, notice])).values();
  for (const error of distinct(verdicts.flatMap(({ errors }) => errors))) {
    yield {
      code: "service-invalid",
      severity: "error",
      ...about(error),
      explains: [`service:${service.key}`, `blocked:${service.key}`],
    };
  }
  for (const warning of distinct(verdicts.flatMap(({ warnings }) => warnings))) {
    yield { code: "service-suspect", severity: "warning", ...about(warning) };
  }
}

/** A cloud that may not be the Service's is heard only on what the annotations bring about. */
function validateAnnotations(cloud: CloudDefinition, { object }: Service) {
  const bare = cloud.validateService({ ...object, metadata: { ...object.metadata, annotations: {} } });
  const anyway = new Set([...bare.errors, ...bare.warnings].map(({ message }) => message));
  const { errors, warnings } = cloud.validateService(object);
  const isNew = ({ message }: Notice) => !anyway.has(message);
  return { errors: errors.filter(isNew), warnings: warnings.filter(isNew) };
}

/** Makes the check that some Node can be a Service's backend. Nodes are read only until one is found. */
function backendCheck(context: CheckContext): (service: Service) => Diagnostic[] {
  const { snapshot } = context;
  const nodes = [...snapshot.nodes.values()];
  const facts = new Map<Node, NodeFacts>();
  const factsOf = (node: Node) =>
    facts.get(node) ?? (facts.set(node, readNode(node.object)).get(node) as NodeFacts);

  function selectorOf(service: Service) {
    const { cloud, cloudConfig } = { ...context, ...context.cloudOf?.(service) };
    return unlessInvalid(() => cloud?.nodeSelectorOf?.(service.object, cloudConfig));
  }

  return (service) => {
    if (nodes.length === 0 && !snapshot.complete.has("Node")) return [];
    const selects = selectorOf(service) ?? (() => true);
    if (nodes.some((node) => !factsOf(node).excludedFromBalancers && selects(factsOf(node).labels)))
      return [];
    const excluded = nodes.filter((node) => factsOf(node).excludedFromBalancers).length;
    return [
      {
        code: "service-no-eligible-node",
        severity: "error",
        object: `Service/${service.key}`,
        message: `Service ${service.key} has no Node to send traffic to. Of ${count(nodes.length, "Node")}, Kubernetes excludes ${excluded} and the node selector ${nodes.length - excluded}.`,
        fix: "Add a worker, correct the Service's node selector, or remove the label node.kubernetes.io/exclude-from-external-load-balancers, which kubeadm puts on control-plane Nodes.",
        explains: [`service:${service.key}`, `blocked:${service.key}`],
      },
    ];
  };
}
