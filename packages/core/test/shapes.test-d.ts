// Checked by `npm run typecheck`, and never run.
import { describe as nodeDescribe, it as nodeIt } from "node:test";
import type { V1LoadBalancerStatus, V1Node, V1NodeAddress, V1Service } from "@kubernetes/client-node";
import type { Instance, LoadBalancerStatus, Lookup, NodeLike, ServiceLike } from "@mooring/core";
import { buildNode, buildService, createFakeProvider, type TestRunner } from "@mooring/core/testing";
import { describe, expectTypeOf, it } from "vitest";

const cloud = createFakeProvider();

it("takes the official client's objects, and gives what it can store", () => {
  expectTypeOf<V1Node>().toExtend<NodeLike>();
  expectTypeOf<V1Service>().toExtend<ServiceLike>();
  expectTypeOf<LoadBalancerStatus>().toExtend<V1LoadBalancerStatus>();
  expectTypeOf<Instance["addresses"]>().toExtend<V1NodeAddress[]>();
});

it("builds objects that the official client takes", () => {
  expectTypeOf(buildNode(cloud.addServer({ name: "a" }))).toExtend<V1Node>();
  expectTypeOf(buildService()).toExtend<V1Service>();
});

it("takes `as const` fixtures and object literals without a cast", async () => {
  const nodes = [
    {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name: "a", creationTimestamp: "2030-01-01T00:00:00Z", labels: { tier: "edge" } },
      spec: { podCIDRs: ["10.244.0.0/24"], taints: [{ key: "k", effect: "NoSchedule" }] },
      status: { addresses: [{ type: "InternalIP", address: "10.0.0.1" }] },
    },
  ] as const;
  const service = {
    metadata: { name: "web", uid: "1" },
    spec: { ports: [{ port: 80, targetPort: "http" }] },
  } as const;
  await cloud.loadBalancer?.ensure(service, nodes);
  await cloud.instances.lookup({ metadata: { name: "a", creationTimestamp: new Date() }, spec: null });
  // @ts-expect-error A name is not a Node.
  await cloud.instances.lookup("a");
  // @ts-expect-error The field is spelled providerID.
  await cloud.instances.lookup({ spec: { providerId: "fake://1" } });
});

it("has an instance only in a lookup that found one", () => {
  expectTypeOf<Extract<Lookup, { instance: Instance }>["kind"]>().toEqualTypeOf<"found">();
});

it("takes either test runner", () => {
  expectTypeOf({ describe, it }).toExtend<TestRunner>();
  expectTypeOf({ describe: nodeDescribe, it: nodeIt }).toExtend<TestRunner>();
});
