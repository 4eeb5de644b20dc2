import { kinds, planControllers } from "@mooring/controllers";
import { describe, expect, it } from "vitest";
import { onHetzner, onOpenStack } from "./clouds.ts";
import { MINUTE } from "./world.ts";

const HETZNER = "load-balancer.hetzner.cloud";
const WITH_CERTIFICATE = {
  [`${HETZNER}/protocol`]: "https",
  [`${HETZNER}/certificate-type`]: "managed",
  [`${HETZNER}/http-managed-certificate-domains`]: "example.com",
};

const spell = ({ action, resource, name, summary }) => `${action} ${resource} ${name}: ${summary}`;

const resourcesWith = (wanted, changes) =>
  changes.filter(({ impact }) => impact === wanted).map(({ resource }) => resource);

/** The changes to the cloud in a dry run, and those that the controllers log when they then run. */
async function planThenRun(world) {
  const { clock, cluster, fake, logs, logger } = world;
  const cloud = await world.connect();
  const plan = () => clock.finish(planControllers({ cloud, kubernetes: cluster.connect(), clock }));
  fake.requests.length = 0;
  const plans = await plan();
  expect(fake.requests.filter(({ method, path }) => method !== "GET" && !/tokens$/.test(path))).toEqual([]);

  logs.length = 0;
  const controllers = await world.start({ logger });
  await world.pass(5 * MINUTE);
  await controllers.stop();
  expect(await plan()).toEqual([]);
  await cloud.close();
  const planned = plans.flatMap(({ changes }) => changes);
  // Each write is logged, but a plan counts a route's mark as part of the route.
  return { planned, made: logs.filter(({ action, resource }) => action && resource !== "route-marks") };
}

describe.each([
  ["OpenStack", onOpenStack, {}, ["floating-ip", "load-balancer", "security-group"]],
  ["Hetzner", onHetzner, WITH_CERTIFICATE, ["certificate", "load-balancer"]],
])("on %s, the dry run lists the changes of the real run", (_, stage, annotations, deleted) => {
  it("when Nodes come and go, and when a Service goes", async () => {
    const world = await stage();
    const [first] = world.join(2);
    world.addService({ annotations, ports: [443] });
    await planThenRun(world);

    world.join(1);
    await (await world.start({}, { controllers: ["node"] })).stop();
    world.leave(first);
    const moved = await planThenRun(world);
    expect(moved.planned.filter(({ resource }) => resource === "route")).toHaveLength(2);
    expect(moved.planned.map(spell).sort()).toEqual(moved.made.map(spell).sort());

    expect(resourcesWith("interrupts", moved.planned)).toContain("route");

    world.cluster.patch(kinds.Service, "default/web", {
      spec: { ports: [{ port: 8443, nodePort: 30443, protocol: "TCP" }] },
    });
    const edited = await planThenRun(world);
    expect(resourcesWith("interrupts", edited.planned)).toContainEqual(
      expect.stringMatching(/^(listener|service)$/),
    );
    expect(resourcesWith("releases-address", edited.planned)).toEqual([]);

    world.cluster.delete(kinds.Service, "default/web");
    const { planned, made } = await planThenRun(world);
    expect(planned.map(spell)).toEqual(made.map(spell));
    expect(resourcesWith("releases-address", planned)).toContain(
      deleted.includes("floating-ip") ? "floating-ip" : "load-balancer",
    );
    expect(planned.filter(({ action }) => action === "delete").map(({ resource }) => resource)).toEqual(
      expect.arrayContaining(deleted),
    );
  });
});
