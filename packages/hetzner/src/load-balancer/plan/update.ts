import { isDeepStrictEqual } from "node:util";
import type { Skipped } from "@mooring/core";
import type { Backends, Stage } from "@mooring/core/driver";
import type { WireBalancer } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { deprecationOf } from "../catalog.ts";
import type { Candidate } from "../find.ts";
import { isIPTargetEntry } from "../ledger.ts";
import { defaultName } from "../marks.ts";
import { statusOf } from "../status.ts";
import type { CertificatePlan } from "./certificates.ts";
import { ledgerOf, planLabels } from "./labels.ts";
import { planNetwork } from "./network.ts";
import { planServices, withCertificates } from "./services.ts";
import {
  placementWarnings,
  planAlgorithm,
  planPublicInterface,
  planReverseDNS,
  planType,
  settingEntries,
  sticky,
  wantedType,
} from "./settings.ts";
import type { Goal, HetznerStep, Part } from "./step.ts";
import { planTargets } from "./targets.ts";

/** The Nodes, or only their skips where the targets are known to be right without asking for servers. */
export type Targets =
  Backends<HetznerServer> | { readonly settled: true; readonly skipped: readonly Skipped[] };

export function planBackendsOnly(candidate: Candidate, backends: Targets, goal: Goal): Stage<HetznerStep> {
  const { balancer } = candidate;
  const ledger = ledgerOf(candidate);
  const targets =
    "settled" in backends
      ? { steps: [], skipped: backends.skipped }
      : planTargets({ balancer, ledger, type: balancer.load_balancer_type, backends }, goal);
  const made = [...[...ledger].filter((entry) => !isIPTargetEntry(entry)), ...(targets.made ?? [])];
  const wish = { name: balancer.name, made, hasOtherSteps: targets.steps.length > 0 };
  const { first, last } = isDeepStrictEqual(new Set(made), ledger)
    ? { first: [], last: [] }
    : planLabels(candidate, wish, goal);
  return {
    ...targets,
    steps: [...first, ...targets.steps, ...last],
    status: statusOf(balancer, goal.spec.annotations),
  };
}

export function planUpdate(
  candidate: Candidate,
  backends: Targets,
  certificates: CertificatePlan,
  goal: Goal,
): Stage<HetznerStep> {
  const { balancer } = candidate;
  const { spec, request } = goal;
  const ledger = ledgerOf(candidate);
  const type = wantedType(balancer, ledger, goal);
  const network = planNetwork(balancer, ledger, goal);
  const services = planServices(
    { balancer, ledger, type },
    withCertificates(spec.services, certificates.ids ?? []),
    goal,
  );
  // Detaching drops the private targets.
  const remaining =
    network.steps.length > 0 && balancer.private_net.length > 0 ? withoutPrivateTargets(balancer) : balancer;
  const targets: Part =
    "settled" in backends
      ? { steps: [], skipped: backends.skipped }
      : planTargets({ balancer: remaining, ledger, type, backends }, goal);
  const [typeChange, publicChange] = [planType(balancer, type), planPublicInterface(balancer, ledger, spec)];
  const grows = type.max_targets >= balancer.load_balancer_type.max_targets;
  const paths = [...network.steps, ...targets.steps];
  const steps = [
    ...(grows ? typeChange : []),
    // The public side closes once no target needs it, and opens only on the ports that are meant for it.
    ...(balancer.public_net.enabled
      ? [...paths, ...publicChange, ...services.steps]
      : [...services.steps, ...publicChange, ...paths]),
    ...(grows ? [] : typeChange),
    ...planAlgorithm(balancer, spec),
    ...planReverseDNS(balancer, ledger, spec),
    ...certificates.after,
  ];
  const parts = [network, targets, services];
  const made = [...settingEntries(spec), ...parts.flatMap((part) => part.made ?? [])];
  const name = sticky(ledger, "name", spec.name, defaultName(request.service)) ?? balancer.name;
  const { first, last } = planLabels(candidate, { name, made, hasOtherSteps: steps.length > 0 }, goal);
  const common = {
    skipped: targets.skipped,
    warnings: [
      ...[...parts, certificates].flatMap((part) => part.warnings ?? []),
      ...placementWarnings(balancer, goal),
      ...deprecationOf(type),
    ],
    status: statusOf(balancer, spec.annotations),
  };
  if (certificates.before.length > 0) {
    const later = [...steps, ...last].map(({ change }) => change);
    return { ...common, steps: [...first, ...certificates.before], later };
  }
  const changesAddresses = network.steps.length + publicChange.length > 0;
  return { ...common, steps: [...first, ...steps, ...last], later: changesAddresses ? [] : undefined };
}

function withoutPrivateTargets(balancer: WireBalancer): WireBalancer {
  return { ...balancer, targets: balancer.targets.filter(({ use_private_ip }) => !use_private_ip) };
}
