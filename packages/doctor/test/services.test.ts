import { buildService } from "@mooring/core/testing";
import { expect, it } from "vitest";
import { check, lease, node, outline } from "./support.ts";

const HETZNER = "load-balancer.hetzner.cloud/";
const worker = node("a", "hcloud://1", { labels: { tier: "edge" } });
const served = (spec) => ({
  ...buildService(spec),
  status: { loadBalancer: { ingress: [{ ip: "203.0.113.7" }] } },
});

const event = (type, reason, minute, about = {}) => ({
  kind: "Event",
  metadata: { name: `web.${minute}` },
  involvedObject: { kind: "Service", namespace: "default", name: "web", ...about },
  lastTimestamp: `2026-03-02T09:0${minute}:00Z`,
  message: "quota exceeded",
  type,
  reason,
});
const failed = (minute, about?) => event("Warning", "SyncLoadBalancerFailed", minute, about);

it.each([
  ["pending", [buildService()], ["warning service-pending"]],
  [
    "pending with no controller at work",
    [buildService(), lease(600)],
    ["error lease-stale > service-pending"],
  ],
  [
    "pending after a failure",
    [buildService(), failed(1), event("Normal", "EnsuringLoadBalancer", 2)],
    ["error service-pending"],
  ],
  [
    "pending, and its namesake failed",
    [buildService(), failed(1, { uid: "earlier" })],
    ["warning service-pending"],
  ],
  [
    "served, and failing",
    [served(), failed(2), event("Normal", "EnsuredLoadBalancer", 1)],
    ["warning service-sync-failing"],
  ],
  [
    "failing, though its backends were updated",
    [served(), failed(1), event("Normal", "UpdatedLoadBalancer", 2)],
    ["warning service-sync-failing"],
  ],
  [
    "updated at the second try",
    [served(), event("Warning", "UpdateLoadBalancerFailed", 1), event("Normal", "UpdatedLoadBalancer", 2)],
    [],
  ],
  ["served, and recovered", [served(), failed(1), event("Normal", "EnsuredLoadBalancer", 2)], []],
  [
    "given a bad value",
    [buildService({ annotations: { [`${HETZNER}use-private-ip`]: "maybe" } })],
    ["error service-invalid > service-pending"],
  ],
  [
    "given a misspelt name",
    [served({ annotations: { [`${HETZNER}locaton`]: "fsn1" } })],
    ["warning service-suspect"],
  ],
  ["selecting a Node", [served({ annotations: { [`${HETZNER}node-selector`]: "tier=edge" } })], []],
  [
    "selecting none",
    [served({ annotations: { [`${HETZNER}node-selector`]: "tier=db" } })],
    ["error service-no-eligible-node"],
  ],
  [
    "of another class",
    [{ ...buildService(), spec: { type: "LoadBalancer", loadBalancerClass: "x" } }],
    ["warning service-other-class"],
  ],
  ["of type ClusterIP", [{ ...buildService(), spec: { type: "ClusterIP" } }], []],
  ["Knative's", [{ ...buildService(), apiVersion: "serving.knative.dev/v1" }], []],
])("a Service that is %s", (_, objects, expected) =>
  expect(outline(check([worker, ...objects]))).toEqual(expected),
);

it("quotes the last warning", () => {
  expect(check([worker, buildService(), failed(1)]).findings[0].message).toContain("quota exceeded");
});

it("says that a cluster of control-plane Nodes has no backend", () => {
  const labels = { "node.kubernetes.io/exclude-from-external-load-balancers": "" };
  expect(check([node("cp", "hcloud://1", { labels }), served()]).findings).toMatchObject([
    { code: "service-no-eligible-node", message: expect.stringContaining("Kubernetes excludes 1") },
  ]);
});

it("checks a manifest's annotations in any cloud, and blames it for nothing else", () => {
  const manifest = (annotations) => ({
    kind: "Service",
    metadata: { name: "dns", annotations },
    spec: { type: "LoadBalancer", ports: [{ port: 53, protocol: "UDP" }] },
  });
  expect(outline(check([manifest({})]))).toEqual([]);
  expect(outline(check([manifest({ "loadbalancer.openstack.org/keep-floatingip": "ja" })]))).toEqual([
    "error service-invalid",
  ]);
  expect(check([manifest({ "loadbalancer.openstack.org/keep-floatingip": true })]).findings).toMatchObject([
    { message: expect.stringContaining("put it in quotes"), others: [] },
  ]);
});

it("reports a route that the controller says it could not make", () => {
  const unrouted = node("a", "hcloud://1", { podCIDRs: ["10.244.1.0/24"] });
  unrouted.status.conditions.push({ type: "NetworkUnavailable", status: "True", reason: "NoRouteCreated" });
  expect(outline(check([unrouted]))).toEqual(["error route-missing"]);
});
