import type { Skipped } from "@mooring/core";
import { type Claimant, isOwned, type Stage } from "@mooring/core/driver";
import { quote, skippedBy } from "@mooring/core/internal";
import type { WireBalancer, WireCertificate } from "../../api/balancers.ts";
import { type Candidate, refusalOf } from "../find.ts";
import { isOurCertificate, planCertificateRemoval } from "./certificates.ts";
import { deletionStep, type HetznerStep } from "./step.ts";

export function planBalancerRemoval(balancers: readonly WireBalancer[], reason: string) {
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
  return {
    steps: [...steps, ...planCertificateRemoval(ours, ids)],
    skipped: [
      ...skipped,
      ...doubtful.map((candidate) => skippedBy(refusalOf(candidate, claimant), undefined)),
    ],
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
