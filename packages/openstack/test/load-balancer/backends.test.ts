import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { edited } from "./scenarios.ts";

describe("members", () => {
  it("keep the port that their monitor probes, until ensure changes the monitor", async () => {
    const { balancers, nodes, all } = await setUp();
    const local = webService({ spec: { externalTrafficPolicy: "Local", healthCheckNodePort: 31999 } });
    await balancers.ensure(local, nodes.slice(1));
    await balancers.update(edited(local), nodes);
    expect(all("members")).toMatchObject([{ monitor_port: 31999 }, { monitor_port: 31999 }]);
  });
});

describe("a managed group", () => {
  const MANAGED = { config: { loadBalancer: { manageSecurityGroups: true, subnetID: undefined } } };
  const rangesOf = (all) =>
    all("securityGroups")
      .find(({ name }) => name.startsWith("lb-sg-"))
      .security_group_rules.map(({ remote_ip_prefix }) => remote_ip_prefix);

  function addElsewhere(fake) {
    const network = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] });
    return fake.addServer({ name: "remote", ports: [{ network: network.id }] });
  }

  it("stays open to the subnet of a Node in doubt", async () => {
    const { fake, balancers, nodes, all } = await setUp(MANAGED);
    const [service, remote] = [webService(), addElsewhere(fake)];
    fake.advance(60_000);
    await balancers.ensure(service, [...nodes, nodeOf(remote)]);
    fake.setCellDown(remote.id);
    fake.advance(60_000);
    await balancers.ensure(service, [...nodes, nodeOf(remote)]);
    expect(rangesOf(all)).toContain("192.0.2.0/24");
  });

  it("reports a Node whose subnet it cannot read yet, and opens it later", async () => {
    const { fake, balancers, nodes, all } = await setUp(MANAGED);
    const [service, cluster] = [webService(), [...nodes, nodeOf(addElsewhere(fake))]];
    expect((await balancers.ensure(service, cluster)).skipped).toMatchObject([
      { code: "backend-unreachable", node: "remote", retryable: true },
    ]);
    fake.advance(60_000);
    expect((await balancers.update(service, cluster)).skipped).toEqual([]);
    expect(rangesOf(all)).toContain("192.0.2.0/24");
  });

  it("does not hold up the removal of a Node whose server has just been deleted", async () => {
    const { fake, balancers, nodes, servers, all } = await setUp(MANAGED);
    const service = webService();
    await balancers.ensure(service, nodes);
    fake.removeServer(servers[0].id);
    await balancers.update(service, nodes.slice(1));
    expect(all("members")).toMatchObject([{ address: servers[1].address }]);
    expect((await balancers.plan(service, nodes.slice(1))).changes).toEqual([]);
  });
});
