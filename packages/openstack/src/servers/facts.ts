import { type Clock, CloudError, type CloudErrorCode } from "@mooring/core";
import type { ServerFacts, ServerPhase } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { NovaApi, WireServer } from "../api/nova.ts";
import { MADE_FROM } from "./spec.ts";

function phaseOf(wire: WireServer): ServerPhase {
  const task = wire["OS-EXT-STS:task_state"];
  if (wire.status === "SOFT_DELETED" || wire.status === "DELETED") return "deleted";
  if (task === "deleting" || task === "soft-deleting") return "deleting";
  if (wire.status === "BUILD") return "building";
  // Only Nova's own word that it was never launched counts. A missing field says nothing.
  return wire.status === "ERROR" && wire["OS-SRV-USG:launched_at"] === null ? "failed" : "built";
}

/** Nova saves the state before the fault. */
const FAULT_LAG_MS = 1_000;

/** The server, with the fault if its build has failed. A list has the faults of only one of Nova's cells. */
export async function withFault(wire: WireServer, nova: NovaApi, clock: Clock, signal: Signal) {
  if (phaseOf(wire) !== "failed" || wire.fault) return wire;
  const read = async () => (await nova.getServer(wire.id, signal))?.fault;
  return { ...wire, fault: (await read()) ?? (await clock.sleep(FAULT_LAG_MS, signal).then(read)) };
}

export function factsOf(wire: WireServer): ServerFacts {
  const phase = phaseOf(wire);
  const { flavor, image, metadata } = wire;
  const known = (...texts: (string | null | undefined)[]) => texts.flatMap((text) => text || []);
  return {
    phase,
    fault: phase === "failed" ? faultOf(wire) : undefined,
    spellings: {
      type: known(flavor?.original_name, flavor?.id, metadata?.[MADE_FROM.flavorID]),
      image: known(
        image ? image.id : undefined,
        metadata?.[MADE_FROM.imageID],
        metadata?.[MADE_FROM.imageName],
      ),
      zone: known(wire["OS-EXT-AZ:availability_zone"]),
    },
  };
}

/** A fault has no code but 500, so only its words tell. */
const CAUSES: readonly { words: RegExp; code: CloudErrorCode; hint: string }[] = [
  {
    words: /No valid host|NoValidHost|Insufficient compute resources/i,
    code: "no-capacity",
    hint: "Try another type or zone, or try later. A server group with anti-affinity needs a host for each server.",
  },
  {
    words: /quota|VolumeLimitExceeded|Maximum number of (ports|volumes)/i,
    code: "quota-exceeded",
    hint: "Free some of this resource, or ask the cloud's operator for a higher limit.",
  },
];

function faultOf({ id, fault }: WireServer): CloudError {
  const message = fault?.message ?? "no reason is given";
  const { code, hint } = CAUSES.find(({ words }) => words.test(message)) ?? {
    code: "action-failed",
    hint: `Try again. If it keeps failing, give the cloud's operator the server's ID, ${id}.`,
  };
  return new CloudError(`Nova says: ${message}`, { code, hint });
}
