import { CloudError, type Skipped } from "@mooring/core";
import {
  type BackendSource,
  type Claimant,
  familyOf,
  type LabelSelector,
  type Pending,
  quote,
  type ServiceFacts,
} from "@mooring/core/driver";
import type { BalancersApi, WireBalancer, WireCertificate, WireTarget } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerServer } from "../instances/server.ts";
import type { Candidate } from "./find.ts";
import { entries, type Path, readMove } from "./ledger.ts";
import { namesakeSelector, uidSelector } from "./marks.ts";
import { requireAttachable } from "./plan/attachable.ts";
import { certificatesOn, type SeenCertificates } from "./plan/certificates.ts";
import { ledgerOf } from "./plan/labels.ts";
import { planNetwork } from "./plan/network.ts";
import { pathOf } from "./plan/paths.ts";
import type { BackendsGoal, Goal } from "./plan/step.ts";
import type { Targets } from "./plan/targets.ts";
import { hasHealth } from "./plan/wanted-targets.ts";

/** The Nodes' skips, if their providerIDs show that the targets are right. That saves listing the servers. */
export function settledTargets(
  { targets }: WireBalancer,
  source: BackendSource<HetznerServer>,
  { selector, paths }: { selector: LabelSelector | undefined; paths: readonly Path[] },
  { request, robotEnabled }: BackendsGoal,
): { settled: true; skipped: readonly Skipped[] } | undefined {
  const named = source.named(selector);
  const isRight = (target: WireTarget) =>
    named?.ids.has(String(target.server?.id)) &&
    pathOf(target) === paths[0] &&
    !mayHaveWrongAddress(target, request.service);
  const isSettled =
    named?.ids.size === targets.length &&
    targets.every(isRight) &&
    !(robotEnabled && named.skipped.length > 0);
  return isSettled ? { settled: true, skipped: named.skipped } : undefined;
}

/** A server has one IPv4 address, so there is a choice only where IPv6 comes in. */
function mayHaveWrongAddress(target: WireTarget, { families }: ServiceFacts): boolean {
  const hasChoice = familyOf(target.server?.ip ?? "") === "IPv6" || !families.includes("IPv4");
  return hasChoice && hasHealth(target, "unhealthy");
}

/** Costs requests only when the balancer is about to leave its attachment, or to join at a chosen place. */
export async function checkAttachment(
  api: BalancersApi,
  candidate: Candidate | undefined,
  backends: Targets,
  goal: Goal,
  signal: Signal,
): Promise<void> {
  const { spec, networkID } = goal;
  const balancer = candidate?.balancer;
  if (networkID === undefined || "settled" in backends) return;
  if (candidate) {
    const ledger = ledgerOf(candidate);
    const isUnderWay = candidate.balancer.private_net.length === 0 && readMove(ledger);
    if (isUnderWay || planNetwork(candidate.balancer, ledger, goal).steps.length === 0) return;
  }
  if (!(spec.privateIP ?? spec.privateSubnet) && !balancer?.private_net.length) return;
  const [network, balancers] = await Promise.all([
    api.getSubnets(networkID, signal),
    api.balancers.list({}, signal),
  ]);
  requireAttachable({ network, balancers, balancer, backends }, goal);
}

export function listCertificatesOf({ certificates }: BalancersApi, claimant: Claimant, signal: Signal) {
  return certificates.list({ label_selector: uidSelector(claimant) }, signal);
}

/** Costs nothing for a balancer that has no managed certificate and names none by name. */
export async function observeCertificates(
  api: BalancersApi,
  candidate: Candidate | undefined,
  { spec, request }: Goal,
  signal: Signal,
): Promise<SeenCertificates> {
  const named = async (name: string): Promise<WireCertificate | undefined> =>
    (await api.certificates.list({ name }, signal)).find((certificate) => certificate.name === name);

  async function uploadedID(text: string): Promise<number> {
    const id = /^[1-9]\d{0,14}$/.test(text) ? Number(text) : (await named(text))?.id;
    if (id !== undefined) return id;
    throw new CloudError(
      `Service ${request.service.key} names the certificate ${quote(text)}, which the project does not have.`,
      {
        code: "not-found",
        hint: "Upload it to Hetzner, or correct the http-certificates annotation.",
      },
    );
  }

  const uploaded = [...new Set(await Promise.all(spec.uploadedCertificates.map(uploadedID)))];
  const wanted = spec.managedCertificate;
  // The record is kept on the balancer, and a certificate can be older than that or outlive it.
  if (!wanted && candidate && !ledgerOf(candidate).has(entries.setting("cert")))
    return { uploaded, managed: [] };
  const managed = [...(await listCertificatesOf(api, request, signal))];
  const isSeen = (id: number) => managed.some((certificate) => certificate.id === id);
  // Those of an earlier Service of this name have its UID.
  const usesUnseen = certificatesOn(candidate?.balancer).some((id) => !isSeen(id) && !uploaded.includes(id));
  if (usesUnseen || request.restoredFrom !== undefined) {
    const earlier = await api.certificates.list({ label_selector: namesakeSelector(request) }, signal);
    managed.push(...earlier.filter(({ id }) => !isSeen(id)));
  }
  const namesake = wanted && !managed.some(({ name }) => name === wanted.name) && (await named(wanted.name));
  return { uploaded, managed: namesake ? [...managed, namesake] : managed };
}

/** Reads the balancer from a list, as a plan does, until it shows something or is gone. */
export function awaitingBalancer(
  api: BalancersApi,
  { id, name }: WireBalancer,
  what: string,
  shows: (balancer: WireBalancer) => boolean,
): Pending {
  return {
    subject: `${what} of balancer ${name}`,
    async isDone(signal) {
      const listed = (await api.balancers.list({ name }, signal)).find((balancer) => balancer.id === id);
      // An earlier step may have renamed it.
      const now = listed ?? (await api.getBalancer(id, signal));
      return !now || shows(now);
    },
  };
}

/** A balancer whose creation someone else started, or whose answer was lost, has no action that we know of. */
export function awaitingAddress(api: BalancersApi, balancer: WireBalancer): Pending | undefined {
  const hasAddress = ({ public_net }: WireBalancer) => !public_net.enabled || Boolean(public_net.ipv4?.ip);
  return hasAddress(balancer) ? undefined : awaitingBalancer(api, balancer, "the address", hasAddress);
}
