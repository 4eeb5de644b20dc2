import { CloudError, type Notice } from "@mooring/core";
import { type Claimant, isOwned } from "@mooring/core/driver";
import { quote } from "@mooring/core/internal";
import type { WireCertificate } from "../../api/balancers.ts";
import { markLabels, ownershipOf, readMark } from "../marks.ts";
import { covers, isIssued, order, relabel, retryIfDue, troubleWith } from "./managed-certificate.ts";
import { deletionStep, type Goal, type HetznerStep } from "./step.ts";

export interface SeenCertificates {
  /** The IDs of the uploaded certificates that the Service names. */
  readonly uploaded: readonly number[];
  /** Those with the Service's UID, and the one that has the name it asks for. */
  readonly managed: readonly WireCertificate[];
}

export interface CertificatePlan {
  /** What the ports should use. Unset until the first managed certificate exists. */
  readonly ids: readonly number[] | undefined;
  readonly before: readonly HetznerStep[];
  /** Possible only once the ports have let go of the old certificate. */
  readonly after: readonly HetznerStep[];
  readonly warnings: readonly Notice[];
}

export function isOurCertificate({ labels }: WireCertificate, claimant: Claimant): boolean {
  const mark = readMark(labels);
  // One left by an earlier Service of this name serves nobody else, and would block its name.
  const isLeftover =
    mark &&
    mark.clusterID === claimant.clusterID &&
    `${mark.namespace}/${mark.name}` === claimant.service.key;
  return isLeftover || isOwned(ownershipOf(labels, [], claimant));
}

/** Certificates that another balancer uses cannot be deleted, and are left. */
export function planCertificateRemoval(
  certificates: readonly WireCertificate[],
  balancerIDs: readonly number[],
): HetznerStep[] {
  return certificates
    .filter(({ used_by }) => used_by.every(({ id }) => balancerIDs.includes(id)))
    .map((certificate) => deletionStep("certificates", certificate, "is no longer needed"));
}

export function planCertificates(
  seen: SeenCertificates,
  balancerID: number | undefined,
  goal: Goal,
): CertificatePlan {
  const { managedCertificate: wanted } = goal.spec;
  const ours = seen.managed.filter((certificate) => isOurCertificate(certificate, goal.request));
  const remove = (list: WireCertificate[]) =>
    planCertificateRemoval(list, balancerID === undefined ? [] : [balancerID]);
  if (!wanted)
    return {
      ids: seen.uploaded,
      before: [],
      after: remove(ours.filter(({ id }) => !seen.uploaded.includes(id))),
      warnings: [],
    };

  const namesake = seen.managed.find(({ name }) => name === wanted.name);
  // Someone else's certificate for the same domains is used as an uploaded one is: never changed or deleted.
  const chosen = [...(namesake ? [namesake] : []), ...ours].find((certificate) =>
    covers(certificate, wanted),
  );
  const isNameForeign = namesake !== undefined && !ours.includes(namesake);
  if (isNameForeign && chosen !== namesake) throw nameTaken(namesake, goal);
  const serving = ours.find(
    (old) => old !== chosen && isIssued(old) && old.used_by.some(({ id }) => id === balancerID),
  );
  if (!chosen)
    return {
      ids: serving && [serving.id],
      before: [order(wanted, namesake, serving, goal)],
      after: [],
      warnings: [],
    };

  const isOurs = ours.includes(chosen);
  const upkeep = { before: isOurs ? retryIfDue(chosen, goal) : [], warnings: troubleWith(chosen) };
  if (serving && !isIssued(chosen))
    return {
      ...upkeep,
      ids: [serving.id],
      after: remove(ours.filter((old) => old !== chosen && old !== serving)),
    };
  const removals = remove(ours.filter((old) => old !== chosen));
  const isNameFree =
    !namesake || namesake === chosen || removals.some(({ change }) => change.name === wanted.name);
  const renaming =
    isOurs && upkeep.before.length === 0
      ? relabel(chosen, isNameFree ? wanted.name : chosen.name, markLabels(goal.request))
      : [];
  return { ...upkeep, ids: [chosen.id], after: [...removals, ...renaming] };
}

function nameTaken({ name, id }: WireCertificate, { request }: Goal): CloudError {
  return new CloudError(
    `The certificate ${quote(name)} (${id}) is not Service ${request.service.key}'s, and covers other domains.`,
    {
      code: "not-owned",
      hint: "Choose another name with the http-managed-certificate-name annotation, or delete that certificate.",
    },
  );
}
