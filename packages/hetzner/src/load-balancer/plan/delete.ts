import type { Skipped } from "@mooring/core";
import {
  type Claimant,
  describeBalancer,
  isOwned,
  type PartialPlan,
  quote,
  type Stage,
  skippedBy,
} from "@mooring/core/driver";
import type { WireBalancer, WireCertificate } from "../../api/balancers.ts";
import { ID_ANNOTATION } from "../annotations.ts";
import { hasHealth } from "../desired/targets.ts";
import { annotatedIDOf, type Candidate, isOurCertificate, refusalOf } from "../ownership.ts";
import { planCertificateRemoval } from "./certificates.ts";
import { deletionStep, type HetznerStep } from "./step.ts";

export function planDelete(
  candidates: readonly Candidate[],
  certificates: readonly WireCertificate[],
  claimant: Claimant,
): Stage<HetznerStep> {
  const owned = candidates.filter(({ ownership }) => isOwned(ownership)).map(({ balancer }) => balancer);
  const doubtful = candidates.filter(({ ownership }) => !isOwned(ownership));
  const { removed, steps, skipped } = planRemoval(owned, `of Service ${claimant.service.key}`);
  const ours = certificates.filter((certificate) => isOurCertificate(certificate, claimant));
  // The annotation is all that ties a restored Service to a balancer that it has not taken over yet.
  const namesDoubtful = doubtful.some(({ balancer }) => balancer.id === annotatedIDOf(claimant));
  return {
    steps: [...steps, ...planCertificateRemoval(ours, removed)],
    skipped: [...skipped, ...doubtful.map((candidate) => leftAlone(candidate, claimant))],
    annotations: namesDoubtful ? {} : { [ID_ANNOTATION]: null },
  };
}

/** Removes the Service's other balancers, but none that serves before the chosen one does. */
export function planTwinRemoval(
  candidates: readonly Candidate[],
  { balancer: kept }: Candidate,
): PartialPlan<HetznerStep> {
  const twins = candidates.flatMap(({ balancer, ownership }) =>
    balancer !== kept && ownership === "ours" ? [balancer] : [],
  );
  const needed = serves(kept) ? [] : twins.filter(serves);
  const spare = twins.filter((twin) => !needed.includes(twin));
  const { steps, skipped } = planRemoval(spare, "is a second one for the same Service");
  const waiting = needed.map((twin) => ({
    code: "twin-kept",
    message: `The ${describeBalancer(twin)} is a second one for the same Service. It stays until ${quote(kept.name)} (${kept.id}) has a healthy target.`,
    hint: "Health checks take about a minute. If this lasts, check that the Nodes answer on the node ports.",
    retryable: true,
  }));
  return { steps, skipped: [...skipped, ...waiting] };
}

const serves = ({ targets }: WireBalancer) =>
  targets.some((target) => (target.targets ?? [target]).some((each) => hasHealth(each, "healthy")));

function planRemoval(balancers: readonly WireBalancer[], reason: string) {
  const removed = balancers.filter(({ protection }) => !protection.delete);
  const skipped = balancers
    .filter(({ protection }) => protection.delete)
    .map((balancer) => ({
      code: "delete-protected",
      message: `The ${describeBalancer(balancer)} has delete protection, so it stays, and is still billed.`,
      hint: "Lift the protection and delete it in the Hetzner Console.",
      retryable: false,
    }));
  return {
    removed,
    steps: removed.map((balancer) => deletionStep("load-balancer", balancer, reason)),
    skipped,
  };
}

function leftAlone(candidate: Candidate, claimant: Claimant): Skipped {
  if (candidate.ownership !== "allowed") return skippedBy(refusalOf(candidate, claimant), undefined);
  return {
    code: "not-owned",
    message: `Service ${claimant.service.key} never took over the ${describeBalancer(candidate.balancer)}, so it stays, and is still billed.`,
    hint: "Create the Service again, and it takes the balancer over with its addresses.",
    retryable: false,
  };
}
