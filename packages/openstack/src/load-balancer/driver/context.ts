import { type EnsureRequest, type ListingJob, type Patience, SharedLists } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { createMemory } from "../apply/memory.ts";
import { createApplier } from "../apply/send.ts";
import type { ParsedService } from "../desired/service.ts";
import { observeCertificates, onePerCertificate } from "../observe/certificates.ts";
import { type Apis, openCloud, type Reader } from "../observe/cloud.ts";
import type { ObservedBalancer } from "../observe/listeners.ts";
import { KnownMembers } from "../observe/members.ts";
import { createPolls } from "../observe/polls.ts";
import { createWaiter } from "../observe/settling.ts";
import { afterCertificateChecks, aroundLost, needsCertificates } from "../plan/certificates.ts";
import { changesBackends, type OpenStackStep } from "../plan/step.ts";

export type Request = EnsureRequest<OpenStackServer>;
export type Job = ListingJob<OpenStackStep>;

/** What the jobs of one provider share. */
export type Context = Awaited<ReturnType<typeof openContext>>;

export async function openContext(
  apis: Apis,
  config: LoadBalancerConfig,
  patience: Patience,
  connecting: Signal,
) {
  const { clock } = patience;
  const lists = new SharedLists(clock, changesBackends);
  const shared = { lists, members: new KnownMembers(clock) };
  const polls = createPolls(apis, shared, patience);
  const memory = createMemory(clock);
  return {
    apis,
    config,
    clock,
    lists,
    memory,
    readerFor: await openCloud(apis, shared, clock, connecting),
    apply: createApplier(apis, memory, polls),
    isStalled: (id: string) => memory.parts.stalled.has(id),
    pendingOf: createWaiter(polls, memory.parts.stalled),
  };
}

export async function resolveBackends(
  { apis }: Context,
  request: Request,
  selector: ParsedService["nodeSelector"],
  signal: Signal,
) {
  const backends = await request.backends.resolve(selector, signal);
  apis.editor.catchUp(backends.servers);
  return backends;
}

/**
 * Gives the `steps` that cannot hang the balancer. The certificates are worth a request only if something is to change.
 * Octavia is made to check those of the Service's `own` listeners alone, since that takes a write.
 */
export async function guardingCertificates(
  { config, clock }: Context,
  reader: Reader,
  steps: readonly OpenStackStep[],
  { balancer, listeners, own }: Pick<ObservedBalancer, "balancer" | "listeners" | "own">,
) {
  if (!steps.some((step) => needsCertificates(step, balancer))) return steps;
  const { lost, inDoubt } = await observeCertificates(reader, config, listeners, clock);
  if (lost.length > 0) return aroundLost(steps, balancer, lost);
  return afterCertificateChecks(
    steps,
    balancer,
    onePerCertificate(inDoubt.filter((each) => own.includes(each))),
  );
}
