import { count, listSome, parseCIDR, rangeContains } from "@mooring/core/internal";
import { type Case, routesAreOff } from "../case.ts";
import type { CloudView } from "../live/cloud.ts";
import type { Trouble } from "../report/types.ts";
import { SUBJECTS } from "../subjects.ts";

type Table = NonNullable<CloudView["routes"]>;

const CLOSE_TO_LIMIT = 0.8;
const OBSTACLES = ["route-conflict", "no-next-hop", "pod-cidr-overlap", "invalid-pod-cidr"];

export function* checkRoutes(scene: Case): Generator<Trouble> {
  const { evidence, view } = scene;
  yield* checkClusterCIDR(scene);
  if (routesAreOff(evidence)) return evidence.skip(SUBJECTS.routes, "The controller has them switched off.");
  if (view?.routes) {
    yield* checkLimit(view.routes);
    yield* checkPlan(view.routes);
    yield* checkBlackholes(view.routes);
    return;
  }
  for (const { name, routeFailed, podCIDRs } of evidence.nodes.values()) {
    if (!routeFailed) continue;
    const message = `Node ${name} has the condition NetworkUnavailable, because no route was made for ${listSome(podCIDRs) || "it"}.`;
    yield { ...missing(`Node/${name}`, message), causedBy: [`node:${name}`, "idle-controller"] };
  }
}

function missing(object: string, message: string): Trouble {
  return {
    code: "route-missing",
    severity: "error",
    object,
    message,
    fix: "Check that the route controller runs, and read its log. If the CNI tunnels pod traffic, switch routes off.",
  };
}

function* checkClusterCIDR({ evidence, clusterCIDRs }: Case): Generator<Trouble> {
  if (clusterCIDRs.length === 0) {
    return evidence.skip(SUBJECTS.clusterCIDR, "Neither --cluster-cidr nor a controller's Pod gives it.");
  }
  const configured = clusterCIDRs.map(({ cidr }) => cidr).join(",");
  for (const { name, podCIDRs } of evidence.nodes.values()) {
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

function* checkLimit({ all, limit }: Table): Generator<Trouble> {
  if (limit === undefined || all.length < limit * CLOSE_TO_LIMIT) return;
  const dead = all.filter(({ blackhole }) => blackhole).length;
  const isFull = all.length >= limit;
  yield {
    code: "route-limit",
    severity: isFull ? "error" : "warning",
    object: "Routes",
    message: `The network has ${count(all.length, "route")} of at most ${limit}, and ${dead} of them lead nowhere.`,
    fix: "Delete the dead routes. A cluster with more Nodes than the limit needs a CNI that tunnels pod traffic.",
    explains: isFull ? ["full-route-table"] : [],
  };
}

function* checkPlan({ plan }: Table): Generator<Trouble> {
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
    if (code !== "pod-cidr-outside-network") continue;
    yield { ...missing("Routes", message), severity: "warning", fix: hint, variant: code };
  }
  for (const { action, resource, name, summary } of plan.changes) {
    if (action !== "create") continue;
    const trouble = missing(`Route/${name}`, `The ${resource} for ${name} is missing: ${summary}.`);
    yield { ...trouble, variant: resource, causedBy: ["full-route-table", "idle-controller"] };
  }
}

function* checkBlackholes({ all }: Table): Generator<Trouble> {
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
