import { randomUUID } from "node:crypto";
import type { V1Node, V1Service } from "@kubernetes/client-node";
import type { CloudProvider } from "mooring/core";
import type { FakeServer } from "mooring/core/testing";
import { connectHetzner } from "mooring/hetzner";
import { startFakeHetzner } from "mooring/hetzner/testing";
import { connectOpenStack } from "mooring/openstack";
import { startFakeOpenStack } from "mooring/openstack/testing";
import type { Cluster } from "./cluster.ts";
import { reconcile } from "./reconcile.ts";
import { printRows } from "./table.ts";

const options = { clusterID: "demo", clusterCIDRs: ["10.244.0.0/16"] };

/** Runs the controller twice on a fake of each cloud, with Nodes and Services held in memory. */
export async function demo(): Promise<void> {
  const openstack = await startFakeOpenStack();
  openstack.addServer({ name: "control-1" });
  const renamed = openstack.addServer({ name: "prod-worker-1-x7" });
  openstack.addServer({ name: "worker-2", state: "stopped" });
  const {
    OS_AUTH_URL: url,
    OS_USERNAME: username,
    OS_PASSWORD: password,
    OS_PROJECT_NAME: projectName,
  } = openstack.env;
  const config = {
    auth: { url, username, password, projectName },
    routes: { routerID: openstack.ids.router },
  };
  await show(
    "OpenStack",
    openstack,
    await connectOpenStack({ ...options, config, env: {}, clock: openstack.clock }),
    [
      { metadata: { name: "control-1" } },
      { metadata: { name: "worker-1" }, status: { nodeInfo: { systemUUID: renamed.id } } },
      { metadata: { name: "worker-2" } },
      { metadata: { name: "on-premises" } },
    ],
  );

  const hetzner = await startFakeHetzner();
  const { providerID } = hetzner.addServer({ name: "control-1" });
  hetzner.addServer({ name: "Worker-1.example.com" });
  await show(
    "Hetzner",
    hetzner,
    await connectHetzner({ ...options, env: hetzner.env, clock: hetzner.clock }),
    [
      { metadata: { name: "control-1" }, spec: { providerID } },
      { metadata: { name: "worker-1" } },
      { metadata: { name: "worker-2" }, spec: { providerID: "4711" } },
    ],
  );
}

async function show(title: string, fake: FakeServer, cloud: CloudProvider, nodes: object[]): Promise<void> {
  const web: V1Service = {
    metadata: { namespace: "default", name: "web", uid: randomUUID() },
    spec: { type: "LoadBalancer", ports: [{ port: 80, nodePort: 30080 }] },
  };
  const cluster = inMemory(
    nodes.map((node, i) => merge(node, { spec: { podCIDRs: [`10.244.${i}.0/24`] } })),
    [web],
  );
  fake.requests.length = 0;
  printRows(`${title} (a fake on loopback)`, await reconcile(cloud, cluster));
  const first = fake.requests.splice(0).length;
  await reconcile(cloud, cluster);
  const writes = fake.requests.filter(({ method }) => method !== "GET").length;
  console.log(
    `That took ${first} requests. A second pass took ${fake.requests.length}, with ${writes} writes.\n`,
  );
  await cloud.close();
  await fake.close();
}

function inMemory(nodes: V1Node[], services: V1Service[]): Cluster {
  return {
    listNodes: async () => nodes,
    listServices: async () => services,
    patchNode: async (name, patch) =>
      merge(nodes.find(({ metadata }) => metadata?.name === name) ?? {}, patch),
    patchService: async (service, patch) => merge(service, patch),
  };
}

function merge(target: object, patch: object): object {
  for (const [key, value] of Object.entries(patch)) {
    const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
    Reflect.set(target, key, isObject ? merge(Reflect.get(target, key) ?? {}, value) : value);
  }
  return target;
}
