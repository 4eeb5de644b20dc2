import { combinePlans, postpone, type Stage } from "@mooring/core/driver";
import type { WireBalancer } from "../../api/balancers.ts";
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

/** Plans each resource of a balancer that exists, orders the changes, and puts the writes of its marks around them. */
export function planEnsure(
  input: EnsureInput,
  backends: ObservedBackends,
  observedNetwork: ObservedNetwork | undefined,
): Stage<HetznerStep> {
  const { balancer, ownership, ledger, desired, holds } = input;
  if (observedNetwork && "found" in backends) requireAttachable(input, backends, observedNetwork);
  const resources = planResources(input, backends);
  const { steps, postponed } = orderChanges(balancer, resources);

  const { certificates, resizing, network, targets, services, publicInterface } = resources;
  const plans = [resizing, network, targets, services];
  const made = [
    ...settingEntries(input, ledger),
    ...plans.flatMap((plan) => plan.made ?? []),
    ...[...ledger].filter((entry) => isHeld(input, entry)),
    ...pathEntries(desiredPaths(input), desired.path, ledger, steps.length > 0 || ownership !== "ours"),
  ];
  const { first, last } = planLabels(
    input,
    { name: desiredName(input), labels: markedLabels(input), made },
    steps,
  );
  const rest = postponed ? postpone({ steps: [...postponed, ...last] }) : {};
  // New addresses have to be published, and an undo writes to the ledger.
  const isUnfinished = network.steps.length + publicInterface.length > 0 || steps.some(({ undo }) => undo);
  const warnings = [...(holds?.warnings ?? []), ...placementWarnings(input), ...deprecationOf(resizing.type)];
  return {
    ...combinePlans(...plans, certificates, rest, { warnings, later: isUnfinished ? [] : undefined }),
    steps: [...first, ...steps, ...(postponed ? [] : last)],
    status: statusOf(balancer, desired.annotations, resources.ports),
  };
}

/** Ports and targets are planned for the type, the attachment and the public interface that they will find. */
function planResources(input: EnsureInput, backends: ObservedBackends) {
  const certificates = planCertificates(input);
  const resizing = planType(input);
  const network = planNetwork(input);
  const ports = portsDue(input, certificates);
  const services = planServices(input, ports, resizing.type);
  const { "disable-public-network": publicInterface, ...settings } = planSettings(input);
  const { public_net } = input.balancer;
  const enabled = public_net.enabled || publicInterface.length > 0;
  const balancer = { ...network.after, public_net: { ...public_net, enabled } };
  const targets = planTargets(
    { ...input, balancer, type: resizing.type, paths: desiredPaths(input), held: input.holds?.settings },
    backends,
  );
  return { certificates, resizing, network, ports, services, publicInterface, settings, targets };
}

/** The order in which the balancer serves throughout. What is `postponed` is planned anew by a later survey. */
function orderChanges(balancer: WireBalancer, resources: ReturnType<typeof planResources>) {
  const { certificates, resizing, network, services, publicInterface, settings, targets } = resources;
  const typeSteps = restoringAfter(resizing.steps, targets.restoring);
  const backendSteps = [...restoringAfter(network.steps, targets.restoring), ...targets.steps];
  const needsCertificate = certificates.before.length > 0;
  // A larger type comes before all that needs its room, and a smaller one after all that makes room.
  const grows = resizing.type.max_targets >= balancer.load_balancer_type.max_targets;
  const [growing, shrinking] = grows ? [typeSteps, []] : [[], typeSteps];
  const finishing = [...shrinking, ...Object.values(settings).flat(), ...certificates.after];

  // The public side opens only on the ports that are meant for it, and closes once no target needs it.
  const opens = publicInterface.length > 0 && !balancer.public_net.enabled;
  const opening = [...services.steps, ...publicInterface, ...backendSteps];
  if (opens && needsCertificate)
    return { steps: [...growing, ...certificates.before], postponed: [...opening, ...finishing] };
  const early = [...growing, ...(opens ? opening : backendSteps)];
  const late = opens ? finishing : [...publicInterface, ...services.steps, ...finishing];
  const closes = publicInterface.length > 0 && !opens;
  if (targets.isSwitching || (closes && targets.later?.length))
    return { steps: early, postponed: [...certificates.before, ...late] };
  if (needsCertificate) return { steps: [...early, ...certificates.before], postponed: late };
  return { steps: [...early, ...late] };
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
