import type { CallOptions, Notice, Plan } from "@mooring/core";
import { allEnded } from "@mooring/core/internal";
import { contextOf } from "../controllers.ts";
import { type ControllerName, type ControllerOptions, readSettings } from "../settings.ts";
import { planLifecycle, planNodes, planRoutes } from "./nodes.ts";
import { planServices } from "./service.ts";
import { attempt } from "./step.ts";

/** What one controller would do about one object. */
export interface ObjectPlan extends Plan {
  readonly controller: ControllerName;
  /** `Node/name`, `Service/namespace/name`, or `Nodes` or `Routes` for what concerns them all. */
  readonly object: string;
  /** Writes to the Kubernetes object. `changes` has the writes to the cloud. */
  readonly edits: Edit[];
  /** Why the plan could not be made, or not completely. */
  readonly error?: Notice;
}

/** One write to a Kubernetes object. Something that is added has no `from`, and something removed no `to`. */
export interface Edit {
  readonly field: string;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

/** What the controllers would change if they started now. It writes nothing, and leaves out what is in order. */
export async function planControllers(
  options: ControllerOptions,
  { signal }: CallOptions = {},
): Promise<ObjectPlan[]> {
  const context = contextOf(readSettings(options));
  const { cloud, nodes, services, survey } = context;
  const runs = (name: ControllerName) => context.controllers.includes(name);
  const loadBalancer = runs("service") ? cloud.loadBalancer : undefined;
  const routes = runs("route") ? cloud.routes : undefined;
  await allEnded([nodes.load(signal), ...(loadBalancer ? [services.load(signal)] : [])]);

  const ofNodes = await attempt("node", "Nodes", async () => {
    const sightings = await survey.take({ maxAgeMs: 0, signal });
    return [
      ...(runs("node") ? planNodes(sightings) : []),
      ...(runs("lifecycle") ? await planLifecycle(sightings, context, signal) : []),
    ];
  });
  const ofRoutes = routes ? await attempt("route", "Routes", () => planRoutes(routes, context, signal)) : [];
  const ofServices = loadBalancer ? await planServices(loadBalancer, context, signal) : [];
  return [...ofNodes, ...ofRoutes, ...ofServices].filter(
    ({ edits, changes, skipped, warnings, error }) =>
      error || [edits, changes, skipped, warnings].flat().length > 0,
  );
}
