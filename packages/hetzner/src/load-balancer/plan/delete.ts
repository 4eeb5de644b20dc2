import type { Skipped } from "@mooring/core";
import { type Claimant, isOwned, quote, type Stage, skippedBy } from "@mooring/core/driver";
import type { WireBalancer, WireCertificate } from "../../api/balancers.ts";
import { ID_ANNOTATION } from "../annotations.ts";
import { type Candidate, idNamedBy, refusalOf } from "../find.ts";
import { isOurCertificate, planCertificateRemoval } from "./certificates.ts";
import { deletionStep, type HetznerStep, type Part } from "./step.ts";
import { hasHealth } from "./wanted-targets.ts";

function planBalancerRemoval(balancers: readonly WireBalancer[], reason: string) {
  const free = balancers.filter(({ protection }) => !protection.delete);
  return {
    ids: free.map(({ id }) => id),
    steps: free.map((balancer) => deletionStep("load_balancers", balancer, reason)),
    skipped: balancers.filter(({ protection }) => protection.delete).map(isProtected),
  };
}

export function planDeletion(
  candidates: readonly Candidate[],
  certificates: readonly WireCertificate[],
  claimant: Claimant,
): Stage<HetznerStep> {
  const owned = candidates.filter(({ ownership }) => isOwned(ownership));
  const doubtful = candidates.filter(({ ownership }) => !isOwned(ownership));
  const { ids, steps, skipped } = planBalancerRemoval(
    owned.map(({ balancer }) => balancer),
    `of Service ${claimant.service.key}`,
  );
  const ours = certificates.filter((certificate) => isOurCertificate(certificate, claimant));
  // The annotation is all that ties a restored Service to a balancer that it has not taken over yet.
  const namesDoubtful = doubtful.some(({ balancer }) => balancer.id === idNamedBy(claimant));
  return {
    steps: [...steps, ...planCertificateRemoval(ours, ids)],
    skipped: [...skipped, ...doubtful.map((candidate) => isLeft(candidate, claimant))],
    annotations: namesDoubtful ? {} : { [ID_ANNOTATION]: null },
  };
}

/** Removes the Service's other balancers, but none that serves before `kept` does. */
export function planTwinRemoval(twins: readonly WireBalancer[], kept: WireBalancer): Part {
  const needed = serves(kept) ? [] : twins.filter(serves);
  const { steps, skipped } = planBalancerRemoval(
    twins.filter((twin) => !needed.includes(twin)),
    "is a second one for the same Service",
  );
  const waiting = needed.map(({ name, id }) => ({
    code: "twin-kept",
    message: `The balancer ${quote(name)} (${id}) is a second one for the same Service. It stays until ${quote(kept.name)} (${kept.id}) has a healthy target.`,
    hint: "Health checks take about a minute. If this lasts, check that the Nodes answer on the node ports.",
    retryable: true,
  }));
  return { steps, skipped: [...skipped, ...waiting] };
}

function serves({ targets }: WireBalancer): boolean {
  return targets.some((target) => (target.targets ?? [target]).some((each) => hasHealth(each, "healthy")));
}

function isLeft(candidate: Candidate, claimant: Claimant): Skipped {
  if (candidate.ownership !== "allowed") return skippedBy(refusalOf(candidate, claimant), undefined);
  const { name, id } = candidate.balancer;
  return {
    code: "not-owned",
    message: `Service ${claimant.service.key} never took over the balancer ${quote(name)} (${id}), so it stays, and is still billed.`,
    hint: "Create the Service again, and it takes the balancer over with its addresses.",
    retryable: false,
  };
}

function isProtected({ name, id }: WireBalancer): Skipped {
  return {
    code: "delete-protected",
    message: `The balancer ${quote(name)} (${id}) has delete protection, so it stays, and is still billed.`,
    hint: "Lift the protection and delete it in the Hetzner Console.",
    retryable: false,
  };
}
