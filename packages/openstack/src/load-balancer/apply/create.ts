import { isCloudError } from "@mooring/core";
import { Batcher } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { createdBalancerReply, type OctaviaApi } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import type { OpenStackStep } from "../plan/step.ts";
import { isDeclined, type Memory } from "./memory.ts";

type CreateStep = Extract<OpenStackStep, { kind: "create-balancer" }>;

/** `undefined` if Octavia's reply cannot be read. */
type Created = { readonly id: string; readonly isWhole: boolean } | undefined;

/** The reply repeats every member, and is not kept while the others take their turns. */
function createdBy(reply: unknown): Created {
  const balancer = createdBalancerReply.safeParse(reply).data?.loadbalancer;
  return balancer && { id: balancer.id, isWhole: Boolean(balancer.listeners?.length) };
}

/** Gives `undefined` if the balancer is to be made bare. */
type Send = () => Promise<{ created: Created } | undefined>;

const OF_PROJECT = "whole balancers";

/**
 * Gives the function that makes a balancer.
 *
 * Each request with parts that fails can leave a port, which nothing proves to be ours. So after one failure the
 * balancers that the same cause would stop are made bare. These requests take turns, for the next to learn of it in
 * time. That costs little, as Octavia holds a lock on the project's quota throughout each of them.
 */
export function createBalancerMaker(octavia: OctaviaApi, refusals: Memory["refusals"]) {
  // Services that came together also go on together, since only then do they share lists and writes to ports.
  const turns = new Batcher(async (sends: ReadonlySet<Send>) => {
    const answers = new Map<Send, ReturnType<Send>>();
    for (const send of sends) {
      answers.set(send, send());
      await Promise.allSettled([answers.get(send)]);
    }
    return answers;
  });

  async function sendWhole(whole: Write, ofService: string, signal: Signal) {
    const recent = refusals.recent();
    if (recent.has(OF_PROJECT) || recent.has(ofService)) return undefined;
    try {
      return { created: createdBy(await octavia.send(whole, signal)) };
    } catch (error) {
      // Octavia's own 500 may be about a part too. Only the next survey can tell that it has made no balancer.
      const isFault = isCloudError(error) && error.status === 500 && error.cloudCode !== undefined;
      if (!isFault && !isDeclined(error)) throw error;
      refusals.record({ subject: error.code === "quota-exceeded" ? OF_PROJECT : ofService, error });
      if (isFault) throw error;
      return undefined;
    }
  }

  return async ({ whole, bare }: CreateStep, uid: string, signal: Signal): Promise<Created> => {
    const send = whole && (() => sendWhole(whole, `whole balancer of ${uid}`, signal));
    const made = send && (await (await turns.add(OF_PROJECT, send, signal)).get(send));
    return made ? made.created : createdBy(await octavia.send(bare, signal));
  };
}
