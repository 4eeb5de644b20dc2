import type { Notice, Routes } from "@mooring/core";
import { groupBy } from "@mooring/core/internal";
import type { Node } from "../cluster/objects.ts";
import { Guard } from "../lifecycle/guard.ts";
import { hasJustRegistered, isRecent, readHeartbeat } from "../lifecycle/heartbeat.ts";
import { shutdownPatch } from "../lifecycle/shutdown.ts";
import { conditionOf, isReady, SHUTDOWN_TAINT, UNINITIALIZED_TAINT } from "../node/facts.ts";
import { markPatch } from "../node/mark.ts";
import { whyNotFound } from "../node/notices.ts";
import { changesFor, textOf } from "../node/patches.ts";
import type { Sighting } from "../node/survey.ts";
import { conditionPatch, forRouting, hasPodRange } from "../route/condition.ts";
import type { Context } from "../runtime/controller.ts";
import type { Edit, ObjectPlan } from "./plan.ts";
import { planOf } from "./step.ts";

type Signal = AbortSignal | undefined;

const objectOf = (node: Node) => `Node/${node.metadata.name}`;

const skipping = (node: Node, notice: Notice | undefined) => ({
  skipped: notice ? [{ ...notice, node: node.metadata.name, retryable: false }] : [],
});

const annotationEdits = (node: Node, annotations: Readonly<Record<string, string | null>> = {}) =>
  Object.entries(annotations).map(
    ([key, to]): Edit => ({
      field: `annotation ${key}`,
      from: node.metadata.annotations?.[key],
      to: to ?? undefined,
    }),
  );

export function planNodes(sightings: readonly Sighting[]): ObjectPlan[] {
  return sightings.map(({ node, lookup, mark, replacement }) => {
    if (lookup.kind !== "found") {
      const reason = replacement && isReady(node) ? replacement : whyNotFound(lookup);
      return planOf("node", objectOf(node), skipping(node, reason));
    }
    const { providerID, addresses, labels, annotations, untaint, problem } = changesFor(
      node,
      lookup.instance,
      mark,
    );
    const edits: Edit[] = [];
    if (providerID) edits.push({ field: "providerID", to: providerID });
    if (addresses)
      edits.push({
        field: "addresses",
        from: textOf(node.status.addresses ?? []) || undefined,
        to: textOf(addresses),
      });
    for (const [key, to] of Object.entries(labels))
      edits.push({ field: `label ${key}`, from: node.metadata.labels?.[key], to });
    edits.push(...annotationEdits(node, annotations));
    if (untaint) edits.push({ field: "taint", from: UNINITIALIZED_TAINT });
    return planOf("node", objectOf(node), { edits, ...skipping(node, problem) });
  });
}

export async function planLifecycle(
  sightings: readonly Sighting[],
  context: Context,
  signal: Signal,
): Promise<ObjectPlan[]> {
  const guard = new Guard(context);
  guard.review(sightings);
  const plans: ObjectPlan[] = [];
  // What the node controller would do or report is in its own plan.
  const isAlone = !context.controllers.includes("node");
  for (const sighting of sightings) {
    const { node, lookup, mark, replacement } = sighting;
    const add = (parts: Partial<ObjectPlan>) => plans.push(planOf("lifecycle", objectOf(node), parts));
    if (shutdownPatch({ node, lookup }))
      add({ edits: [{ field: "taint", [isReady(node) ? "from" : "to"]: SHUTDOWN_TAINT }] });
    const marking = isAlone && node.spec.providerID ? markPatch(node, mark)?.metadata.annotations : undefined;
    add({ edits: annotationEdits(node, { ...marking, ...guard.annotationsFor(sighting) }) });
    if (isAlone && isReady(node)) add(skipping(node, replacement));
    if (isAlone && !isReady(node) && lookup.kind === "unknown") add(skipping(node, whyNotFound(lookup)));
    if (lookup.kind !== "gone" || isReady(node) || node.metadata.deletionTimestamp) continue;
    const [objection, now] = [guard.objection(node), context.clock.now()];
    if (objection) add(skipping(node, objection));
    else if (
      !hasJustRegistered(node, now) &&
      !isRecent(await readHeartbeat(context.cluster, node, signal), now)
    ) {
      add({
        edits: [
          { field: "the whole Node", from: "deleted if its server is still gone after the grace period" },
        ],
      });
    }
  }
  return plans;
}

export async function planRoutes(routes: Routes, context: Context, signal: Signal): Promise<ObjectPlan[]> {
  const { nodes, survey, clock } = context;
  const plan = await routes.plan(
    nodes.all().map((node) => forRouting(node, context)),
    { signal },
  );
  const skips = groupBy(plan.skipped, ({ node }) => [node]);
  const found = survey
    .managedNodes()
    .filter((node) => hasPodRange(node) && survey.last(node)?.lookup.kind === "found");
  const conditions = found.map((node) => {
    const skipped = skips.get(node.metadata.name) ?? [];
    const isRouted = skipped.length === 0;
    const from = conditionOf(node, "NetworkUnavailable")?.status;
    const edit = { field: "condition NetworkUnavailable", from, to: isRouted ? "False" : "True" };
    return planOf("route", objectOf(node), {
      edits: conditionPatch(node, isRouted, clock.now()) ? [edit] : [],
      skipped,
    });
  });
  return [
    planOf("route", "Routes", { ...plan, skipped: plan.skipped.filter(({ node }) => node === undefined) }),
    ...conditions,
  ];
}
