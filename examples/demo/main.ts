// What `npm start` runs: the node pool and the remediation example, through some hours in the life of a cluster.
// The clouds are fakes on loopback and Kubernetes is in memory, so this can change nothing real.
import { kinds } from "mooring/controllers";
import { createFakeCluster } from "mooring/controllers/testing";
import type { CloudProvider, Servers } from "mooring/core";
import { createManualClock, type FakeServer, type ManualClock } from "mooring/core/testing";
import { connectHetzner } from "mooring/hetzner";
import { startFakeHetzner } from "mooring/hetzner/testing";
import { connectOpenStack } from "mooring/openstack";
import { startFakeOpenStack } from "mooring/openstack/testing";
import { type Pool, Pools, poolController } from "../node-pool/controller.ts";
import { remediationController } from "../remediation/controller.ts";

const MINUTE = 60_000;

async function show(
  clock: ManualClock,
  fake: FakeServer,
  cloud: CloudProvider & { servers: Servers },
  spec: Pool["spec"],
) {
  const cluster = createFakeCluster({ clock });
  const stopping = new AbortController();
  const options = { kubernetes: cluster, servers: cloud.servers, clock };
  const running = [poolController(options), remediationController(options)].map(({ run }) =>
    run(stopping.signal),
  );

  /** Lets time pass after a change, and prints what the controllers have made of it. */
  async function step(change: string, minutes: number) {
    const eventsBefore = cluster.events.length;
    fake.requests.length = 0;
    await clock.advance(minutes * MINUTE);
    const writes = fake.requests.filter(({ method, path }) => method !== "GET" && !path.endsWith("/tokens"));
    const servers = await clock.finish(cloud.servers.list());
    const nodes = cluster
      .list(kinds.Node)
      .map(({ metadata, spec }) => metadata.name + (spec.unschedulable ? " (cordoned)" : ""));
    console.log(`  ${change}`);
    for (const { involvedObject, message } of cluster.events.slice(eventsBefore))
      console.log(`    ${involvedObject.name}: ${message}`);
    console.log(
      `    After ${minutes} min: ${servers.length} servers, Nodes [${nodes.join(", ")}], cloud writes: ${writes.length}`,
    );
    return servers;
  }

  cluster.create({ apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "web" }, spec });
  for (const server of await step("A Pool of three is created.", 2)) cluster.join(server);
  await step("The kubelets join, and an hour passes.", 60);

  cluster.setReady("default-web-0", false);
  await step("One Node stops being Ready.", 6);
  cluster.setReady("default-web-0", true);

  const labels = { app: "db" };
  cluster.create({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "db", labels },
    spec: { nodeName: "default-web-2", containers: [{ name: "db" }] },
  });
  cluster.create({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "db" },
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  });
  cluster.patch(Pools, "web", { spec: { size: 2 } });
  await step("The Pool shrinks, while a disruption budget protects a Pod.", 2);
  cluster.delete(kinds.PodDisruptionBudget, "db");
  await step("The budget is lifted.", 2);

  cluster.delete(Pools, "web");
  await step("The Pool is deleted.", 2);

  stopping.abort();
  await Promise.all(running);
  await Promise.all([cloud.close(), fake.close()]);
}

if (process.argv.length > 2) {
  console.error("This demo takes no arguments. To work on a real cluster, see examples/README.md.");
  process.exit(2);
}

const clock = createManualClock();
const shared = { clock, clusterID: "demo" };

console.log("OpenStack");
const openstack = await startFakeOpenStack({ clock });
openstack.addImage({ name: "debian-13" });
const onOpenStack = await connectOpenStack({ ...shared, env: openstack.env });
await show(clock, openstack, onOpenStack, { size: 3, type: "m1.small", image: "debian-13" });

console.log("\nHetzner, with the same controllers");
const hetzner = await startFakeHetzner({ clock });
const onHetzner = await connectHetzner({ ...shared, env: hetzner.env });
await show(clock, hetzner, onHetzner, { size: 3, type: "cx23", image: "debian-13" });

console.log("\nThe controllers are examples/node-pool/controller.ts and examples/remediation/controller.ts.");
