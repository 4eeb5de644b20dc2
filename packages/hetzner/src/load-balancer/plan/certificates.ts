import { isDeepStrictEqual } from "node:util";
import { CloudError, type Notice, type Skipped } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { type Labels, type WireBalancer, type WireCertificate, writes } from "../../api/balancers.ts";
import type { ManagedCertificate } from "../desired/ports.ts";
import { digest, markLabels, RETRIED_LABEL } from "../marks.ts";
import { isOurCertificate } from "../ownership.ts";
import { type CreateInput, deletionStep, type EnsureInput, type HetznerStep, isHeld } from "./step.ts";

const STAGING_LABEL = "HC-Use-Staging-CA";
/** Let's Encrypt allows five failures an hour. */
const RETRY_AFTER_MS = 3_600_000;

export interface CertificatePlan {
  /** What the ports should use. Unset until the first managed certificate exists. */
  readonly ids: readonly number[] | undefined;
  /** The desired certificate is not issued yet, so ports that serve without TLS stay as they are. */
  readonly isUnissued?: boolean;
  /** Orders a certificate. The next survey shows how that goes. */
  readonly before: readonly HetznerStep[];
  /** Possible only once the ports have let go of the old certificate. */
  readonly after: readonly HetznerStep[];
  readonly skipped?: readonly Skipped[];
  readonly warnings: readonly Notice[];
}

export function planCertificates(input: CreateInput | EnsureInput): CertificatePlan {
  const { request, now } = input;
  const { managedCertificate: desired, ports, annotations } = input.desired;
  const { inUse, uploaded, managed } = input.certificates;
  const balancers = "balancer" in input ? [input.balancer] : [];
  const ours = managed.filter((certificate) => isOurCertificate(certificate, request));
  const marks = markLabels(request);
  const mark = (certificate: WireCertificate) => relabel(certificate, marks);
  const removeAllBut = (ids: readonly number[]) =>
    planCertificateRemoval(
      ours.filter(({ id }) => !ids.includes(id)),
      balancers,
    );
  const keepOnly = (ids: readonly number[]) => [
    ...ours.filter(({ id }) => ids.includes(id)).flatMap(mark),
    ...removeAllBut(ids),
  ];
  if (isHeld(input, "certificates") || (isHeld(input, "protocol") && annotations.protocol !== "https"))
    return { ids: inUse.length > 0 ? inUse : uploaded, before: [], after: ours.flatMap(mark), warnings: [] };
  if (!desired) return { ids: uploaded, before: [], after: keepOnly(uploaded), warnings: [] };

  const namesake = managed.find(({ name }) => name === desired.name);
  const isNameForeign = namesake !== undefined && !ours.includes(namesake);
  if (isNameForeign && !covers(namesake, desired)) throw nameTaken(namesake, input);
  const preferred = [
    ...ours.filter(({ id }) => inUse.includes(id)),
    ...(namesake ? [namesake] : []),
    ...ours,
  ];
  // Someone else's certificate for the same domains is used as an uploaded one is: never changed or deleted.
  const chosen = isNameForeign ? namesake : preferred.find((certificate) => covers(certificate, desired));
  const unissued = managed.filter((certificate) => !isIssued(certificate)).map(({ id }) => id);
  const serving = inUse.filter((id) => id !== chosen?.id && !unissued.includes(id));
  const hasPlainPort = balancers[0]?.services.some(
    ({ protocol, listen_port }) =>
      protocol !== "https" && ports.some((port) => port.listen_port === listen_port),
  );
  // A port that serves is given no certificate that browsers would refuse.
  const isServing = serving.length > 0 || hasPlainPort === true;
  if (!chosen) {
    // The old one keeps the name until the new one has replaced it.
    const name = namesake ? `${desired.name}-${digest(JSON.stringify(desired))}` : desired.name;
    const before = [{ ...ordering({ ...desired, name }, marks), unawaited: !isServing }];
    return {
      ids: serving.length > 0 ? serving : undefined,
      isUnissued: true,
      before,
      after: [],
      warnings: [],
    };
  }

  const before = isNameForeign ? [] : retryIfDue(chosen, now);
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
  const removals = removeAllBut([chosen.id]);
  const isNameFree =
    !namesake || namesake === chosen || removals.some(({ change }) => change.name === desired.name);
  const name = isNameFree ? desired.name : chosen.name;
  const renaming = isNameForeign || before.length > 0 ? [] : relabel(chosen, marks, name);
  return { ...upkeep, ids: [chosen.id], after: [...removals, ...renaming] };
}

/** A certificate that serves any balancer but these `users` cannot be deleted, and is left. */
export function planCertificateRemoval(
  certificates: readonly WireCertificate[],
  users: readonly WireBalancer[],
) {
  return certificates
    .filter(({ used_by }) => used_by.every(({ id }) => users.some((balancer) => balancer.id === id)))
    .map((certificate) => deletionStep("certificate", certificate, "is no longer needed"));
}

const isIssued = ({ status }: WireCertificate) => status?.issuance === "completed";
const hasFailed = ({ status }: WireCertificate) =>
  status?.issuance === "failed" || status?.renewal === "failed";

const covers = ({ type, domain_names, labels }: WireCertificate, { domains, staging }: ManagedCertificate) =>
  type === "managed" &&
  isDeepStrictEqual(domain_names.toSorted(), domains) &&
  (labels[STAGING_LABEL] === "true") === staging;

function ordering({ name, domains, staging }: ManagedCertificate, marks: Labels): HetznerStep {
  const labels = { ...marks, ...(staging && { [STAGING_LABEL]: "true" }) };
  return {
    change: { action: "create", resource: "certificate", name, summary: `for ${domains.join(", ")}` },
    write: writes.create("certificates", { name, type: "managed", domain_names: domains, labels }),
  };
}

function relabel(certificate: WireCertificate, added: Labels, name = certificate.name): HetznerStep[] {
  const labels = { ...certificate.labels, ...added };
  if (name === certificate.name && isDeepStrictEqual(labels, certificate.labels)) return [];
  const summary = name === certificate.name ? "set its labels" : `rename to ${name}`;
  const change = {
    action: "update",
    resource: "certificate",
    name: certificate.name,
    summary,
    impact: "mark",
  } as const;
  return [{ change, write: writes.update("certificates", certificate.id, { name, labels }) }];
}

function retryIfDue(certificate: WireCertificate, now: number): HetznerStep[] {
  const { id, name, labels, created } = certificate;
  const triedAt = Number(labels[RETRIED_LABEL] ?? Date.parse(created));
  if (!hasFailed(certificate) || now - triedAt < RETRY_AFTER_MS) return [];
  const change = {
    action: "update",
    resource: "certificate",
    name,
    summary: "try issuing it again",
  } as const;
  return [
    ...relabel(certificate, { [RETRIED_LABEL]: String(Math.round(now)) }),
    { change, write: writes.action("certificates", id, "retry"), unawaited: true },
  ];
}

function troubleWith(certificate: WireCertificate): Notice[] {
  const subject = `The managed certificate ${quote(certificate.name)}`;
  if (hasFailed(certificate)) {
    const message = `${subject} could not be issued: ${quote(certificate.status?.error?.message ?? "no reason is given")}.`;
    const hint = "Check that its domains are in Hetzner DNS. It is tried again once an hour.";
    return [{ code: "certificate-failed", message, hint }];
  }
  if (isIssued(certificate)) return [];
  const message = `${subject} has not been issued yet.`;
  return [{ code: "certificate-pending", message, hint: "This takes a few minutes." }];
}

function nameTaken({ name, id }: WireCertificate, { request }: CreateInput): CloudError {
  const message = `The certificate ${quote(name)} (${id}) is not Service ${request.service.key}'s, and covers other domains.`;
  const hint = "Choose another name with the http-managed-certificate-name annotation.";
  return new CloudError(message, { code: "not-owned", hint });
}
