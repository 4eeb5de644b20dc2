import type { Change, Notice, Skipped } from "@mooring/core";
import type { Step } from "@mooring/core/driver";
import type { WirePort } from "../../api/neutron.ts";
import { octaviaWrites } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";

type Action =
  /** Leaves the balancer pending. A create has no `balancerID` yet. */
  | {
      readonly kind: "octavia";
      readonly write: Write;
      readonly fallback?: Write | undefined;
      readonly balancerID: string | undefined;
    }
  | {
      readonly kind: "delete-balancer";
      readonly write: Write;
      readonly balancerID: string;
      readonly failed?: boolean;
    }
  /** The tags are read again just before, since the balancer's other Services change them too. */
  | {
      readonly kind: "retag";
      readonly balancerID: string;
      readonly add: readonly string[];
      readonly remove: readonly string[];
      readonly expectsOthers?: boolean;
      /** Set when a Service joins: how many may then be on the balancer. */
      readonly maxUsers?: number;
    }
  /** Tried in turn, until one is accepted. */
  | { readonly kind: "neutron"; readonly writes: readonly Write[] }
  | {
      readonly kind: "group-port";
      readonly port: WirePort;
      readonly groupID: string;
      readonly attach: boolean;
    };

export type OpenStackStep = Step &
  Action & {
    /** If the cloud refuses the step, that is noted in `Refusals`, and there is another look. */
    readonly attempt?: { readonly subject: string; readonly onlyForQuota?: boolean };
  };

/** What one planner adds to the whole. */
export interface Part {
  readonly steps: readonly OpenStackStep[];
  /** If set, another look is needed once the steps are done. */
  readonly later?: readonly Change[] | undefined;
  readonly skipped?: readonly Skipped[] | undefined;
  readonly warnings?: readonly Notice[] | undefined;
}

export const NOTHING: Part = { steps: [] };

/** A part that changes nothing, and only has something to say. */
export const noting = (notes: Pick<Part, "skipped" | "warnings">): Part => ({ steps: [], ...notes });

export function combine(...parts: readonly Part[]): Part {
  return {
    steps: parts.flatMap((part) => part.steps),
    later: parts.some((part) => part.later) ? parts.flatMap((part) => part.later ?? []) : undefined,
    skipped: parts.flatMap((part) => part.skipped ?? []),
    warnings: parts.flatMap((part) => part.warnings ?? []),
  };
}

/** Turns a part's steps into a forecast, for when something else must be finished first. */
export function postponed(part: Part): Part {
  return { ...part, steps: [], later: [...part.steps.map(({ change }) => change), ...(part.later ?? [])] };
}

export const change = (
  action: Change["action"],
  resource: string,
  name: string,
  summary: string,
): Change => ({ action, resource, name, summary });

export const octaviaStep = (balancerID: string | undefined, write: Write, what: Change): OpenStackStep => ({
  kind: "octavia",
  balancerID,
  write,
  change: what,
});

/** A part of one write to a balancer. */
export const octaviaPart = (balancerID: string, write: Write, what: Change): Part => ({
  steps: [octaviaStep(balancerID, write, what)],
});

/** Sends the `fields` that differ, if there are any. */
export function planFieldUpdate(
  balancerID: string,
  resource: "listener" | "pool" | "monitor",
  { id, name }: { id: string; name: string },
  fields: object,
): Part {
  const names = Object.keys(fields);
  if (names.length === 0) return NOTHING;
  return octaviaPart(
    balancerID,
    octaviaWrites[resource].update(id, fields),
    change("update", resource, name, `change ${names.join(", ")}`),
  );
}

export const neutronStep = (write: Write, what: Change): OpenStackStep => ({
  kind: "neutron",
  writes: [write],
  change: what,
});

/** The wanted fields that differ. The order of a list does not count, and neither does how "none" is spelled. */
export function changedFields(actual: object, wanted: object): Record<string, unknown> {
  const spell = (value: unknown) => {
    const isEmpty =
      value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
    return isEmpty ? "" : JSON.stringify(Array.isArray(value) ? value.toSorted() : value);
  };
  const current = new Map(Object.entries(actual));
  return Object.fromEntries(
    Object.entries(wanted).filter(([field, value]) => spell(current.get(field)) !== spell(value)),
  );
}
