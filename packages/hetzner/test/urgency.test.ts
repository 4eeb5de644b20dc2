import { combineProviders } from "@mooring/core";
import { createFakeProvider, createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { inProcess } from "../../../test/support/in-process.ts";
import { nodeOf, serviceOf } from "../../../test/support/objects.ts";

const URGENT = { urgent: true };
const services = Array.from({ length: 4 }, (_, i) => serviceOf({ name: `s${i}` }));

/** A project inside its reserve, where a request that is not urgent waits 80 s for those before it. */
async function openProject(wrap) {
  const clock = createManualClock();
  const fake = await startFakeHetzner({ clock });
  onTestFinished(fake.close);
  const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
  const options = {
    env,
    clock,
    dispatcher: inProcess(fake),
    clusterID: "c",
    clusterCIDRs: ["10.244.0.0/16"],
  };
  const hetzner = await connectHetzner(options);
  onTestFinished(hetzner.close);
  const nodes = ["a", "b"].map((name, i) =>
    nodeOf(fake.addServer({ name }), { podCIDR: `10.244.${i}.0/24` }),
  );
  await clock.finish(
    Promise.all(services.map((each) => hetzner.loadBalancer.ensure(each, nodes.slice(0, 1)))),
  );
  await clock.advance(600_000);
  fake.spendBudget(3_000);
  const routine = () => hetzner.api.request({ path: "/locations" });
  await routine();
  void Promise.allSettled(Array.from({ length: 40 }, routine));
  return { clock, nodes, cloud: wrap(hetzner, clock) };
}

/** Work that queues a read for all to share, and an urgent call that needs the same read. */
const CALLS = {
  "a lookup": [
    ({ instances }, nodes) => [instances.lookupAll(nodes)],
    ({ instances }, nodes) => instances.lookupAll(nodes, URGENT),
  ],
  "a sync of routes": [
    ({ instances }, nodes) => [instances.lookupAll(nodes)],
    ({ routes }, nodes) => routes.sync(nodes, URGENT),
  ],
  "a second sync of routes": [
    ({ routes }, nodes) => [routes.sync(nodes)],
    ({ routes }, nodes) => routes.sync(nodes, URGENT),
  ],
  "a second call for one Service": [
    ({ loadBalancer }, nodes) => [loadBalancer.ensure(services[0], nodes.slice(0, 1))],
    ({ loadBalancer }, nodes) => loadBalancer.update(services[0], nodes, URGENT),
  ],
  "a change of backends": [
    ({ loadBalancer }, nodes) =>
      services.slice(1).map((each) => loadBalancer.update(each, nodes, { maxAgeMs: 30_000 })),
    ({ loadBalancer }, nodes) => loadBalancer.update(services[0], nodes, { ...URGENT, maxAgeMs: 30_000 }),
  ],
};

/** After 30 s, a combination takes the member for one that hangs. */
const CASES = Object.keys(CALLS).flatMap((name) => [100, 35_000].map((queuedMs) => [name, queuedMs]));

describe.each([
  ["alone", (hetzner) => hetzner],
  [
    "combined",
    (hetzner, clock) => combineProviders({ hetzner, other: createFakeProvider({ clock }) }, { clock }),
  ],
])("inside the reserve of a provider that is %s", (_, wrap) => {
  it.each(CASES)("%s that is urgent waits for no read that was queued %i ms ago", async (name, queuedMs) => {
    const [routine, urgent] = CALLS[name];
    const { clock, nodes, cloud } = await openProject(wrap);
    void Promise.allSettled(routine(cloud, nodes));
    await clock.advance(queuedMs);
    const startedAt = clock.now();
    expect(JSON.stringify(await clock.finish(urgent(cloud, nodes)))).not.toContain("provider-down");
    expect(clock.now() - startedAt).toBeLessThan(3_000);
  });

  it("urgency does not pass to a later call with the same signal", async () => {
    const { clock, nodes, cloud } = await openProject(wrap);
    const { signal } = new AbortController();
    await clock.finish(Promise.all([cloud.routes.sync(nodes, { signal }), cloud.routes.sync(nodes, URGENT)]));
    const startedAt = clock.now();
    await clock.finish(cloud.instances.list({ signal, maxAgeMs: 0 }));
    expect(clock.now() - startedAt).toBeGreaterThan(60_000);
  });
});
