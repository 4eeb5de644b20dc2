import { balancerFor, combineProviders } from "@mooring/core";
import { buildNode, buildService } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";

it.runIf(RUNS_SLOW_TESTS)(
  "serves two projects as one, and moves a Service past a Gateway of its name",
  { timeout: 600_000 },
  async () => {
    const accounts = await Promise.all([openLabAccount(), openLabAccount()]);
    onTestFinished(() => Promise.all(accounts.map((account) => account.close())), 300_000);
    const servers = await Promise.all(accounts.map((account) => account.addServer("twin")));
    const options = { env: {}, clusterID: "combined", clusterCIDRs: ["10.244.0.0/16"] };
    const [east, west] = await Promise.all(
      accounts.map((account) => connectOpenStack({ ...options, config: account.config() })),
    );
    const cloud = combineProviders({ east, west });
    onTestFinished(cloud.close);
    const { instances, routes, loadBalancer } = cloud;

    const nodes = servers.map((server, i) =>
      buildNode({ ...server, name: `n${i}`, podCIDRs: [`10.244.${i}.0/24`] }),
    );
    expect((await instances.lookup(buildNode({ name: "twin" }))).code).toBe("ambiguous-match");
    expect((await instances.lookupAll(nodes)).map(({ instance }) => instance.provider)).toEqual([
      "east",
      "west",
    ]);
    expect((await routes.sync(nodes)).nodes.map(({ state }) => state)).toEqual(["routed", "routed"]);
    expect(await routes.list()).toHaveLength(2);

    const owner = {
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "Gateway",
      metadata: { namespace: "default", name: "web", uid: "gateway" },
    };
    const gateway = balancerFor(owner, { ports: [{ port: 443, nodePort: 30443 }] });
    const service = buildService({ name: "web", annotations: {} });
    async function ensure() {
      const { annotations, status } = await loadBalancer.ensure(service, nodes);
      Object.assign(service.metadata.annotations, annotations);
      service.status = { loadBalancer: status };
    }
    const marked = async () =>
      (await loadBalancer.listMarked())
        .map(({ provider, owners, resource }) => `${provider} ${owners[0].kind} ${resource}`)
        .sort();
    await Promise.all([ensure(), loadBalancer.ensure(gateway, nodes)]);
    service.metadata.annotations["mooring.provider"] = "west";
    await ensure();
    await ensure();
    expect(await marked()).toEqual([
      "east Gateway floating-ip",
      "east Gateway load-balancer",
      "west Service floating-ip",
      "west Service load-balancer",
    ]);
    for (const input of [gateway, service])
      expect((await loadBalancer.plan(input, nodes)).changes).toEqual([]);

    await Promise.all([gateway, service].map((input) => loadBalancer.delete(input)));
    expect(await marked()).toEqual([]);
  },
);
