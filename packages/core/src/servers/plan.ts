import type { Pending } from "../async/poll.ts";
import type { Instance } from "../contract/instances.ts";
import type { Change, Notice } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import { describeOwner } from "../kubernetes/owner.ts";
import type { Stage, Step } from "../loop/job.ts";
import { listSome, quote } from "../text/format.ts";
import { compareText } from "../text/similar.ts";
import type { Leftover } from "./driver.ts";
import { changedFields, type FixedField, type Labels, type MarkFormat, type ServerMark } from "./marks.ts";
import { nextSurvey, type ObservedServer } from "./observe.ts";
import type { CheckedSpec } from "./spec.ts";

// The planners send no request, read no clock and keep no state.

export type ServerStep<S extends Server> = Step &
  (
    | {
        readonly kind: "create";
        readonly spec: CheckedSpec;
        readonly mark: ServerMark;
        readonly request: unknown;
      }
    | {
        readonly kind: "relabel";
        readonly target: ObservedServer<S>;
        readonly set: Labels;
        readonly remove: string[];
      }
    | { readonly kind: "delete"; readonly target: ObservedServer<S> }
    | { readonly kind: "delete-leftover"; readonly leftover: Leftover }
  );

export interface ServerStage<T extends Step = Step> extends Stage<T> {
  /** The server as it is once `steps` are done. */
  readonly instance?: Instance | undefined;
}

export const waitingFor = (pending: Pending): ServerStage<never> => ({ steps: [], pending });

export function creation({ name, type, image, zone, owner }: CheckedSpec): Change {
  const summary = `type ${quote(type)}, image ${quote(image)}${zone ? ` in ${quote(zone)}` : ""}, for ${describeOwner(owner)}`;
  return { action: "create", resource: "server", name, summary };
}

export const FAILED = "whose build failed";

export function deletion({ name, id }: Instance, reason: string): Change {
  return { action: "delete", resource: "server", name, summary: `${id}, ${reason}` };
}

/** The one to keep of several servers with one mark. Every process must choose alike. */
export function chooseKept<S extends Server>(
  servers: readonly ObservedServer<S>[],
): ObservedServer<S> | undefined {
  const rank = ({ phase, instance, mark, isInherited = false }: ObservedServer<S>) =>
    [
      instance.name !== mark?.name,
      phase !== "built",
      isInherited,
      instance.details?.createdAt,
      instance.id,
    ].join(" ");
  return servers
    .filter(({ phase }) => phase === "built" || phase === "building")
    .sort((a, b) => compareText(rank(a), rank(b)))[0];
}

/** Failed builds, and twins of the server that is kept. One of another name is someone's copy, and no twin. */
export function surplusOf<S extends Server>(servers: readonly ObservedServer<S>[]): ObservedServer<S>[] {
  const kept = chooseKept(servers);
  return servers.filter(
    (other) => other !== kept && (other.phase === "failed" || other.instance.name === kept?.instance.name),
  );
}

/** Deletes these servers and waits until they are gone. `undefined` once there is none. */
export function planRemoval<S extends Server>(
  servers: readonly ObservedServer<S>[],
  reasonFor: (server: ObservedServer<S>) => string,
): ServerStage<ServerStep<S>> | undefined {
  const [first] = servers;
  if (!first) return undefined;
  const steps = servers
    .filter(({ phase }) => phase !== "deleting")
    // A cloud may put off the deletion of one that it is building, and that must not hold up the others.
    .toSorted((a, b) => Number(a.phase === "building") - Number(b.phase === "building"))
    .map((target): ServerStep<S> => {
      const change = deletion(target.instance, reasonFor(target));
      return { kind: "delete", target, change, node: change.name };
    });
  if (steps.length > 0) return { steps, later: [] };
  return waitingFor(nextSurvey(`the cloud to delete server ${quote(first.instance.name)}`));
}

export function planLeftovers<S extends Server>(
  leftovers: readonly Leftover[],
  marks: MarkFormat,
): ServerStage<ServerStep<S>> | undefined {
  const steps = leftovers.map((leftover): ServerStep<S> => {
    const { resource, id, labels } = leftover;
    const change: Change = { action: "delete", resource, name: id, summary: "its server is gone" };
    return { kind: "delete-leftover", leftover, change, node: marks.read(labels)?.name ?? id };
  });
  return steps.length > 0 ? { steps, later: [] } : undefined;
}

/** Sets the spec's labels and `newMark`, and takes off those that an earlier spec set. Gives the labels that result, too. */
export function planLabels<S extends Server>(
  target: ObservedServer<S>,
  spec: CheckedSpec,
  marks: MarkFormat,
  newMark: ServerMark | undefined,
) {
  const desired = {
    ...marks.withLedger(spec.labels),
    ...(target.mark && newMark && marks.rewrite(target.mark, newMark)),
  };
  const set = Object.fromEntries(
    Object.entries(desired).filter(([key, value]) => target.labels[key] !== value),
  );
  const remove = marks.ledgerKeys(target.labels).filter((key) => !Object.hasOwn(desired, key));
  const staying = Object.entries(target.labels).filter(([key]) => !remove.includes(key));
  const keys = [...Object.keys(set), ...remove].sort(compareText);
  const summary = `labels ${listSome(keys.map(quote))}`;
  const change: Change = { action: "update", resource: "server", name: target.instance.name, summary };
  const steps: ServerStep<S>[] = keys.length > 0 ? [{ kind: "relabel", target, set, remove, change }] : [];
  return { steps, labels: { ...Object.fromEntries(staying), ...set } };
}

/** Names the fields that differ, and never their values. `extras` are the names of the cloud's own fields. */
export function needsNewServer(
  { mark: made, spellings = {} }: ObservedServer,
  spec: CheckedSpec,
  mark: ServerMark,
  extras: readonly string[],
): Notice[] {
  const isMetAnyway = (field: FixedField) => {
    if (field !== "type" && field !== "image" && field !== "zone") return false;
    const value = spec[field];
    return value === undefined || spellings[field]?.includes(value);
  };
  const fields = changedFields(made ?? mark, mark)
    .filter((field) => !isMetAnyway(field))
    .map((field) => (field === "extras" ? `one of ${extras.join(", ")}` : field));
  if (fields.length === 0) return [];
  return [
    {
      code: "needs-new-server",
      message: `Server ${quote(spec.name)} was made from a spec that differs in ${fields.join(" and ")}.`,
      hint: "It stays as it is. To get the change, make a server of another name and delete this one.",
    },
  ];
}
