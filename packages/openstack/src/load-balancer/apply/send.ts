import { CloudError, isCloudError } from "@mooring/core";
import { KeyedLock, type Pending } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi } from "../../api/neutron.ts";
import { isPending, type OctaviaApi, octaviaWrites, type Target, targetOf } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import { GO_PREFIX } from "../marks.ts";
import type { Apis } from "../observe/cloud.ts";
import type { Polls } from "../observe/polls.ts";
import { awaiting, BUILD, isForgotten, type Outcome } from "../observe/settling.ts";
import { endedInError, failureKey, TRIES_PER_PART } from "../plan/repairs.ts";
import type { OpenStackStep } from "../plan/step.ts";
import { createBalancerMaker } from "./create.ts";
import { createGroupEditor } from "./groups.ts";
import { isDeclined, type Memory } from "./memory.ts";

type StepOf<Kind> = Extract<OpenStackStep, { kind: Kind }>;

/** Octavia's work on a new balancer. */
export interface Build extends Pending {
  readonly balancerID: string;
  /** It was accepted with its listeners, and all that is below them. */
  readonly isWhole: boolean;
}

export const isBuild = (pending: Pending | undefined): pending is Build => pending?.timing?.kind === BUILD;

/** `core` answers a step that ends as `busy` with another survey. */
const surveyAgain = (message: string) =>
  new CloudError(message, { code: "busy", hint: "Try again shortly." });
const busy = (id: string) => surveyAgain(`The balancer ${id} is being changed.`);

/** Gives the function that sends one step of the Service `uid`, remembers how it went, and says what to wait for. */
export function createApplier(apis: Apis, { refusals, failures, parts }: Memory, polls: Polls) {
  const { octavia, neutron, editor } = apis;
  const tagLock = new KeyedLock();
  const makeBalancer = createBalancerMaker(octavia, refusals);
  const editGroups = createGroupEditor(editor);

  async function apply(step: OpenStackStep, uid: string, signal: Signal): Promise<Pending | undefined> {
    if (step.endsFailures) failures.forget(uid);
    try {
      const pending = await send(step, uid, signal);
      if (step.isFailure) failures.record(uid);
      if (step.gaveUp) refusals.record(step.gaveUp);
      for (const subject of step.makesRoomFor ?? []) refusals.forget(subject);
      return pending;
    } catch (error) {
      if (!isDeclined(error)) throw error;
      if (step.checksCertificate && error.status === 400) throw certificateOutOfReach(step, error);
      const { attempt, node, change } = step;
      if (attempt && (!attempt.onlyForQuota || error.code === "quota-exceeded")) {
        refusals.record({ subject: attempt.subject, resource: change.resource, error });
        throw surveyAgain(`The cloud has refused to ${change.action} the ${change.resource} ${change.name}.`);
      }
      // A policy that forbids the write for one Node's port says nothing about the other Nodes.
      const isAboutNode = error.code === "forbidden" && node !== undefined;
      throw isAboutNode ? new CloudError(error.message, { ...error, code: "rejected" }) : error;
    }
  }

  async function send(step: OpenStackStep, uid: string, signal: Signal): Promise<Pending | undefined> {
    switch (step.kind) {
      case "create-balancer": {
        const balancer = await makeBalancer(step, uid, signal);
        if (!balancer) return undefined;
        // A new balancer in ERROR is dealt with by the next survey.
        const pending = awaiting(polls, { balancer, targets: [], kind: BUILD });
        return Object.assign(pending, { balancerID: balancer.id, isWhole: balancer.isWhole });
      }
      case "octavia": {
        const target = targetOf(step.write, await octavia.send(step.write, signal).catch(unlessOvertaken));
        const onEnd = (outcome: Outcome) => judge(step, uid, target, outcome);
        return awaiting(polls, {
          balancer: step.balancer,
          targets: [target],
          isOwnWrite: true,
          kind: `${step.change.action} ${step.change.resource}`,
          onEnd,
        });
      }
      case "retag":
        await tagLock.run(step.balancerID, () => retag(octavia, step, signal), signal);
        return awaiting(polls, {
          balancer: { id: step.balancerID },
          targets: [],
          isOwnWrite: true,
          kind: "retag",
        });
      case "neutron":
        return void (await sendFirstAccepted(neutron, step.writes, signal));
      case "attach":
        return void (await attach(neutron, step, signal));
      case "group-port":
        return void (await editGroups(step, signal));
      case "report":
        for (const { subject } of step.refused) refusals.forget(subject);
        parts.forget(uid);
        throw step.refused[0]?.error;
    }
  }

  /** The next survey repairs a part that has failed. If the same change fails again, that counts as a refusal. */
  function judge(step: StepOf<"octavia">, uid: string, target: Target, { failed, stalled }: Outcome): void {
    parts.stalled.delete(target.id ?? "");
    for (const { id } of stalled) parts.stalled.add(id);
    const unfinished = [...failed, ...stalled];
    for (const part of unfinished) parts.record(uid, failureKey(part, target.poolID));
    const hasFailed = unfinished.some((part) => !isForgotten(step.balancer, part));
    if (!hasFailed || target.resource === "member" || step.isTentative) return;
    const { action, resource, name } = step.change;
    if (parts.record(uid, `${action} ${resource} ${name}`) < TRIES_PER_PART) return;
    const error = endedInError(`the ${resource} ${name}`);
    if (!step.attempt) {
      parts.forget(uid);
      throw error;
    }
    refusals.record({ subject: step.attempt.subject, error });
  }

  return apply;
}

/** The part that a write is for has gone since the survey, as one does that OVN was still deleting. */
function unlessOvertaken(error: unknown): never {
  const isGone =
    isCloudError(error, "not-found") && /(Listener|Pool|Member|Monitor) \S+ not found/.test(error.message);
  throw isGone ? new CloudError(error.message, { ...error, code: "conflict", retryable: true }) : error;
}

function certificateOutOfReach({ change }: OpenStackStep, cause: CloudError): CloudError {
  return new CloudError(
    `Barbican does not answer, and Octavia cannot load the certificate of the listener on ${change.name}. Any change would leave its balancer pending for good.`,
    { code: "unavailable", retryable: true, cause, hint: "Try again when Barbican is back." },
  );
}

async function sendFirstAccepted(
  neutron: NeutronApi,
  [write, ...others]: readonly Write[],
  signal: Signal,
): Promise<unknown> {
  try {
    return write && (await neutron.send(write, signal));
  } catch (error) {
    if (others.length === 0 || !isCloudError(error, "quota-exceeded", "rejected")) throw error;
    return sendFirstAccepted(neutron, others, signal);
  }
}

async function retag(octavia: OctaviaApi, step: StepOf<"retag">, signal: Signal): Promise<void> {
  const { balancerID, add, remove, expectsOthers, maxUsers = Number.POSITIVE_INFINITY } = step;
  const balancer = await octavia.balancers.get(balancerID, signal);
  if (!balancer) return;
  // The tags of a pending balancer may be about to change, and Octavia has no If-Match.
  if (isPending(balancer)) throw busy(balancerID);
  const tags = [...new Set([...(balancer.tags ?? []).filter((tag) => tag && !remove.includes(tag)), ...add])];
  // Two Services can leave or join at once, each planning on the other's staying put. The later one must plan again.
  const users = tags.filter((tag) => tag.startsWith(GO_PREFIX)).length;
  if ((expectsOthers && users === 0) || users > maxUsers) throw busy(balancerID);
  await octavia.send(octaviaWrites.balancer.update(balancerID, { tags }), signal);
}

async function attach(neutron: NeutronApi, { write, detach, undo }: StepOf<"attach">, signal: Signal) {
  let isBare = !detach;
  try {
    await neutron.send(write, signal).catch(async (error) => {
      // Neutron makes this check last, after it has found a router to the address's network.
      const isInTheWay = isCloudError(error) && error.cloudCode === "FloatingIPPortAlreadyAssociated";
      if (!detach || !isInTheWay) throw error;
      await neutron.send(detach, signal);
      isBare = true;
      await neutron.send(write, signal);
    });
  } catch (error) {
    // The caller needs the first error. If this fails too, the next call tries both again.
    if (undo && isBare && isCloudError(error) && !error.mayHaveApplied)
      await neutron.send(undo, signal).catch(() => {});
    throw error;
  }
  if (detach && !isBare) await neutron.send(detach, signal);
}
