import { isDeepStrictEqual } from "node:util";
import type { Skipped } from "@mooring/core";
import type { Backends, Stage } from "@mooring/core/driver";
import { type Labels, type WireBalancer, writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { deprecationOf } from "../catalog.ts";
import type { Candidate } from "../find.ts";
import { entries, isIPTargetEntry, type Ledger, readLedger, withLedger } from "../ledger.ts";
import { defaultName, markLabels, readMark } from "../marks.ts";
import { statusOf } from "../status.ts";
import type { CertificatePlan } from "./certificates.ts";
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
import { ipEntriesOf } from "./wanted-targets.ts";

/** The Nodes, or only their skips where the targets are known to be right without asking for servers. */
export type Targets =
  Backends<HetznerServer> | { readonly settled: true; readonly skipped: readonly Skipped[] };

/** The Go controller removes whatever it did not make, so all that one of its balancers has is its own. */
export function ledgerOf({ balancer, ownership }: Candidate): Ledger {
  if (ownership !== "inherited" || readMark(balancer.labels)) return readLedger(balancer.labels);
  const ports = balancer.services.map(({ listen_port }) => entries.port(listen_port));
  const usesCertificates = balancer.services.some(({ protocol }) => protocol === "https");
  return new Set([
    ...ports,
    ...ipEntriesOf(balancer.targets),
    ...(usesCertificates ? [entries.setting("cert")] : []),
  ]);
}

export function planBackendsOnly(candidate: Candidate, backends: Targets, goal: Goal): Stage<HetznerStep> {
  const { balancer } = candidate;
  const ledger = ledgerOf(candidate);
  const targets =
    "settled" in backends
      ? { steps: [], skipped: backends.skipped }
      : planTargets({ balancer, ledger, type: balancer.load_balancer_type, backends }, goal);
  const made = [...[...ledger].filter((entry) => !isIPTargetEntry(entry)), ...(targets.made ?? [])];
  const isLedgerRight = isDeepStrictEqual(new Set(made), ledger);
  return {
    ...targets,
    steps: isLedgerRight
      ? targets.steps
      : betweenLedgerWrites(candidate, balancer.name, made, targets.steps, goal),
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
  const opens = !balancer.public_net.enabled;
  // Room and paths come first. The public side closes once no target needs it, and before a port is added.
  const steps = [
    ...(grows ? typeChange : []),
    ...(opens ? publicChange : []),
    ...network.steps,
    ...targets.steps,
    ...(opens ? [] : publicChange),
    ...services.steps,
    ...(grows ? [] : typeChange),
    ...planAlgorithm(balancer, spec),
    ...planReverseDNS(balancer, ledger, spec),
    ...certificates.after,
  ];
  const parts = [network, targets, services];
  const made = [
    ...settingEntries(spec),
    ...parts.flatMap((part) => part.made ?? []),
    ...(spec.managedCertificate ? [entries.setting("cert")] : []),
  ];
  const name = sticky(ledger, "name", spec.name, defaultName(request.service)) ?? balancer.name;
  const all = betweenLedgerWrites(candidate, name, made, steps, goal);
  const common = {
    skipped: targets.skipped,
    warnings: [
      ...parts.flatMap((part) => part.warnings ?? []),
      ...placementWarnings(balancer, goal),
      ...deprecationOf(type),
    ],
    status: statusOf(balancer, spec.annotations),
  };
  if (certificates.before.length > 0)
    return { ...common, steps: certificates.before, later: all.map(({ change }) => change) };
  return { ...common, steps: all, later: network.steps.length + publicChange.length > 0 ? [] : undefined };
}

function withoutPrivateTargets(balancer: WireBalancer): WireBalancer {
  return { ...balancer, targets: balancer.targets.filter(({ use_private_ip }) => !use_private_ip) };
}

/** The ledger gains an entry before its step and loses one after, so that a run can be cut off anywhere. */
function betweenLedgerWrites(
  candidate: Candidate,
  name: string,
  made: readonly string[],
  steps: readonly HetznerStep[],
  { request }: Goal,
): HetznerStep[] {
  const { balancer, ownership } = candidate;
  const marked = { ...balancer.labels, ...markLabels(request) };
  const after = withLedger(marked, made);
  const during = steps.length > 0 ? withLedger(marked, [...ledgerOf(candidate), ...made]) : after;
  const write = (labels: Labels, summary: string): HetznerStep => ({
    change: { action: "update", resource: "load-balancer", name: balancer.name, summary },
    write: writes.update("load_balancers", balancer.id, { name, labels }),
  });
  const purpose = ownership === "ours" ? "record its parts in its labels" : "adopt it: add our labels";
  const isReady = name === balancer.name && isDeepStrictEqual(during, balancer.labels);
  return [
    ...(isReady
      ? []
      : [write(during, name === balancer.name ? purpose : `rename to ${name}, and ${purpose}`)]),
    ...steps,
    ...(isDeepStrictEqual(during, after) ? [] : [write(after, "drop the removed parts from its labels")]),
  ];
}
