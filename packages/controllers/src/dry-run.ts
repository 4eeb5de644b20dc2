import type { CallOptions, LoadBalancer, Notice, Plan, Routes } from "@mooring/core";
import { isCloudError } from "@mooring/core";
import { allEnded, groupBy, Limiter } from "@mooring/core/driver";
import { noticeOf } from "@mooring/core/internal";
import { load } from "./cluster/cache.ts";
import { keyOf, type Node, type Patch, type Service } from "./cluster/objects.ts";
import { contextOf } from "./controllers.ts";
import { NodeDeleter } from "./lifecycle/node-deleter.ts";
import { planLifecycle } from "./lifecycle/plan.ts";
import { describeAddresses, planNode } from "./node/plan.ts";
import type { ObservedNode } from "./observe/observer.ts";
import { forRouting, planCondition } from "./route/plan.ts";
import type { Context } from "./runtime/controller.ts";
import { endpointsOnce } from "./service/endpoints.ts";
import { describeIngress, Finalizer, planService } from "./service/plan.ts";
import { type ControllerName, type ControllerOptions, readSettings } from "./settings.ts";

// Nothing is decided here. Each controller's plan.ts does that, and this file shows what the controller would apply.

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

const DELETION: Edit = {
  field: "the whole Node",
  from: "deleted if its server is still gone after the grace period",
};
const COMING_STATUS = { ingress: [{ hostname: "the balancer's address, once it has one" }] };

/** What the controllers would change if they started now. It writes nothing, and leaves out what is in order. */
export async function planControllers(
  options: ControllerOptions,
  { signal = new AbortController().signal }: CallOptions = {},
): Promise<ObjectPlan[]> {
  const context = contextOf(readSettings(options));
  const { cloud, nodes, services, observer } = context;
  const runs = (name: ControllerName) => context.controllers.includes(name);
  const loadBalancer = runs("service") ? cloud.loadBalancer : undefined;
  const routes = runs("route") ? cloud.routes : undefined;
  await allEnded(
    (loadBalancer ? [nodes, services] : [nodes]).map((cache) =>
      load(context.client, cache.source, [cache], signal),
    ),
  );

  const ofNodes = await attempt("node", "Nodes", async () => {
    const observations = await observer.observe({ maxAgeMs: 0, signal });
    return [
      ...(runs("node") ? observations.map(showNode) : []),
      ...(runs("lifecycle") ? await showLifecycle(observations, context, signal) : []),
    ];
  });
  const ofRoutes = routes ? await attempt("route", "Routes", () => showRoutes(routes, context, signal)) : [];
  const ofServices = loadBalancer ? await showServices(loadBalancer, context, signal) : [];
  return withoutRepeats([...ofNodes, ...ofRoutes, ...ofServices]).filter(
    ({ edits, changes, skipped, warnings, error }) =>
      error || [edits, changes, skipped, warnings].flat().length > 0,
  );
}

function showNode(observed: ObservedNode): ObjectPlan {
  const { addressPatch, mainPatch, problem } = planNode(observed);
  const edits = editsOf(observed.node, { ...addressPatch, ...mainPatch });
  return aboutNode("node", observed.node, edits, [problem]);
}

async function showLifecycle(observations: readonly ObservedNode[], context: Context, signal: AbortSignal) {
  const deleter = new NodeDeleter(context);
  return (await deleter.review(observations, new Set(), signal)).map((observed) => {
    const plan = planLifecycle(observed, deleter.guard, context);
    const edits = [plan.patch, plan.haltPatch].flatMap((patch) => editsOf(observed.node, patch));
    if (plan.fate === "goes") edits.push(DELETION);
    return aboutNode("lifecycle", observed.node, edits, [plan.doubt, plan.replacement, plan.objection]);
  });
}

async function showRoutes(routes: Routes, context: Context, signal: AbortSignal): Promise<ObjectPlan[]> {
  const { observer, clock } = context;
  const cluster = context.nodes.all().map((node) => forRouting(node, context));
  const { nodes = [], ...plan } = await routes.plan(cluster, { signal, immutableNodes: true });
  const states = new Map(nodes.map(({ name, state }) => [name, state]));
  const skips = groupBy(plan.skipped, ({ node }) => [node]);
  const conditions = observer.managedNodes().map((node) => {
    const state = states.get(node.metadata.name);
    const patch = state && planCondition(node, state, observer.last(node)?.lookup, clock.now()).patch;
    return aboutNode("route", node, editsOf(node, patch), skips.get(node.metadata.name) ?? []);
  });
  const skipped = plan.skipped.filter(({ node }) => node === undefined);
  return [about("route", "Routes", { ...plan, skipped }), ...conditions];
}

async function showServices(loadBalancer: LoadBalancer, context: Context, signal: AbortSignal) {
  const [finalizer, nodes] = [new Finalizer(context), context.observer.managedNodes()];
  const workers = new Limiter(context.serviceConcurrency);
  const endpointsOf = endpointsOnce(context, signal);

  async function show(service: Service, object: string): Promise<ObjectPlan[]> {
    const plan = planService(service, finalizer, finalizer.isOursOn(service));
    if (!plan) return [];
    const isEnsure = plan.operation === "ensure";
    const endpointNodes = () => endpointsOf(keyOf(service));
    const ofCloud = isEnsure
      ? await loadBalancer.plan(service, nodes, { signal, endpointNodes, immutableNodes: true })
      : await planDelete(loadBalancer, service, signal);
    const known = isEnsure ? await loadBalancer.get(service, { signal }) : undefined;
    const status = known?.ingress.length ? known : COMING_STATUS;
    const writes = [plan.before, ...plan.after({ ...ofCloud, status })];
    const edits = writes.flatMap((write) => editsOf(service, write?.(service)));
    return [about("service", object, { ...ofCloud, edits })];
  }
  const plans = context.services.all().map((service) => {
    const object = `Service/${keyOf(service)}`;
    return attempt("service", object, () => workers.run(() => show(service, object), signal));
  });
  return (await allEnded(plans)).flat();
}

/** Of a `LoadBalancer` that cannot plan a deletion, all that is known is whether there is a balancer. */
async function planDelete(loadBalancer: LoadBalancer, service: Service, signal: AbortSignal): Promise<Plan> {
  if (loadBalancer.planDelete) return loadBalancer.planDelete(service, { signal });
  const summary = "with all else that carries the Service's mark";
  const change = { action: "delete", resource: "load-balancer", name: keyOf(service), summary } as const;
  const changes = (await loadBalancer.get(service, { signal }))
    ? [{ ...change, impact: "releases-address" } as const]
    : [];
  return { changes, skipped: [], warnings: [] };
}

/** Spells a patch out, field by field. */
function editsOf(object: Node | Service, { metadata, spec, status }: Patch = {}): Edit[] {
  const observed = object as Patch;
  const value = (field: string, from: string | null | undefined, to: string | null | undefined): Edit[] =>
    to === undefined ? [] : [{ field, from: from ?? undefined, to: to ?? undefined }];
  const entries = (field: string, key: "labels" | "annotations") =>
    Object.entries(metadata?.[key] ?? {}).flatMap(([name, to]) =>
      value(`${field} ${name}`, observed.metadata?.[key]?.[name], to),
    );
  const members = (field: string, before: readonly string[] = [], after = before): Edit[] => [
    ...before.filter((from) => !after.includes(from)).map((from) => ({ field, from })),
    ...after.filter((to) => !before.includes(to)).map((to) => ({ field, to })),
  ];
  const addresses = (of: Patch["status"]) => of?.addresses && (describeAddresses(of.addresses) || null);
  const ingress = (of: Patch["status"]) =>
    of?.loadBalancer && (describeIngress(of.loadBalancer.ingress ?? []) || null);
  const taints = (of: Patch["spec"]) => of?.taints?.map(({ key }) => key);
  const conditions = observed.status?.conditions ?? [];
  return [
    ...value("providerID", undefined, spec?.providerID),
    ...value("addresses", addresses(observed.status), addresses(status)),
    ...entries("label", "labels"),
    ...entries("annotation", "annotations"),
    ...members("taint", taints(observed.spec), taints(spec)),
    ...members("finalizer", observed.metadata?.finalizers, metadata?.finalizers),
    ...value("ingress", ingress(observed.status), ingress(status)),
    ...(status?.conditions ?? [])
      .filter((condition) => !conditions.includes(condition))
      .flatMap(({ type, status: to }) =>
        value(`condition ${type}`, conditions.find((old) => old.type === type)?.status, to),
      ),
  ];
}

function about(controller: ControllerName, object: string, parts: Partial<ObjectPlan>): ObjectPlan {
  return { controller, object, edits: [], changes: [], skipped: [], warnings: [], ...parts };
}

function aboutNode(controller: ControllerName, node: Node, edits: Edit[], notices: (Notice | undefined)[]) {
  const { name } = node.metadata;
  const skipped = notices.flatMap((notice) => (notice ? [{ retryable: false, ...notice, node: name }] : []));
  return about(controller, `Node/${name}`, { edits, skipped });
}

/** Several controllers can skip a Node for one reason. Only the first says so. */
function withoutRepeats(plans: readonly ObjectPlan[]): ObjectPlan[] {
  const told = new Set<string>();
  return plans.map((plan) => {
    const skipped = plan.skipped.filter(({ code }) => !told.has(`${plan.object} ${code}`));
    for (const { code } of skipped) told.add(`${plan.object} ${code}`);
    return { ...plan, skipped };
  });
}

/** Turns a cloud's failure into an entry of the plan, so that the rest is still shown. */
async function attempt(controller: ControllerName, object: string, show: () => Promise<ObjectPlan[]>) {
  try {
    return await show();
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return [about(controller, object, { error: noticeOf(error) })];
  }
}
