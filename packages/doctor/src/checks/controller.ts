import { quote } from "@mooring/core/driver";
import { UNINITIALIZED_TAINT } from "@mooring/core/internal";
import type { CheckContext } from "../context.ts";
import type { Lease, Pod } from "../objects/controller.ts";
import type { Diagnostic } from "../report.ts";
import { type Snapshot, SUBJECTS } from "../snapshot.ts";
import { duration, observedAt } from "./time.ts";

/** Clocks differ, and the parts of a dump are not taken at one moment. */
const SLACK_MS = 60_000;

export function* checkController(context: CheckContext): Generator<Diagnostic> {
  const { snapshot, kubectl } = context;
  const pods = [...snapshot.pods.values()].filter(({ exists }) => exists);
  const controllers = pods.filter(({ isController }) => isController);
  const leases = [...snapshot.leases.values()].filter(({ isController }) => isController);
  const now = observedAt(snapshot);
  const stale = leases.filter((lease) => isStale(lease, now ?? Date.now()));
  const isLed = stale.length < leases.length;
  const isRunning = controllers.some(({ running }) => running);
  const knowsPods = snapshot.complete.has("Pod") || (!snapshot.readAt && pods.some(isSystemPod));
  const knowsLeases = snapshot.complete.has("Lease") || leases.length > 0;
  if (!knowsPods && controllers.length === 0)
    snapshot.skip(SUBJECTS.pods, "No Pod of kube-system was given.");
  if (!knowsLeases) snapshot.skip(SUBJECTS.leases, "No such Lease was given.");

  yield* checkDeadlock(context, controllers, pods);
  for (const pod of isRunning ? [] : controllers) yield notRunning(context, pod, isLed);
  if (knowsPods && controllers.length === 0 && !isLed) {
    yield {
      code: "controller-missing",
      severity: knowsLeases ? "error" : "warning",
      object: "cloud-controller-manager",
      message: `No Pod is a cloud controller${knowsLeases ? ", and none holds a Lease" : ""}.`,
      fix: "Install one, such as mooring run. A controller that runs outside the cluster shows only by its Lease.",
      explains: ["no-controller", "idle-controller"],
    };
  }
  for (const lease of stale) {
    // With leader election off, as is usual for one replica, an earlier controller's Lease stays behind.
    const mayBeLeftOver = isLed || isRunning;
    yield {
      code: "lease-stale",
      severity: mayBeLeftOver || now === undefined ? "warning" : "error",
      object: `Lease/${lease.key}`,
      message: describeLease(lease, now),
      fix: mayBeLeftOver
        ? "A controller runs without taking this Lease. If its leader election is on, read its log and check that it may update Leases. Otherwise the Lease is left over, and can be deleted."
        : "A running controller takes over a stale Lease within seconds, so none is at work. Start one, or find out why its Pod stopped. The Lease itself needs no repair.",
      command: [...kubectl, "get", "pods", `--namespace=${lease.namespace}`, "--output=wide"],
      explains: isLed ? [] : ["idle-controller"],
      causedBy: ["no-controller"],
    };
  }
}

const isSystemPod = ({ namespace }: Pod) => namespace === "kube-system";

function isStale({ holder, renewedAt = 0, durationMs }: Lease, now: number): boolean {
  return !holder || now - renewedAt > durationMs + SLACK_MS;
}

function describeLease({ key, holder, renewedAt }: Lease, now: number | undefined): string {
  if (!holder || !renewedAt) return `Lease ${key} is held by nobody.`;
  const held = `Lease ${key} is held by ${quote(holder)}, which last renewed it`;
  if (now !== undefined) return `${held} ${duration(now - renewedAt)} before the cluster was read.`;
  return `${held} at ${new Date(renewedAt).toISOString()}. Nothing else in the input says when it was taken.`;
}

function remedyFor(pod: Pod, snapshot: Snapshot): string {
  if (waitsForTaint(pod, snapshot) && !pod.toleratesUninitialized)
    return `Let it be scheduled. It must tolerate the taint ${UNINITIALIZED_TAINT}, which only it can remove.`;
  if (pod.unscheduled)
    return "Give it what the scheduler misses: a Node with room and the labels that it selects, or a toleration of that Node's taints.";
  if (pod.hasLog)
    return "Correct what its log complains of. If kubectl cannot reach its Node, run crictl logs there.";
  if (pod.state?.includes("Image"))
    return "Correct the image's name, or give the Pod a pull Secret and its Node a way to the registry.";
  return "Correct what its events complain of, such as a Secret that is missing.";
}

function notRunning({ kubectl, snapshot }: CheckContext, pod: Pod, isLed: boolean): Diagnostic {
  const fix = remedyFor(pod, snapshot);
  const target = [`pod/${pod.name}`, `--namespace=${pod.namespace}`];
  return {
    code: "controller-not-running",
    severity: isLed ? "warning" : "error",
    object: `Pod/${pod.key}`,
    message: `The cloud controller's Pod ${pod.key} is not running: ${pod.state?.replace(/\.$/, "")}.`,
    fix,
    command: [...kubectl, pod.hasLog ? "logs" : "describe", ...target],
    variant: fix,
    explains: isLed ? [] : ["no-controller", "idle-controller"],
    causedBy: pod.unscheduled ? [] : ["dns-deadlock"],
  };
}

function* checkDeadlock(
  { snapshot, kubectl }: CheckContext,
  controllers: Pod[],
  pods: Pod[],
): Generator<Diagnostic> {
  const dns = pods.filter(({ isDNS }) => isDNS);
  const pod = controllers.find(({ usesClusterDNS, unscheduled }) => usesClusterDNS && !unscheduled);
  if (!pod || dns.length === 0 || !dns.every((item) => waitsForTaint(item, snapshot))) return;
  const patch = JSON.stringify({ spec: { template: { spec: { dnsPolicy: "Default" } } } });
  yield {
    code: "dns-deadlock",
    severity: "error",
    object: `Pod/${pod.key}`,
    message: `The cloud controller's Pod ${pod.key} needs cluster DNS to reach the cloud, and the DNS Pods cannot be scheduled until it removes the uninitialized taint.`,
    fix: "Give the controller dnsPolicy: Default, so that it uses its Node's resolver.",
    command: pod.workload
      ? [...kubectl, "patch", pod.workload, `--namespace=${pod.namespace}`, "--patch", patch]
      : undefined,
    explains: ["dns-deadlock", "no-controller", "idle-controller"],
  };
}

/** Newer schedulers do not name the taint, so the Nodes are asked too. */
function waitsForTaint({ unscheduled, state }: Pod, { nodes }: Snapshot): boolean {
  const allTainted = nodes.size > 0 && [...nodes.values()].every(({ uninitialized }) => uninitialized);
  return unscheduled && (allTainted || state?.includes(UNINITIALIZED_TAINT) === true);
}
