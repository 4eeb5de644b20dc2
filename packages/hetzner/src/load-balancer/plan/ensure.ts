import { combinePlans, postpone, type Stage } from "@mooring/core/driver";
import { deprecationOf } from "../desired/catalog.ts";
import { pathsInUse } from "../desired/targets.ts";
import type { Path } from "../marks.ts";
import type { ObservedBackends, ObservedNetwork } from "../observe.ts";
import { statusOf } from "../status.ts";
import { planCertificates } from "./certificates.ts";
import { markedLabels, pathEntries, planLabels, settingEntries } from "./marks.ts";
import { planNetwork, requireAttachable } from "./network.ts";
import { planServices, portsDue } from "./services.ts";
import { desiredName, placementWarnings, planSettings, planType } from "./settings.ts";
import { type EnsureInput, type HetznerStep, isHeld, restoringAfter } from "./step.ts";
import { planTargets } from "./targets.ts";

/** Plans each resource of a balancer that exists, and orders the changes so that it serves throughout. */
export function planEnsure(
  input: EnsureInput,
  backends: ObservedBackends,
  observedNetwork: ObservedNetwork | undefined,
): Stage<HetznerStep> {
  const { balancer, ownership, ledger, desired, holds } = input;
  if (observedNetwork && "found" in backends) requireAttachable(input, backends, observedNetwork);

  const certificates = planCertificates(input);
  const { type, ...resizing } = planType(input);
  const network = planNetwork(input);
  const ports = portsDue(input, certificates);
  const services = planServices(input, ports, type);
  const { "disable-public-network": publicInterface, ...settings } = planSettings(input);
  const opens = publicInterface.length > 0 && !balancer.public_net.enabled;
  const closes = publicInterface.length > 0 && !opens;
  const paths = desiredPaths(input);
  const public_net = { ...balancer.public_net, enabled: balancer.public_net.enabled || opens };
  const reaching = { ...input, balancer: { ...network.after, public_net } };
  const targets = planTargets({ ...reaching, type, paths, held: holds?.settings }, backends);

  // A larger type comes before all that needs its room, and a smaller one after all that makes room.
  const grows = type.max_targets >= balancer.load_balancer_type.max_targets;
  const typeSteps = restoringAfter(resizing.steps, targets.restoring);
  const early: HetznerStep[] = grows ? typeSteps : [];
  const late: HetznerStep[] = grows ? [] : typeSteps;
  // The public side closes once no target needs it, and opens only on the ports that are meant for it.
  const backendSteps = [...restoringAfter(network.steps, targets.restoring), ...targets.steps];
  const needsCertificate = certificates.before.length > 0;
  const opensLate = opens && needsCertificate;
  if (opens) {
    const opening = [...services.steps, ...publicInterface, ...backendSteps];
    if (opensLate) late.unshift(...opening);
    else early.push(...opening);
  } else {
    early.push(...backendSteps);
    late.unshift(...publicInterface, ...services.steps);
  }
  late.push(...Object.values(settings).flat(), ...certificates.after);

  // The rest is planned by a later survey, once the targets have moved and a new certificate exists.
  const awaitsTargets = !opensLate && (targets.isSwitching || (closes && Boolean(targets.later?.length)));
  const phases = [early, certificates.before, late];
  const due = awaitsTargets ? 1 : needsCertificate ? 2 : phases.length;
  const steps = phases.slice(0, due).flat();
  const isCutShort = due < phases.length;

  const plans = [resizing, network, targets, services];
  const made = [
    ...settingEntries(input, ledger),
    ...plans.flatMap((plan) => plan.made ?? []),
    ...[...ledger].filter((entry) => isHeld(input, entry)),
    ...pathEntries(paths, desired.path, ledger, steps.length > 0 || ownership !== "ours"),
  ];
  const marks = { name: desiredName(input), labels: markedLabels(input), made };
  const { first, last } = planLabels(input, marks, steps);
  const surveysAgain = network.steps.length + publicInterface.length > 0 || steps.some(({ undo }) => undo);
  const warnings = [...(holds?.warnings ?? []), ...placementWarnings(input), ...deprecationOf(type)];
  const rest = isCutShort ? postpone({ steps: [...phases.slice(due).flat(), ...last] }) : {};
  return {
    ...combinePlans(...plans, certificates, rest, { warnings, later: surveysAgain ? [] : undefined }),
    steps: [...first, ...steps, ...(isCutShort ? [] : last)],
    status: statusOf(balancer, desired.annotations, ports),
  };
}

/** The paths that the targets are to have, unless a new type or attachment may displace even those that are right. */
export function undisturbedPaths(input: EnsureInput): Path[] | undefined {
  const isDisturbed = planType(input).steps.length > 0 || planNetwork(input).steps.length > 0;
  return isDisturbed ? undefined : desiredPaths(input);
}

/** The path that the Service asks for, and then the one that a Node keeps if it cannot have that. */
function desiredPaths(input: EnsureInput): Path[] {
  const { balancer, ledger, desired } = input;
  const inUse = pathsInUse(balancer, ledger, desired.path);
  return isHeld(input, "use-private-ip") ? inUse : [...new Set([desired.path, ...inUse])];
}
