import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Notice } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { type WireCertificate, writes } from "../../api/balancers.ts";
import { markLabels } from "../marks.ts";
import type { ManagedCertificate } from "../ports-spec.ts";
import type { Goal, HetznerStep } from "./step.ts";

const STAGING_LABEL = "HC-Use-Staging-CA";
const RETRIED_LABEL = "mooring.retried";
/** Let's Encrypt allows five failures an hour. */
const RETRY_AFTER_MS = 3_600_000;

export const isIssued = ({ status }: WireCertificate) => status?.issuance === "completed";
export const hasFailed = ({ status }: WireCertificate) =>
  status?.issuance === "failed" || status?.renewal === "failed";

export function covers(
  { type, domain_names, labels }: WireCertificate,
  { domains, staging }: ManagedCertificate,
): boolean {
  return (
    type === "managed" &&
    isDeepStrictEqual(domain_names.toSorted(), domains) &&
    (labels[STAGING_LABEL] === "true") === staging
  );
}

/** `isAwaited` is for one that replaces what serves. */
export function order(
  wanted: ManagedCertificate,
  namesake: WireCertificate | undefined,
  isAwaited: boolean,
  goal: Goal,
): HetznerStep {
  // The old one keeps the name until the new one has replaced it.
  const suffix = createHash("sha256").update(JSON.stringify(wanted)).digest("hex").slice(0, 8);
  const name = namesake ? `${wanted.name}-${suffix}` : wanted.name;
  const labels = { ...markLabels(goal.request), ...(wanted.staging && { [STAGING_LABEL]: "true" }) };
  return {
    change: { action: "create", resource: "certificate", name, summary: `for ${wanted.domains.join(", ")}` },
    write: writes.create("certificates", { name, type: "managed", domain_names: wanted.domains, labels }),
    unawaited: !isAwaited,
  };
}

export function relabel(
  certificate: WireCertificate,
  name: string,
  added: Record<string, string>,
): HetznerStep[] {
  const labels = { ...certificate.labels, ...added };
  if (name === certificate.name && isDeepStrictEqual(labels, certificate.labels)) return [];
  const summary = name === certificate.name ? "set its labels" : `rename to ${name}`;
  const change = { action: "update", resource: "certificate", name: certificate.name, summary } as const;
  return [{ change, write: writes.update("certificates", certificate.id, { name, labels }) }];
}

export function retryIfDue(certificate: WireCertificate, { now }: Goal): HetznerStep[] {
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

export function troubleWith(certificate: WireCertificate): Notice[] {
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
