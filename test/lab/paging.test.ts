import { connectOpenStack } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { webService } from "../openstack/balancer-harness.ts";
import { labScript, openLabAccount } from "../support/lab.ts";
import { nodeOf } from "../support/objects.ts";
import { run } from "../support/processes.ts";

// This leaves the lab with small pages, so it runs after all the others.
it("gives the same answers when Nova, Neutron and Octavia send two items a page", async () => {
  const account = await openLabAccount();
  const servers = await Promise.all(
    ["a", "b", "c", "d", "e"].map((name) => account.addServer(`paged-${name}`)),
  );
  const nodes = servers.map((server, i) =>
    nodeOf(i % 2 ? server : { name: server.name }, { podCIDR: `10.244.${i}.0/24` }),
  );
  const service = webService({ ports: [80, 81, 82] });
  const cloud = await connectOpenStack({
    config: account.config({ createMonitor: true }),
    env: {},
    clusterID: "paging",
    clusterCIDRs: ["10.244.0.0/16"],
  });
  onTestFinished(cloud.close);
  await Promise.all([cloud.routes.sync(nodes), cloud.loadBalancer.ensure(service, nodes)]);
  const observe = async () => ({
    lookups: await cloud.instances.lookupAll(nodes, { maxAgeMs: 0 }),
    routes: await cloud.routes.list(),
    changes: [
      ...(await cloud.routes.plan(nodes)).changes,
      ...(await cloud.loadBalancer.plan(service, nodes)).changes,
    ],
    status: await cloud.loadBalancer.get(service),
  });
  const before = await observe();
  expect([before.lookups.map(({ instance }) => instance.id), before.changes]).toEqual([
    servers.map(({ id }) => id),
    [],
  ]);

  expect(await run(labScript("openstack"), ["down"])).toMatchObject({ code: 0 });
  expect(
    await run(labScript("openstack"), ["up"], { env: { ...process.env, LAB_PAGE_MAX: "2" } }),
  ).toMatchObject({ code: 0 });
  for (const [type, path] of [
    ["compute", "/servers"],
    ["network", "/ports"],
    ["load-balancer", "/listeners"],
  ]) {
    expect(await account.list(type, path)).toHaveLength(2);
  }
  expect(await observe()).toEqual(before);
});
