import type { Stage } from "@mooring/core/driver";
import { deprecationOf } from "../catalog.ts";
import type { Candidate } from "../find.ts";
import { without } from "../ledger.ts";
import { statusOf } from "../status.ts";
import type { CertificatePlan } from "./certificates.ts";
import { ledgerOf, markedLabels, planLabels } from "./labels.ts";
import { planNetwork } from "./network.ts";
import { pathEntries, pathFor, wantedPaths } from "./paths.ts";
import { planServices, wantedServices } from "./services.ts";
import {
  FAMILIES,
  placementWarnings,
  planAlgorithm,
  planPublicInterface,
  planReverseDNS,
  planType,
  settingEntries,
  wantedName,
} from "./settings.ts";
import { type Goal, type HetznerStep, restoringAfter } from "./step.ts";
import { planTargets, type Targets } from "./targets.ts";

export function planUpdate(
  candidate: Candidate,
  backends: Targets,
  certificates: CertificatePlan,
  goal: Goal,
): Stage<HetznerStep> {
  const { balancer, ownership } = candidate;
  const { spec, holds } = goal;
  const ledger = ledgerOf(candidate);
  const held = holds?.settings ?? new Set();
  const { type, ...resizing } = planType(balancer, ledger, goal);
  const network = planNetwork(balancer, ledger, goal);
  const ports = wantedServices(balancer, certificates, goal);
  const services = planServices({ balancer, ledger, type }, ports, goal);
  const publicChange = planPublicInterface(balancer, ledger, goal);
  const opens = publicChange.length > 0 && !balancer.public_net.enabled;
  const paths = wantedPaths(balancer, ledger, goal);
  const reaching = opens
    ? { ...network.after, public_net: { ...balancer.public_net, enabled: true } }
    : network.after;
  const targets = planTargets(
    { balancer: reaching, ledger: without(ledger, held), type, paths, backends },
    goal,
  );

  const grows = type.max_targets >= balancer.load_balancer_type.max_targets;
  const typeChange = restoringAfter(resizing.steps, targets.restoring);
  const backendSteps = [...restoringAfter(network.steps, targets.restoring), ...targets.steps];
  const closes = publicChange.length > 0 && !opens;
  const needsCertificate = certificates.before.length > 0;
  // The public side closes once no target needs it, and opens only on the ports that are meant for it.
  const opening = opens ? [...services.steps, ...publicChange, ...backendSteps] : undefined;
  const opensLater = opens && needsCertificate;
  const early = [...(grows ? typeChange : []), ...(opensLater ? [] : (opening ?? backendSteps))];
  const late = [
    ...(opens && !opensLater ? [] : (opening ?? [...publicChange, ...services.steps])),
    ...(grows ? [] : typeChange),
    ...planAlgorithm(balancer, goal),
    ...FAMILIES.flatMap((family) => planReverseDNS(balancer, ledger, goal, family)),
    ...certificates.after,
  ];
  // The rest is planned on a later look, once the targets have moved and a new certificate exists.
  const waitsForTargets = !opensLater && (targets.isSwitching || (closes && targets.later.length > 0));
  const isCutShort = waitsForTargets || needsCertificate;
  const steps = [...early, ...(waitsForTargets ? [] : needsCertificate ? certificates.before : late)];

  const parts = [resizing, network, targets, services];
  const made = [
    ...settingEntries(goal, ledger),
    ...parts.flatMap((part) => part.made ?? []),
    ...[...ledger].filter((entry) => held.has(entry)),
    ...pathEntries(paths, pathFor(spec.usePrivateIP), ledger, steps.length > 0 || ownership !== "ours"),
  ];
  const name = wantedName(balancer, ledger, goal);
  const { first, last } = planLabels(balancer, {
    name,
    labels: markedLabels(candidate, goal),
    ledger,
    made,
    otherSteps: steps,
  });
  const looksAgain =
    targets.looksAgain || network.steps.length + publicChange.length > 0 || steps.some(({ undo }) => undo);
  const postponed = isCutShort ? [...certificates.before, ...late, ...last] : [];
  const later = [
    ...targets.later,
    ...postponed.filter((step) => !steps.includes(step)).map(({ change }) => change),
  ];
  return {
    steps: [...first, ...steps, ...(isCutShort ? [] : last)],
    later: isCutShort || looksAgain ? later : undefined,
    skipped: [...parts, certificates].flatMap((part) => part.skipped ?? []),
    warnings: [
      ...[...parts, certificates, holds].flatMap((part) => part?.warnings ?? []),
      ...placementWarnings(balancer, goal),
      ...deprecationOf(type),
    ],
    status: statusOf(balancer, spec.annotations, ports),
  };
}
