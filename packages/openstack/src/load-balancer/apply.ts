import { type Clock, CloudError, isCloudError } from "@mooring/core";
import { doublingDelayMs, isRefusal, KeyedLock, type Pending } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { NeutronApi, WirePort } from "../api/neutron.ts";
import { createdReply, isPending, type OctaviaApi, octaviaWrites } from "../api/octavia.ts";
import type { Write } from "../api/resources.ts";
import { GO_PREFIX } from "./marks.ts";
import { awaitingBalancer } from "./observe/balancers.ts";
import type { Apis } from "./observe/cloud.ts";
import type { OpenStackStep, Refusal } from "./plan/step.ts";

type StepOf<Kind> = Extract<OpenStackStep, { kind: Kind }>;

/** `core` answers a step that ends as `busy` with another survey. */
const surveyAgain = (message: string) =>
  new CloudError(message, { code: "busy", hint: "Try again shortly." });
const busy = (id: string) => surveyAgain(`The balancer ${id} is being changed.`);

/** Gives the function that sends one step of the Service `uid`, remembers how it went, and says what to wait for. */
export function createApplier(apis: Apis, { refusals, failures }: Memory) {
  const { octavia, neutron, editor } = apis;
  const tagLock = new KeyedLock();

  async function apply(step: OpenStackStep, uid: string, signal: Signal): Promise<Pending | undefined> {
    if (step.endsFailures) failures.forget(uid);
    try {
      const pending = await send(step, signal);
      if (step.isFailure) failures.record(uid);
      if (step.gaveUp) refusals.record(step.gaveUp);
      for (const subject of step.makesRoomFor ?? []) refusals.forget(subject);
      return pending;
    } catch (error) {
      if (!isDeclined(error)) throw error;
      const { attempt, node, change } = step;
      if (attempt && (!attempt.onlyForQuota || error.code === "quota-exceeded")) {
        refusals.record({ subject: attempt.subject, error });
        throw surveyAgain(`The cloud has refused to ${change.action} the ${change.resource} ${change.name}.`);
      }
      // A policy that forbids the write for one Node's port says nothing about the other Nodes.
      const isAboutNode = error.code === "forbidden" && node !== undefined;
      throw isAboutNode ? new CloudError(error.message, { ...error, code: "rejected" }) : error;
    }
  }

  async function send(step: OpenStackStep, signal: Signal): Promise<Pending | undefined> {
    switch (step.kind) {
      case "create-balancer": {
        const reply = await sendFirstAccepted(octavia, step.writes, signal);
        const id = createdReply.safeParse(reply).data?.loadbalancer.id;
        // A new balancer in ERROR is dealt with by the next survey.
        return id === undefined ? undefined : awaitingBalancer(apis, id, false);
      }
      case "octavia":
        await octavia.send(step.write, signal);
        return awaitingBalancer(apis, step.balancerID, true);
      case "retag":
        await tagLock.run(step.balancerID, () => retag(octavia, step, signal), signal);
        return awaitingBalancer(apis, step.balancerID, true);
      case "neutron":
        return void (await sendFirstAccepted(neutron, step.writes, signal));
      case "attach":
        return void (await attach(neutron, step, signal));
      case "group-port":
        await editor[step.attach ? "edit" : "takeOff"](step.port, (port) => withGroup(port, step), signal);
        return undefined;
      case "report":
        for (const { subject } of step.refused) refusals.forget(subject);
        throw step.refused[0]?.error;
    }
  }

  return apply;
}

/** The cloud has answered, and asking again would change nothing. */
function isDeclined(error: unknown): error is CloudError {
  return isCloudError(error, "forbidden", "unsupported") || (isRefusal(error) && !error.retryable);
}

async function sendFirstAccepted(
  api: Pick<OctaviaApi, "send">,
  [write, ...others]: readonly Write[],
  signal: Signal,
): Promise<unknown> {
  try {
    return write && (await api.send(write, signal));
  } catch (error) {
    if (others.length === 0 || !isCloudError(error, "quota-exceeded", "rejected")) throw error;
    return sendFirstAccepted(api, others, signal);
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

function withGroup(port: WirePort, { groupID, attach }: StepOf<"group-port">): Partial<WirePort> | undefined {
  const groups = port.security_groups ?? [];
  if (groups.includes(groupID) === attach) return undefined;
  return { security_groups: attach ? [...groups, groupID] : groups.filter((id) => id !== groupID) };
}

/** All that a provider remembers from one call to the next. Only a real call changes it, and never a plan. */
export interface Memory {
  readonly refusals: RefusalLog;
  readonly failures: FailureLog;
}

export const createMemory = (clock: Clock): Memory => ({
  refusals: new RefusalLog(clock),
  failures: new FailureLog(clock),
});

const REFUSAL_MAX_AGE_MS = 300_000;

/**
 * What the cloud has lately refused, so that the next survey can plan around it.
 * No member depends on this memory: without it, the same write is tried and refused once more.
 */
class RefusalLog {
  readonly #clock: Clock;
  #bySubject = new Map<string, Refusal & { readonly at: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A copy, so that a planner needs no clock. */
  recent() {
    const now = this.#clock.now();
    return new Map([...this.#bySubject].filter(([, { at }]) => now - at < REFUSAL_MAX_AGE_MS));
  }

  record(refusal: Refusal): void {
    this.#bySubject = this.recent().set(refusal.subject, { ...refusal, at: this.#clock.now() });
  }

  forget(subject: string): void {
    this.#bySubject.delete(subject);
  }
}

const PAUSES = { firstMs: 10_000, maxMs: 300_000 };
/** A call makes this many balancers before it reports that they keep failing. */
const TRIES_PER_CALL = 2;

/** Spaces out new balancers for a Service whose last ones ended in ERROR. Each try boots a server. */
class FailureLog {
  readonly #clock: Clock;
  readonly #byService = new Map<string, { count: number; unreported: number; notBefore: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(uid: string): void {
    const { count = 0, unreported = 0 } = this.#byService.get(uid) ?? {};
    const pauseMs = doublingDelayMs(PAUSES, count + 1);
    this.#byService.set(uid, {
      count: count + 1,
      unreported: unreported + 1,
      notBefore: this.#clock.now() + pauseMs,
    });
  }

  forget(uid: string): void {
    this.#byService.delete(uid);
  }

  /** What to wait for before the next try, if anything. Asking changes nothing: only a real call waits. */
  pause(uid: string): Pending | undefined {
    const entry = this.#byService.get(uid);
    const leftMs = () => Math.max(0, (entry?.notBefore ?? 0) - this.#clock.now());
    if (!entry || (leftMs() === 0 && entry.unreported < TRIES_PER_CALL)) return undefined;
    return {
      subject: "the pause after a balancer ended in ERROR",
      async isDone() {
        if (entry.unreported < TRIES_PER_CALL) return leftMs() === 0;
        entry.unreported = 0;
        throw new CloudError(
          `Octavia has left ${entry.count} new balancers in a row in ERROR. Each has been deleted.`,
          {
            code: "action-failed",
            hint: "Ask the cloud's operator to look at Octavia's log. The cause is often a lack of capacity, or a full subnet.",
            retryAfterMs: leftMs(),
          },
        );
      },
    };
  }
}
