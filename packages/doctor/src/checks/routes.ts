import { count, listSome, parseCIDR, rangeContains } from "@mooring/core/driver";
import type { CheckContext } from "../context.ts";
import type { ObservedCloud } from "../live/cloud.ts";
import type { Diagnostic } from "../report.ts";
import { routesAreOff, SUBJECTS } from "../snapshot.ts";
import { isAwaitingController } from "./time.ts";

type Table = NonNullable<ObservedCloud["routes"]>;

const CLOSE_TO_LIMIT = 0.8;
const OBSTACLES = ["route-conflict", "no-next-hop", "pod-cidr-overlap", "invalid-pod-cidr"];

export function* checkRoutes(context: CheckContext): Generator<Diagnostic> {
  const { snapshot, observed } = context;
  yield* checkClusterCIDR(context);
  if (routesAreOff(snapshot)) return snapshot.skip(SUBJECTS.routes, "The controller has them switched off.");
  if (observed?.routes) {
    yield* checkLimit(observed.routes);
    yield* checkPlan(context, observed.routes);
    yield* checkBlackholes(observed.routes);
    return;
  }
  for (const { name, routeFailed, podCIDRs, created } of snapshot.nodes.values()) {
    if (!routeFailed || isAwaitingController(context, created)) continue;
    const message = `Node ${name} has the condition NetworkUnavailable, because no route was made for ${listSome(podCIDRs) || "it"}.`;
    yield { ...missing(`Node/${name}`, message), causedBy: [`node:${name}`, "idle-controller"] };
  }
}

function missing(object: string, message: string): Diagnostic {
  return {
    code: "route-missing",
    severity: "error",
    object,
    message,
    fix: "Check that the route controller runs, and read its log. If the CNI tunnels pod traffic, switch routes off.",
  };
}

function* checkClusterCIDR({ snapshot, clusterCIDRs }: CheckContext): Generator<Diagnostic> {
  if (clusterCIDRs.length === 0) {
    return snapshot.skip(SUBJECTS.clusterCIDR, "Neither --cluster-cidr nor a controller's Pod gives it.");
  }
  const configured = clusterCIDRs.map(({ cidr }) => cidr).join(",");
  for (const { name, podCIDRs } of snapshot.nodes.values()) {
    const outside = podCIDRs
      .flatMap((text) => parseCIDR(text) ?? [])
      .find((range) => {
        // A cloud that routes one family is given only that family's range.
        const ofFamily = clusterCIDRs.filter(({ family }) => family === range.family);
        return ofFamily.length > 0 && !ofFamily.some((cluster) => rangeContains(cluster, range));
      });
    if (!outside) continue;
    yield {
      code: "cluster-cidr-wrong",
      severity: "warning",
      object: `Node/${name}`,
      message: `The pod range ${outside.cidr} of Node ${name} lies outside the cluster CIDR ${configured}, so its route will outlive it.`,
      fix: "Give the cloud controller the --cluster-cidr that kube-controller-manager has.",
      explains: ["unmanaged-routes"],
    };
  }
}

function* checkLimit({ all, limit }: Table): Generator<Diagnostic> {
  if (limit === undefined || all.length < limit * CLOSE_TO_LIMIT) return;
  const dead = all.filter(({ blackhole }) => blackhole).length;
  const isFull = all.length >= limit;
  yield {
    code: "route-limit",
    severity: isFull ? "error" : "warning",
    object: "Routes",
    message: `The network has ${count(all.length, "route")} of at most ${limit}, and ${dead} of them lead nowhere.`,
    fix: `${dead > 0 ? "Delete the dead routes. " : ""}A cluster with more Nodes than the limit needs a CNI that tunnels pod traffic.`,
    explains: isFull ? ["full-route-table"] : [],
  };
}

function* checkPlan(context: CheckContext, { plan }: Table): Generator<Diagnostic> {
  const joining = [...context.snapshot.nodes.values()].filter(({ created }) =>
    isAwaitingController(context, created),
  );
  const awaited = new Set(joining.flatMap(({ podCIDRs }) => podCIDRs));
  for (const { code, message, hint, node } of plan.skipped.filter((item) => OBSTACLES.includes(item.code))) {
    yield {
      code: "route-blocked",
      severity: "error",
      object: `Node/${node}`,
      message,
      fix: hint,
      variant: code,
    };
  }
  for (const { code, message, hint, node } of plan.skipped) {
    if (code !== "quota-exceeded") continue;
    yield { ...missing(`Node/${node}`, message), fix: hint, variant: code, causedBy: ["full-route-table"] };
  }
  for (const { code, message, hint } of plan.warnings) {
    if (code === "pod-cidr-outside-network")
      yield { ...missing("Routes", message), severity: "warning", fix: hint, variant: code };
    // A warning, since rules for some ports only may be just what is meant.
    if (code === "pod-traffic-blocked")
      yield { code, severity: "warning", object: "Routes", message, fix: hint, variant: hint };
  }
  for (const { action, resource, name, summary } of plan.changes) {
    if (action !== "create") continue;
    const diagnostic = missing(`Route/${name}`, `The ${resource} for ${name} is missing: ${summary}.`);
    yield {
      ...diagnostic,
      severity: awaited.has(name) ? "info" : "error",
      variant: resource,
      causedBy: ["full-route-table", "idle-controller"],
    };
  }
}

function* checkBlackholes({ all }: Table): Generator<Diagnostic> {
  for (const { destinationCIDR, nextHop, managed } of all.filter(({ blackhole }) => blackhole)) {
    yield {
      code: "route-blackhole",
      severity: "warning",
      object: `Route/${destinationCIDR}`,
      message: `The route ${destinationCIDR} via ${nextHop} is a blackhole: nothing holds that address.`,
      fix: managed
        ? "Mooring's route controller removes it. Otherwise delete it in the cloud."
        : "Delete it in the cloud. No controller will, unless it lies inside the cluster CIDR.",
      variant: String(managed),
      causedBy: managed ? [] : ["unmanaged-routes"],
    };
  }
}
