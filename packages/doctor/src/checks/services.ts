import { type CloudDefinition, type CloudError, isCloudError, type Notice, type Plan } from "@mooring/core";
import { count, groupBy, type NodeFacts, quote } from "@mooring/core/driver";
import { readNode, truncate } from "@mooring/core/internal";
import type { CheckContext } from "../context.ts";
import type { Node } from "../objects/node.ts";
import type { Event, Service } from "../objects/service.ts";
import type { Cause, Diagnostic } from "../report.ts";
import { ifYoung } from "./time.ts";

/** As long as the controllers' own Events, whose hint comes last. */
const MAX_QUOTED = 1_024;
const SUCCESSES = ["EnsuredLoadBalancer", "UpdatedLoadBalancer"];

export function* checkServices(context: CheckContext): Generator<Diagnostic> {
  const { snapshot, observed } = context;
  const events = groupBy(snapshot.events.values(), ({ service }) => [service]);
  const checkBackends = backendCheck(context);
  for (const service of snapshot.services.values()) {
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
    const settings = [...checkSettings(context, service)];
    yield* settings;
    yield* checkBackends(service);
    const plan = observed?.balancerPlans.get(key);
    const said = new Set(settings.map(({ message }) => message));
    if (plan) yield* checkPlan(service, plan).filter(({ message }) => !said.has(message));
    const failure = lastFailure(service, events.get(key) ?? []);
    if (pending || failure) yield stuck(context, service, failure);
  }
}

/** What stands between a Service and the balancer that it has, or once had. */
function checkPlan({ key, pending, published }: Service, plan: Plan | CloudError): Diagnostic[] {
  const object = `Service/${key}`;
  const explains: Cause[] = [`service:${key}`];
  const about = ({ message, hint }: Omit<Notice, "code">) => ({ object, message, fix: hint, variant: hint });
  if (isCloudError(plan)) return [{ code: "service-refused", severity: "error", ...about(plan), explains }];
  const diagnostics = plan.warnings.map(
    (warning): Diagnostic => ({ code: "balancer-warning", severity: "warning", ...about(warning) }),
  );
  const actions = plan.changes.flatMap(({ resource, action }) =>
    resource === "load-balancer" ? action : [],
  );
  if (pending || actions[0] !== "create") return diagnostics;
  const notFound = about({
    message: `Service ${key} has ${published[0] ? `the address ${published[0]}` : "an address"}, but its balancer is not found, so Mooring would create another.`,
    hint: "Unless it was deleted, check that the credentials are for its project and region, and that clusterName is the name under which it was made.",
  });
  return [{ code: "balancer-not-found", severity: "warning", ...notFound }, ...diagnostics];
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

function stuck(
  { snapshot, observed, kubectl }: CheckContext,
  service: Service,
  failure: Event | undefined,
): Diagnostic {
  const { key, name, namespace, pending } = service;
  const plan = observed?.balancerPlans.get(key);
  const evidenceLines = [
    failure && `Its last warning is ${failure.reason}: “${truncate(failure.message, MAX_QUOTED)}”`,
    !failure &&
      plan &&
      !isCloudError(plan) &&
      `Its balancer needs ${count(plan.changes.length, "more change")}.`,
    pending && observed && !observed.hasBalancers && "The cloud, as configured, has no load balancers.",
  ].filter(Boolean);
  const blamesID: Cause[] = /provider ?id/i.test(failure?.message ?? "") ? ["unusable-provider-id"] : [];
  const state = pending
    ? `has no address.${ifYoung(snapshot, service.created)}`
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
      explains: [`service:${service.key}`],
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
    try {
      return cloud?.nodeSelectorOf?.(service.object, cloudConfig);
    } catch (error) {
      // An invalid Service has a finding of its own.
      if (isCloudError(error)) return undefined;
      throw error;
    }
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
        explains: [`service:${service.key}`],
      },
    ];
  };
}
