import { likeObserved, type Stage } from "@mooring/core/driver";
import type { AnnotationName, Annotations } from "../annotations.ts";
import { isOpenToAll } from "../desired/balancer.ts";
import { isPrivateAddress, leadsTo, pathFor, pathsInUse } from "../desired/targets.ts";
import { entries, entriesOfKind, type Path, readLedger, readMove, refusalsOf } from "../marks.ts";
import type { ObservedBackends } from "../observe.ts";
import type { Candidate } from "../ownership.ts";
import { STATUS_ANNOTATIONS, statusOf } from "../status.ts";
import { heldTargets } from "./holds.ts";
import { pathEntries, planLabels } from "./marks.ts";
import { describeAttaching, type NetworkPlan, placeOf, planMove, planReturn } from "./network.ts";
import { followNodePorts, planPortUpdate } from "./services.ts";
import { type HetznerStep, type PlanInput, restoringAfter } from "./step.ts";
import { planTargets } from "./targets.ts";

interface UpdateInput extends PlanInput, Candidate {
  /** As much as could be read of the Service. It counts only where the balancer itself says nothing. */
  readonly annotations: Annotations;
  readonly unreadable: readonly AnnotationName[];
}

/**
 * Lets the targets and node ports follow, going by what the balancer has. It never writes our mark: that is left to
 * `ensure`, which can compare the balancer with its Service and record what a takeover holds.
 */
export function planUpdate(input: UpdateInput, backends: ObservedBackends): Stage<HetznerStep> {
  const { balancer, ownership, request, annotations, unreadable } = input;
  // What a balancer of the Go controller's has is ours to remove only once `ensure` has recorded it.
  const ledger = readLedger(balancer.labels);
  const paths = pathsToKeep(input);
  const held = heldTargets(balancer, request);
  const network = planReattachment({ ...input, ledger }, paths);
  const selected =
    "found" in backends && unreadable.includes("node-selector")
      ? likeObserved(backends, (backend) => balancer.targets.some((target) => leadsTo(target, backend)))
      : backends;
  const type = balancer.load_balancer_type;
  const targets = planTargets({ ...input, balancer: network.after, ledger, type, paths, held }, selected);
  const ports = balancer.services
    .filter(({ listen_port }) => ownership !== "ours" || ledger.has(entries.port(listen_port)))
    .flatMap((port) =>
      planPortUpdate(balancer, port, followNodePorts(port, balancer, request.service) ?? port),
    );
  const attaching = restoringAfter(network.steps, targets.restoring);
  const steps = paths.includes("private")
    ? [...attaching, ...targets.steps, ...ports]
    : [...targets.steps, ...ports, ...attaching];

  const replanned = [...entriesOfKind(ledger, "ipTarget"), ...entriesOfKind(ledger, "path")];
  const made = [
    ...[...ledger].filter((entry) => held.has(entry) || !replanned.includes(entry)),
    ...(targets.made ?? []),
    ...pathEntries(paths, presumedPath(input), ledger, steps.length > 0),
  ];
  const { name, labels } = balancer;
  const { first, last } = planLabels({ ...input, ledger }, { name, labels, made }, steps);
  const isHonoured =
    isOpenToAll(request.service) && !STATUS_ANNOTATIONS.some((key) => unreadable.includes(key));
  return {
    steps: [...first, ...steps, ...last],
    later: targets.later || attaching.length > 0 ? [] : undefined,
    skipped: targets.skipped,
    warnings: targets.warnings,
    status: isHonoured && ownership !== "allowed" ? statusOf(balancer, annotations) : undefined,
  };
}

export const pathsToKeep = (input: UpdateInput) =>
  pathsInUse(input.balancer, input.ledger, presumedPath(input));

/** The path for a balancer that has neither targets nor a record. In doubt it is the less exposed one. */
function presumedPath({ balancer, ledger, annotations, unreadable }: UpdateInput): Path {
  const mayBePrivate = annotations["use-private-ip"] || unreadable.includes("use-private-ip");
  const isAttachable = balancer.private_net.length > 0 || entriesOfKind(ledger, "network").length > 0;
  return pathFor(!balancer.public_net.enabled || (mayBePrivate && isAttachable));
}

/** Finishes a move that was cut off, or brings back an attachment without which there can be no target. */
function planReattachment(input: UpdateInput, paths: readonly Path[]): NetworkPlan {
  const { balancer, ledger, networkID, annotations, request, now } = input;
  const unchanged = { steps: [], after: balancer };
  if (balancer.private_net.length > 0) return unchanged;
  const origin = readMove(ledger);
  if (networkID === undefined) return origin ? planReturn(balancer, origin) : unchanged;
  const place = placeOf(networkID, annotations["private-ipv4"], annotations["private-subnet-ip-range"]);
  if (origin) {
    const change = describeAttaching(place);
    const refusals = refusalsOf(ledger, change, now);
    const isStillDesired = ledger.has(entries.move(origin, change)) && refusals.count === 0;
    return isStillDesired ? planMove(balancer, origin, place, refusals) : planReturn(balancer, origin);
  }
  if (paths.includes("public") || !ledger.has(entries.network(networkID))) return unchanged;
  const ip = request.service.publishedIPs.find(isPrivateAddress);
  return planReturn(balancer, ip ? { network: networkID, ip } : place);
}
