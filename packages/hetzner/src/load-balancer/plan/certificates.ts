import { CloudError, type Notice, type Skipped } from "@mooring/core";
import { type Claimant, isNamesake, isOwned, quote } from "@mooring/core/driver";
import type { WireBalancer, WireCertificate } from "../../api/balancers.ts";
import { markLabels, ownershipOf, readMark } from "../marks.ts";
import {
  covers,
  hasFailed,
  isIssued,
  order,
  relabel,
  retryIfDue,
  troubleWith,
} from "./managed-certificate.ts";
import { deletionStep, type Goal, type HetznerStep, isHeld } from "./step.ts";

export interface SeenCertificates {
  /** The IDs of the uploaded certificates that the Service names. */
  readonly uploaded: readonly number[];
  /** Those with the Service's UID, and the one that has the name it asks for. */
  readonly managed: readonly WireCertificate[];
}

export interface CertificatePlan {
  /** What the ports should use. Unset until the first managed certificate exists. */
  readonly ids: readonly number[] | undefined;
  /** The wanted certificate is not issued yet, so ports that serve without TLS stay as they are. */
  readonly isUnissued?: boolean;
  /** Orders a certificate. The next look shows how that goes. */
  readonly before: readonly HetznerStep[];
  /** Possible only once the ports have let go of the old certificate. */
  readonly after: readonly HetznerStep[];
  readonly skipped?: readonly Skipped[];
  readonly warnings: readonly Notice[];
}

export function certificatesOn(balancer: WireBalancer | undefined): number[] {
  const ports = balancer?.services.filter(({ protocol }) => protocol === "https") ?? [];
  return [...new Set(ports.flatMap(({ http }) => http?.certificates ?? []))];
}

export function isOurCertificate({ labels }: WireCertificate, claimant: Claimant): boolean {
  const mark = readMark(labels);
  // One left by an earlier Service of this name serves nobody else, and would block its name.
  const isLeftover =
    mark &&
    isNamesake(mark, claimant) &&
    [claimant.clusterID, claimant.restoredFrom].includes(mark.clusterID);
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
  balancer: WireBalancer | undefined,
  goal: Goal,
): CertificatePlan {
  const { managedCertificate: wanted } = goal.spec;
  const ours = seen.managed.filter((certificate) => isOurCertificate(certificate, goal.request));
  const inUse = certificatesOn(balancer);
  const mark = (certificate: WireCertificate) =>
    relabel(certificate, certificate.name, markLabels(goal.request));
  /** Marks those that stay, and removes the rest. */
  const keepOnly = (ids: readonly number[], among = ours) => [
    ...among.filter(({ id }) => ids.includes(id)).flatMap(mark),
    ...planCertificateRemoval(
      among.filter(({ id }) => !ids.includes(id)),
      balancer ? [balancer.id] : [],
    ),
  ];
  if (
    isHeld(goal, "certificates") ||
    (isHeld(goal, "protocol") && goal.spec.annotations.protocol !== "https")
  ) {
    const ids = inUse.length > 0 ? inUse : seen.uploaded;
    return { ids, before: [], after: ours.flatMap(mark), warnings: [] };
  }
  if (!wanted) return { ids: seen.uploaded, before: [], after: keepOnly(seen.uploaded), warnings: [] };

  const namesake = seen.managed.find(({ name }) => name === wanted.name);
  const isNameForeign = namesake !== undefined && !ours.includes(namesake);
  if (isNameForeign && !covers(namesake, wanted)) throw nameTaken(namesake, goal);
  // Someone else's certificate for the same domains is used as an uploaded one is: never changed or deleted.
  const chosen = isNameForeign
    ? namesake
    : [...ours.filter(({ id }) => inUse.includes(id)), ...(namesake ? [namesake] : []), ...ours].find(
        (certificate) => covers(certificate, wanted),
      );
  const isUnissued = (id: number) =>
    seen.managed.some((certificate) => certificate.id === id && !isIssued(certificate));
  const serving = inUse.filter((id) => id !== chosen?.id && !isUnissued(id));
  // A port that serves is given no certificate that browsers would refuse.
  const isServing = serving.length > 0 || hasPlainPort(balancer, goal);
  if (!chosen) {
    const ids = serving.length > 0 ? serving : undefined;
    const before = [order(wanted, namesake, isServing, goal)];
    return { ids, isUnissued: true, before, after: [], warnings: [] };
  }

  const isOurs = ours.includes(chosen);
  const before = isOurs ? retryIfDue(chosen, goal) : [];
  const isAwaited = !isIssued(chosen) && isServing;
  const trouble = troubleWith(chosen);
  const upkeep = {
    before,
    isUnissued: !isIssued(chosen),
    ...(isAwaited && !hasFailed(chosen)
      ? { skipped: trouble.map((notice) => ({ ...notice, retryable: true })), warnings: [] }
      : { warnings: trouble }),
  };
  if (isAwaited && serving.length > 0)
    return { ...upkeep, ids: serving, after: keepOnly([chosen.id, ...serving]) };
  const removals = keepOnly(
    [],
    ours.filter((old) => old !== chosen),
  );
  const isNameFree =
    !namesake || namesake === chosen || removals.some(({ change }) => change.name === wanted.name);
  const renaming =
    isOurs && before.length === 0
      ? relabel(chosen, isNameFree ? wanted.name : chosen.name, markLabels(goal.request))
      : [];
  return { ...upkeep, ids: [chosen.id], after: [...removals, ...renaming] };
}

/** Whether one of the Service's ports serves without TLS so far. */
function hasPlainPort(balancer: WireBalancer | undefined, { spec }: Goal): boolean {
  return (balancer?.services ?? []).some(
    ({ protocol, listen_port }) =>
      protocol !== "https" && spec.services.some((port) => port.listen_port === listen_port),
  );
}

function nameTaken({ name, id }: WireCertificate, { request }: Goal): CloudError {
  return new CloudError(
    `The certificate ${quote(name)} (${id}) is not Service ${request.service.key}'s, and covers other domains.`,
    {
      code: "not-owned",
      hint: "Choose another name with the http-managed-certificate-name annotation.",
    },
  );
}
