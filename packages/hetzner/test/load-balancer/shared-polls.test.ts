import { createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, it, onTestFinished } from "vitest";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf, serviceOf } from "../../../../test/support/objects.ts";

it("waits share one poll, and an action that fails concerns only its own Service", async () => {
  const clock = createManualClock();
  const fake = await startFakeHetzner({ clock, actionMs: 3_000 });
  onTestFinished(fake.close);
  const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
  const { loadBalancer } = await connectHetzner({ env, clock, dispatcher: inProcess(fake), clusterID: "c" });
  const nodes = ["a", "b"].map((name) => nodeOf(fake.addServer({ name })));
  const services = Array.from({ length: 5 }, (_, i) => serviceOf({ name: `s${i}` }));
  const ensureAll = (backends) =>
    clock.finish(Promise.all(services.map((service) => loadBalancer.ensure(service, backends))));
  await ensureAll(nodes.slice(0, 1));

  fake.requests.length = 0;
  fake.failNextAction({ command: "add_target" });
  const results = await ensureAll(nodes);
  expect(results.map(({ changes, skipped }) => [changes.length, skipped.length]).sort()).toEqual([
    [0, 1],
    ...Array(4).fill([1, 0]),
  ]);
  const polls = fake.requests.filter(({ method, path }) => method === "GET" && path.includes("/actions"));
  expect(new Set(polls.map(({ path }) => path))).toEqual(new Set(["/v1/load_balancers/actions"]));
  expect(polls.length).toBeLessThan(services.length);
});
