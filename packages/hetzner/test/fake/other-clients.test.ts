import HetznerCloud from "hcloud-js";
import { describe, expect, it } from "vitest";
import { startCluster } from "../support/cluster.ts";

describe("hcloud-js", () => {
  async function start(options = {}) {
    const cluster = await startCluster(options);
    const { HCLOUD_TOKEN: token, HCLOUD_ENDPOINT: baseURL } = cluster.fake.env;
    return { ...cluster, client: new HetznerCloud.Client({ token, baseURL, timeout: 50_000 }) };
  }

  it("pages through servers, given the data centre that it still needs", async () => {
    const { client } = await start({ size: 30, fake: { serversHaveDatacenter: true } });
    const first = await client.servers.list();
    const second = await first.next();
    expect([first.servers.length, second.servers.length]).toEqual([25, 5]);
    expect(second.servers[4]).toMatchObject({ name: "worker-30", datacenter: { name: "fsn1-dc14" } });
    expect(client.ratelimit.limit).toBe(3600);
    await expect(client.servers.get(1)).rejects.toMatchObject({ code: "not_found" });
  });

  it("builds and deletes a balancer", async () => {
    const { client, servers, targets, ports, balancers } = await start();
    const { loadBalancers } = client;
    const algorithm = { type: "round_robin" };
    const { id } = await loadBalancers.create(
      "web",
      "lb11",
      algorithm,
      [],
      [],
      {},
      true,
      undefined,
      "eu-central",
    );
    await loadBalancers.actions.addService(id, "tcp", 80, 30_080, false);
    const action = await loadBalancers.actions.addTarget(id, "server", { id: servers[0].id }, false);
    expect((await client.actions.get(action.id)).status).toBe("success");
    expect([ports(), targets()]).toEqual([[80], [servers[0].id]]);
    expect((await loadBalancers.get(id)).targets).toHaveLength(1);
    await loadBalancers.delete(id);
    expect(balancers()).toEqual([]);
  });

  it("adds a route that the provider then lists", async () => {
    const { client, cloud, network, servers } = await start();
    await client.networks.actions.addRoute(network.id, "10.244.1.0/24", servers[0].address);
    expect((await client.networks.get(network.id)).routes).toHaveLength(1);
    expect(await cloud.routes.list()).toMatchObject([{ providerID: servers[0].providerID }]);
  });
});
