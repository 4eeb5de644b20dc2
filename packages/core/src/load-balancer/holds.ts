import { createHash } from "node:crypto";
import type { Notice } from "../contract/plan.ts";
import type { Claimant } from "./ownership.ts";

/** One setting in which a balancer differs from what its Service asks for. */
export interface Difference {
  /** Names the setting among the balancer's others, such as `algorithm`. It is part of a mark, so it never changes. */
  readonly setting: string;
  /**
   * All that the Service and the operator say about it, as they spell it. An edit to this ends the hold,
   * even one that only respells a value. It is part of the mark too, so its form never changes either.
   */
  readonly asked: unknown;
  /** What applying it would do, such as `release the floating IP 203.0.113.7`. */
  readonly effect: string;
  /** What the author would edit, such as an annotation's key. */
  readonly source: string;
}

/** The differences that stay as they are for now. */
export interface Holds {
  /** Plan these settings as the balancer has them. */
  readonly settings: ReadonlySet<string>;
  /** Eight hex digits for each, to record on the balancer no later than its mark, and in place of the earlier ones. */
  readonly entries: readonly string[];
  readonly warnings: readonly Notice[];
}

/**
 * A takeover changes only marks. What differs then may be an annotation that the earlier controller ignored, or a
 * change made at the console, and clients rely on it either way. So it is held until someone says otherwise.
 */
export function judgeHolds(
  differences: readonly Difference[],
  { isTakeover, recorded }: { readonly isTakeover: boolean; readonly recorded: readonly string[] },
  { service, appliesHeld }: Claimant,
): Holds {
  const held = differences.filter(
    (difference) => !appliesHeld && (isTakeover || recorded.includes(entryOf(difference))),
  );
  return {
    settings: new Set(held.map(({ setting }) => setting)),
    entries: [...new Set(held.map(entryOf))].sort(),
    warnings: held.map(({ effect, source }) => ({
      code: "change-held",
      message: `A change to the balancer of Service ${service.key} is held back since its takeover: ${effect} (${source}).`,
      hint: `To keep the balancer as it is, make the Service say so. To apply a change, edit that setting of the Service, or set applyHeld: ["${service.key}"].`,
    })),
  };
}

function entryOf({ setting, asked }: Difference): string {
  return createHash("sha256")
    .update(JSON.stringify([setting, asked]))
    .digest("hex")
    .slice(0, 8);
}
