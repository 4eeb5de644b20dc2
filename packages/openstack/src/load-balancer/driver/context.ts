import { type EnsureRequest, type ListingJob, type Patience, SharedLists } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { createMemory } from "../apply/memory.ts";
import { createApplier } from "../apply/send.ts";
import type { ParsedService } from "../desired/service.ts";
import { observeCertificates } from "../observe/certificates.ts";
import { type Apis, openCloud, type Reader } from "../observe/cloud.ts";
import { KnownMembers } from "../observe/members.ts";
import { createPolls } from "../observe/polls.ts";
import { createWaiter } from "../observe/settling.ts";
import { afterCertificateChecks, needsCertificates, stoppingAtLost } from "../plan/listeners.ts";
import { changesBackends, type OpenStackPlan, type OpenStackStep } from "../plan/step.ts";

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

/** The certificates that are in use are worth a request only if something is to change. */
export async function guardingCertificates(
  { config, clock }: Context,
  reader: Reader,
  { steps }: OpenStackPlan,
  listeners: readonly WireListener[],
) {
  if (!steps.some(needsCertificates)) return steps;
  const { lost, inDoubt } = await observeCertificates(reader, config, listeners, clock);
  return lost.length > 0 ? stoppingAtLost(steps, lost) : afterCertificateChecks(steps, inDoubt);
}
