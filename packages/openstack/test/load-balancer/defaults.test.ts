import { describe, expect, it } from "vitest";
import { INTERNAL, webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf } from "../../../../test/support/objects.ts";
import { setUp, UNUSED_ID } from "../setup.ts";
import { edited } from "./scenarios.ts";

describe("the defaults in [LoadBalancer]", () => {
  it("reach a live balancer when they are set, and leave it when they are removed", async () => {
    const { fake, connect, nodes, all } = await setUp();
    const [memberSubnetID] = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] }).subnetIDs;
    const labelled = [
      { ...nodes[0], metadata: { ...nodes[0].metadata, labels: { tier: "edge" } } },
      nodes[1],
    ];
    const service = webService();
    async function under(loadBalancer) {
      await (await connect({ config: { loadBalancer } })).loadBalancer.ensure(service, labelled);
      return structuredClone([all("pools"), all("members"), all("healthMonitors")]);
    }
    const inSubnet = { subnet_id: fake.ids.subnet };
    const plain = [[{ lb_algorithm: "ROUND_ROBIN" }], [inSubnet, inSubnet], []];
    expect(await under({})).toMatchObject(plain);
    expect(
      await under({
        method: "SOURCE_IP",
        nodeSelector: "tier=edge",
        memberSubnetID,
        createMonitor: true,
        monitorDelayMs: 20_900,
        monitorTimeoutMs: 7_000,
        monitorMaxRetries: 2,
        monitorMaxRetriesDown: 5,
      }),
    ).toMatchObject([
      [{ lb_algorithm: "SOURCE_IP" }],
      [{ subnet_id: memberSubnetID }],
      [{ delay: 20, timeout: 7, max_retries: 2, max_retries_down: 5 }],
    ]);
    expect(await under({})).toMatchObject(plain);
  });

  it("give a flavor and a zone, unless the Service cancels them", async () => {
    const loadBalancer = { flavorID: UNUSED_ID, availabilityZone: "az-a" };
    const { balancers, nodes, all } = await setUp({ config: { loadBalancer } });
    await balancers.ensure(webService(), nodes);
    const annotations = { "flavor-id": "", "availability-zone": "" };
    await balancers.ensure(webService({ name: "plain", annotations }), nodes);
    expect(all("loadBalancers")).toMatchObject([
      { flavor_id: UNUSED_ID, availability_zone: "az-a" },
      { flavor_id: null, availability_zone: null },
    ]);
  });

  it("can forbid sharing", async () => {
    const { balancers, nodes } = await setUp({ config: { loadBalancer: { maxSharedLB: 1 } } });
    const { annotations } = await balancers.ensure(webService(), nodes);
    await expect(
      balancers.ensure(webService({ name: "api", ports: [443], annotations }), nodes),
    ).rejects.toThrow(/already serves 1 Service/);
  });
});

describe("a setting that has no effect is reported", () => {
  it("for a network-id that the subnet in cloud.conf overrules", async () => {
    const { fake, balancers, nodes } = await setUp();
    const { id } = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] });
    const service = webService({ annotations: { "network-id": id, [INTERNAL]: "true" } });
    expect(codesOf((await balancers.ensure(service, nodes)).warnings)).toEqual(["ignored-setting"]);
  });

  it.each([
    [{ "floating-subnet-id": UNUSED_ID }, ["needs-new-balancer"]],
    [{ "floating-subnet": "private-*" }, ["needs-new-balancer"]],
    [{ "floating-subnet-tags": "red" }, ["needs-new-balancer"]],
    [{ "floating-subnet": "public-*", "floating-subnet-tags": "blue" }, []],
  ])("for a live floating IP and %j", async (annotations, codes) => {
    const { fake, connect, nodes } = await setUp();
    const owner = { project_id: fake.ids.project, tenant_id: fake.ids.project };
    Object.assign(fake.state.subnets.get(fake.ids.externalSubnet), {
      name: "public-1",
      tags: ["blue"],
      ...owner,
    });
    const [balancers, service] = [(await connect()).loadBalancer, webService()];
    await balancers.ensure(service, nodes);
    expect(codesOf((await balancers.ensure(edited(service, annotations), nodes)).warnings)).toEqual(codes);
  });

  it("for a loadBalancerIP of the other family, before anything is made", async () => {
    const { balancers, nodes, writes } = await setUp();
    const error = await balancers
      .ensure(webService({ spec: { loadBalancerIP: "2001:db8::1" } }), nodes)
      .catch((thrown) => thrown);
    expect([error.code, writes()]).toEqual(["invalid-service", []]);
  });
});
