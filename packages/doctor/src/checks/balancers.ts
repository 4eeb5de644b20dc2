import { type BalancerInspection, isCloudError, type Notice, type Plan, type Skipped } from "@mooring/core";
import { canonicalIP, count, listSome } from "@mooring/core/driver";
import type { FindingCode } from "../codes.ts";
import type { CheckContext } from "../context.ts";
import { knowsNodes, type ObservedBalancer } from "../live/balancers.ts";
import type { Service } from "../objects/service.ts";
import type { Diagnostic, Severity } from "../report.ts";
import { isRecent } from "./time.ts";

const RECONCILE =
  "Mooring's service controller corrects this at its next check, or at once if you restart it. If it does not, read the Service's events, and check that the doctor has the controller's settings. mooring plan lists the changes.";

/** What clouds call a balancer's backends. */
const BACKENDS = /^(backend|member|target)s?$/;
/** A server's network interface, whose firewall follows the backends. */
const NODE_INTERFACE = "port";
/** These leave a port closed, or soon will. */
const GRAVE = ["unsupported-port", "port-waiting", "change-refused", "certificate-failed", "move-held"];

/** Compares a Service with the balancer that it has, or once had. `isSyncing` says that its controller is at work on it. */
export function checkBalancer(
  context: CheckContext,
  service: Service,
  observed: ObservedBalancer,
  isSyncing: boolean,
): Diagnostic[] {
  const { key } = service;
  const { plan, status, inspection } = observed;
  const notices = (inspection?.warnings ?? []).map((notice): Diagnostic => {
    if (notice.code !== "name-not-found") return about(service, "balancer-not-serving", "error", notice);
    // Most of these count only when a balancer is made.
    const severity = status ? "warning" : "error";
    return {
      ...about(service, "setting-not-found", severity, notice),
      explains: [`annotation:${key}`, `service:${key}`],
    };
  });
  if (!isCloudError(plan)) notices.push(...checkNotices(context, service, plan));
  else if (!isForLackOfInput(context, service, plan)) {
    notices.push({
      ...about(service, "service-refused", "error", plan),
      explains: [`service:${key}`, `blocked:${key}`],
      causedBy: [`annotation:${key}`],
    });
  }
  if (!service.object.status?.loadBalancer?.ingress?.length) return notices;

  const faults = status
    ? [...checkAddress(service, observed), ...checkPorts(service, observed)]
    : notFound(service, observed);
  if (status && faults.length === 0 && !isCloudError(plan))
    faults.push(...checkChanges(context, service, plan));
  const [first] = faults;
  if (first && status && (isSyncing || inspection?.busy))
    return [...notices, changing(service, first.message)];
  const causedBy = ["wrong-scope", `blocked:${key}`, "idle-controller"] as const;
  return [
    ...notices,
    ...faults.map((fault) => ({ ...fault, causedBy })),
    ...checkHealth(context, service, inspection),
  ];
}

/** A manifest has no UID to own a balancer by, and a new balancer may be placed by its Nodes. */
function isForLackOfInput({ snapshot }: CheckContext, { uid, pending }: Service, { code }: Notice): boolean {
  if (code === "not-owned") return !uid;
  return code === "invalid-service" && !pending && !knowsNodes(snapshot);
}

function about(
  { key }: Service,
  code: FindingCode,
  severity: Severity,
  { message, hint }: Omit<Notice, "code">,
): Diagnostic {
  return { code, severity, object: `Service/${key}`, message, fix: hint, variant: hint };
}

const changing = (service: Service, message: string) =>
  about(service, "balancer-changing", "info", {
    message,
    hint: "A change is under way. Check again in a few minutes.",
  });

function notFound(service: Service, { plan }: ObservedBalancer): Diagnostic[] {
  // It may well exist, as one that is refused for not being provably the Service's.
  if (isCloudError(plan) && plan.code !== "invalid-service") return [];
  const [address] = service.published;
  return [
    about(service, "balancer-not-found", "error", {
      message: `Service ${service.key} has ${address ? `the address ${address}` : "an address"}, but its balancer is not found, so Mooring would create another.`,
      hint: "If it was deleted, let Mooring's service controller make another, which may get another address. Otherwise check that the credentials are for its project and region, and that clusterName is the name under which it was made.",
    }),
  ];
}

function checkAddress(service: Service, { status }: ObservedBalancer): Diagnostic[] {
  const shown = service.object.status?.loadBalancer?.ingress?.find(({ ip }) => ip)?.ip;
  const actual = status?.ingress.flatMap(({ ip }) => (ip ? canonicalIP(ip) : [])) ?? [];
  if (!shown || actual.includes(canonicalIP(shown)) || status?.ingress.some(({ hostname }) => hostname))
    return [];
  const message = `Service ${service.key} shows the address ${shown}, but its balancer has ${listSome(actual) || "none"}.`;
  return [about(service, "balancer-address-differs", "error", { message, hint: RECONCILE })];
}

/** Each port of the Service, with the backends that the balancer has for it, if it listens there. */
function portsOf({ object }: Service, inspection: BalancerInspection | undefined) {
  const listed = object.spec?.ports;
  if (!inspection?.ports || !Array.isArray(listed)) return [];
  return listed.filter(Boolean).map(({ port, protocol, nodePort }) => ({
    name: `${port}/${protocol ?? "TCP"}`,
    nodePort,
    backends: inspection.ports?.find((each) => each.port === port && each.protocol === (protocol ?? "TCP"))
      ?.backends,
  }));
}

function checkPorts(service: Service, { plan, inspection }: ObservedBalancer): Diagnostic[] {
  const isSkipped =
    !isCloudError(plan) && plan.changes.length === 0 && plan.skipped.some(({ code }) => GRAVE.includes(code));
  const problems = portsOf(service, inspection).flatMap(({ name, nodePort, backends }) => {
    if (!backends) return isSkipped ? [] : `does not listen on ${name}`;
    if (backends.length === 0) return `has no backend for ${name}`;
    const stray = backends.find((backend) => nodePort && backend.nodePort !== nodePort);
    return stray ? `sends ${name} to the node port ${stray.nodePort} in place of ${nodePort}` : [];
  });
  const message = `The balancer of Service ${service.key} ${listSome(problems)}.`;
  return problems.length > 0
    ? [about(service, "balancer-not-serving", "error", { message, hint: RECONCILE })]
    : [];
}

function checkChanges(context: CheckContext, service: Service, plan: Plan): Diagnostic[] {
  const changes = plan.changes.filter(({ impact }) => impact !== "mark");
  if (changes.length === 0 || !knowsNodes(context.snapshot)) return [];
  const described = changes.map(
    ({ action, resource, name, summary }) => `${action} ${resource} ${name} (${summary})`,
  );
  const message = `The balancer of Service ${service.key} needs ${count(changes.length, "change")}: ${listSome(described, 3)}.`;
  // Every port has a backend at this point, so one more or fewer is no outage.
  const isOfBackends = changes.every(({ resource }) => BACKENDS.test(resource));
  const followsNodes = changes.every(
    ({ resource }) => BACKENDS.test(resource) || resource === NODE_INTERFACE,
  );
  if (followsNodes && areNodesChanging(context)) return [changing(service, message)];
  return [
    about(service, "balancer-out-of-date", isOfBackends ? "warning" : "error", { message, hint: RECONCILE }),
  ];
}

function areNodesChanging(context: CheckContext): boolean {
  return [...context.snapshot.nodes.values()].some(
    ({ created, object }) =>
      isRecent(context, created) ||
      isRecent(context, object.metadata?.deletionTimestamp as string | undefined),
  );
}

function checkHealth(
  context: CheckContext,
  service: Service,
  inspection: BalancerInspection | undefined,
): Diagnostic[] {
  const { key, name, namespace, object, created } = service;
  const ports = portsOf(service, inspection).flatMap(({ backends = [], ...port }) => {
    const down = backends.filter(({ health }) => health === "unhealthy").map((backend) => backend.name);
    return down.length > 0 ? { ...port, down, of: backends.length } : [];
  });
  const dead = ports.filter(({ down, of }) => down.length === of);
  // Under this policy, a Node without one of the Service's Pods fails its probe on purpose.
  const failing = dead.length > 0 || object.spec?.externalTrafficPolicy === "Local" ? dead : ports;
  if (failing.length === 0) return [];
  const described = failing.map(
    ({ name, down, of }) => `${down.length} of ${of} for ${name} (${listSome(down, 3)})`,
  );
  const message = `The cloud reports backends of Service ${key} as unhealthy: ${listSome(described, 3)}.`;
  if (isRecent(context, created) || (dead.length === 0 && areNodesChanging(context)))
    return [changing(service, message)];
  const hint =
    "Check that the Service has ready Pods, that these Nodes run, and that no firewall or security group keeps the balancer from their node ports.";
  const command = [...context.kubectl, "describe", `service/${name}`, `--namespace=${namespace}`];
  return [
    {
      ...about(service, "backends-unhealthy", dead.length > 0 ? "error" : "warning", { message, hint }),
      command,
    },
  ];
}

function checkNotices(context: CheckContext, service: Service, { skipped, warnings }: Plan): Diagnostic[] {
  const severityOf = ({ code }: Notice) => (GRAVE.includes(code) ? "error" : "warning");
  // The check of servers speaks for a Node whose own is not found.
  const isOwn = ({ node, code }: Skipped) =>
    node === undefined
      ? code !== "backends-kept" || knowsNodes(context.snapshot)
      : context.observed?.lookups.get(node)?.kind === "found";
  return [
    ...skipped.filter(isOwn).map((notice): Diagnostic => {
      if (notice.code === "move-under-way") return changing(service, notice.message);
      const diagnostic = about(service, "balancer-incomplete", severityOf(notice), notice);
      return notice.code === "backends-kept"
        ? { ...diagnostic, causedBy: ["wrong-scope", `blocked:${service.key}`, "unusable-provider-id"] }
        : { ...diagnostic, explains: GRAVE.includes(notice.code) ? [`service:${service.key}`] : [] };
    }),
    ...warnings.map((notice) => about(service, "balancer-warning", severityOf(notice), notice)),
  ];
}
