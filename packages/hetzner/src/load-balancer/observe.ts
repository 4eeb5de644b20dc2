import { CloudError } from "@mooring/core";
import type { BackendSource, Claimant, Pending } from "@mooring/core/driver";
import { quote } from "@mooring/core/internal";
import type { BalancersApi, WireBalancer, WireCertificate } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerServer } from "../instances/server.ts";
import { entryNamed } from "./catalog.ts";
import type { Candidate } from "./find.ts";
import { entries } from "./ledger.ts";
import { GO_LABEL } from "./marks.ts";
import type { SeenCertificates } from "./plan/certificates.ts";
import { ledgerOf } from "./plan/labels.ts";
import { planNetwork, requireAttachable } from "./plan/network.ts";
import { wantedType } from "./plan/settings.ts";
import type { Goal } from "./plan/step.ts";
import type { Targets } from "./plan/update.ts";

/** Asks for the project's servers only if the Nodes' providerIDs do not already match the targets. */
export async function observeTargets(
  candidate: Candidate,
  source: BackendSource<HetznerServer>,
  goal: Goal,
  signal: Signal,
): Promise<Targets> {
  const { balancer } = candidate;
  const { nodeSelector, usePrivateIP } = goal.spec;
  const named = source.named(nodeSelector);
  const ledger = ledgerOf(candidate);
  const isRight = ({ server, use_private_ip }: WireBalancer["targets"][number]) =>
    server && named?.ids.has(String(server.id)) && Boolean(use_private_ip) === usePrivateIP;
  const isSettled =
    named?.ids.size === balancer.targets.length &&
    balancer.targets.every(isRight) &&
    !(goal.robotEnabled && named.skipped.length > 0) &&
    (goal.request.backendsOnly || !disturbsTargets());
  function disturbsTargets(): boolean {
    const keepsType = entryNamed([balancer.load_balancer_type], wantedType(balancer, ledger, goal).name);
    return !keepsType || planNetwork(balancer, ledger, goal).steps.length > 0;
  }
  return isSettled ? { settled: true, skipped: named.skipped } : source.resolve(nodeSelector, signal);
}

/** Costs a request only when the balancer is about to join the network at a chosen address or subnet. */
export async function checkAttachment(
  { networks }: BalancersApi,
  candidate: Candidate | undefined,
  servers: readonly HetznerServer[],
  goal: Goal,
  signal: Signal,
): Promise<void> {
  const { spec, networkID } = goal;
  if (networkID === undefined || !(spec.privateIP ?? spec.privateSubnet)) return;
  if (candidate && planNetwork(candidate.balancer, ledgerOf(candidate), goal).steps.length === 0) return;
  requireAttachable(await networks.get(networkID, signal), servers, goal);
}

export function listCertificatesOf({ certificates }: BalancersApi, { service }: Claimant, signal: Signal) {
  return certificates.list({ label_selector: `${GO_LABEL}=${service.uid}` }, signal);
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

  const wanted = spec.managedCertificate;
  // The record is kept on the balancer, and a certificate can be older than that or outlive it.
  const mayHaveManaged = !candidate || ledgerOf(candidate).has(entries.setting("cert"));
  const labelled = wanted || mayHaveManaged ? await listCertificatesOf(api, request, signal) : [];
  const namesake =
    wanted && !labelled.some(({ name }) => name === wanted.name) ? await named(wanted.name) : undefined;
  const uploaded = await Promise.all(spec.uploadedCertificates.map(uploadedID));
  return { uploaded: [...new Set(uploaded)], managed: namesake ? [...labelled, namesake] : labelled };
}

/** A balancer whose creation someone else started, or whose answer was lost, has no action that we know of. */
export function awaitingAddress(
  { balancers }: BalancersApi,
  { id, name, public_net }: WireBalancer,
): Pending | undefined {
  if (!public_net.enabled || public_net.ipv4?.ip) return undefined;
  return {
    subject: `the address of balancer ${name}`,
    async isDone(signal) {
      const now = (await balancers.list({ name }, signal)).find((balancer) => balancer.id === id);
      return !now || Boolean(now.public_net.ipv4?.ip);
    },
  };
}
