import type { Change, CloudError, Notice, Skipped } from "@mooring/core";
import type { Step } from "@mooring/core/driver";
import type { WirePort } from "../../api/neutron.ts";
import { octaviaWrites } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import type { RefusalLog } from "../refusals.ts";
import type { Trial } from "./trial.ts";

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
  /** Attaches a floating IP. The old one is detached afterwards, or once it is known to be all that is in the way. */
  | {
      readonly kind: "attach";
      readonly write: Write;
      readonly detach: Write | undefined;
      /** Puts the old address back if the new one is refused. */
      readonly undo: Write | undefined;
    }
  /** Sends nothing, and ends the call with the first of these. */
  | { readonly kind: "report"; readonly refused: readonly Refused[] }
  | {
      readonly kind: "group-port";
      readonly port: WirePort;
      readonly groupID: string;
      readonly attach: boolean;
    };

/** How a step takes part in `Refusals`. */
interface Consequences {
  /** If the cloud refuses the step, that is noted, and there is another look. */
  readonly attempt?: { readonly subject: string; readonly onlyForQuota?: boolean } | undefined;
  /** It removes a new part that has failed, which counts as a refusal. */
  readonly gaveUp?: { readonly subject: string; readonly error: CloudError; readonly trial?: Trial };
  /** Subjects that a quota has stopped, and that are worth another try after it. */
  readonly makesRoomFor?: readonly string[];
}

export type OpenStackStep = Step & Action & Consequences;

/** A change that the cloud has refused. It is reported once everything else is done. */
export interface Refused {
  readonly subject: string;
  readonly error: CloudError;
  readonly change: Change;
}

/** What one planner adds to the whole. */
export interface Part {
  readonly steps: readonly OpenStackStep[];
  /** If set, another look is needed once the steps are done. */
  readonly later?: readonly Change[] | undefined;
  readonly skipped?: readonly Skipped[] | undefined;
  readonly warnings?: readonly Notice[] | undefined;
  readonly refused?: readonly Refused[] | undefined;
}

export const NOTHING: Part = { steps: [] };

/** A part that changes nothing, and only has something to say. */
export function noting({ skipped, warnings, refused }: Pick<Part, "skipped" | "warnings" | "refused">): Part {
  return { steps: [], skipped, warnings, refused };
}

export function combine(...parts: readonly Part[]): Part {
  return {
    steps: parts.flatMap((part) => part.steps),
    later: parts.some((part) => part.later) ? parts.flatMap((part) => part.later ?? []) : undefined,
    skipped: parts.flatMap((part) => part.skipped ?? []),
    warnings: parts.flatMap((part) => part.warnings ?? []),
    refused: parts.flatMap((part) => part.refused ?? []),
  };
}

/** Turns a part's steps into a forecast, for when something else must be finished first. */
export function postponed(part: Part): Part {
  return { ...part, steps: [], later: [...part.steps.map(({ change }) => change), ...(part.later ?? [])] };
}

/** Only the first part that has steps is sent, and the next look sees what has become of it. */
export function inTurn(...parts: readonly Part[]): Part {
  const first = parts.findIndex(({ steps }) => steps.length > 0);
  const sequence = parts.map((part, index) => (index === first ? part : postponed(part)));
  return combine(...sequence, { steps: [], later: [] });
}

export const withFields = (part: Part, fields: Consequences & Pick<Step, "node">): Part => ({
  ...part,
  steps: part.steps.map((step) => ({ ...step, ...fields })),
});

/** Lets a refusal stop this part and no other. A step for one Node keeps its own way of failing. */
export function attempted(part: Part, subject: string, refusals: RefusalLog): Part {
  const [error, [first]] = [refusals.get(subject), part.steps];
  if (error && first) return noting({ ...part, refused: [{ subject, error, change: first.change }] });
  const steps = part.steps.map((step) =>
    step.attempt || step.node !== undefined ? step : { ...step, attempt: { subject } },
  );
  return { ...part, steps };
}

/** Ends the call with the part's first refusal, once nothing else can be done. */
export function reporting(part: Part): Part {
  const { steps, later, refused = [] } = part;
  const isUnderWay = later && steps.some(({ node }) => node === undefined);
  if (!refused[0] || isUnderWay) return part;
  return { ...part, steps: [...steps, { kind: "report", refused, change: refused[0].change }] };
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
