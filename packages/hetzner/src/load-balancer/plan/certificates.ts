import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { CloudError, type Notice } from "@mooring/core";
import { type Claimant, isOwned, quote } from "@mooring/core/driver";
import { type WireCertificate, writes } from "../../api/balancers.ts";
import { markLabels, ownershipOf, readMark } from "../marks.ts";
import type { ManagedCertificate } from "../ports-spec.ts";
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

const STAGING_LABEL = "HC-Use-Staging-CA";
const RETRIED_LABEL = "mooring.retried";
/** Let's Encrypt allows five failures an hour. */
const RETRY_AFTER_MS = 3_600_000;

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
  const chosen = [...ours, ...(namesake ? [namesake] : [])].find((certificate) =>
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
      before: [create(wanted, namesake, serving, goal)],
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

const isIssued = ({ status }: WireCertificate) => status?.issuance === "completed";
const hasFailed = ({ status }: WireCertificate) =>
  status?.issuance === "failed" || status?.renewal === "failed";

function covers(
  { type, domain_names, labels }: WireCertificate,
  { domains, staging }: ManagedCertificate,
): boolean {
  return (
    type === "managed" &&
    isDeepStrictEqual(domain_names.toSorted(), domains) &&
    (labels[STAGING_LABEL] === "true") === staging
  );
}

function create(
  wanted: ManagedCertificate,
  namesake: WireCertificate | undefined,
  serving: WireCertificate | undefined,
  goal: Goal,
): HetznerStep {
  // The old one keeps the name until the new one has replaced it.
  const suffix = createHash("sha256").update(JSON.stringify(wanted)).digest("hex").slice(0, 8);
  const name = namesake ? `${wanted.name}-${suffix}` : wanted.name;
  const labels = { ...markLabels(goal.request), ...(wanted.staging && { [STAGING_LABEL]: "true" }) };
  return {
    change: { action: "create", resource: "certificate", name, summary: `for ${wanted.domains.join(", ")}` },
    write: writes.create("certificates", { name, type: "managed", domain_names: wanted.domains, labels }),
    unawaited: !serving,
  };
}

function relabel(certificate: WireCertificate, name: string, added: Record<string, string>): HetznerStep[] {
  const labels = { ...certificate.labels, ...added };
  if (name === certificate.name && isDeepStrictEqual(labels, certificate.labels)) return [];
  const summary = name === certificate.name ? "set its labels" : `rename to ${name}`;
  const change = { action: "update", resource: "certificate", name: certificate.name, summary } as const;
  return [{ change, write: writes.update("certificates", certificate.id, { name, labels }) }];
}

function retryIfDue(certificate: WireCertificate, { now }: Goal): HetznerStep[] {
  const triedAt = Number(certificate.labels[RETRIED_LABEL] ?? Date.parse(certificate.created));
  if (!hasFailed(certificate) || now - triedAt < RETRY_AFTER_MS) return [];
  const change = {
    action: "update",
    resource: "certificate",
    name: certificate.name,
    summary: "try issuing it again",
  } as const;
  return [
    ...relabel(certificate, certificate.name, { [RETRIED_LABEL]: String(Math.round(now)) }),
    { change, write: writes.action("certificates", certificate.id, "retry"), unawaited: true },
  ];
}

function troubleWith(certificate: WireCertificate): Notice[] {
  const subject = `The managed certificate ${quote(certificate.name)}`;
  if (hasFailed(certificate)) {
    const message = `${subject} could not be issued: ${quote(certificate.status?.error?.message ?? "no reason is given")}.`;
    return [
      {
        code: "certificate-failed",
        message,
        hint: "Check that its domains are in Hetzner DNS. It is tried again once an hour.",
      },
    ];
  }
  if (isIssued(certificate)) return [];
  return [
    {
      code: "certificate-pending",
      message: `${subject} has not been issued yet.`,
      hint: "This takes a few minutes.",
    },
  ];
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
