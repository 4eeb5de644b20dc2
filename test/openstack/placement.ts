import { describe, expect, it } from "vitest";
import { codesOf, nodeOf } from "../support/objects.ts";
import { INTERNAL, webService } from "./balancer-harness.ts";

/** Balancers that are made in other ways than the usual one. The lab and the fake must both pass these. */
export function describePlacement(harness) {
  describe("a new balancer", () => {
    it("is built and taken apart one call at a time, on a port that the user supplies", async () => {
      const h = harness();
      const { port } = await h.account.call("network", "POST", "/ports", {
        port: { network_id: h.account.ids.network },
      });
      const balancers = await h.connect({ serialAPICalls: true, cascadeDelete: false, createMonitor: true });
      const service = webService({ name: "serial", annotations: { "port-id": port.id, [INTERNAL]: "true" } });
      const { balancer, ports, result } = await h.converge(balancers, service);
      expect([balancer.vip_port_id, result.status.ingress[0].ip]).toEqual([
        port.id,
        port.fixed_ips[0].ip_address,
      ]);
      expect(ports[80].members.map(({ name }) => name).sort()).toEqual(
        h.servers.map(({ name, address }) => `member_${name}_${address}_30080`).sort(),
      );
      expect(ports[80].monitor.type).toBe("TCP");
      const moved = webService({
        ...service.metadata,
        annotations: { "subnet-id": "elsewhere", [INTERNAL]: "true" },
      });
      expect(codesOf((await balancers.plan(moved, h.nodes)).warnings)).toEqual(["needs-new-balancer"]);
      await balancers.delete(service);
      expect(await h.remainsOf(service)).toEqual([]);
      await h.account.call("network", "DELETE", `/ports/${port.id}`);
    });

    it("gets an address of each family, and moves its members to another subnet", async () => {
      const h = harness();
      const addSubnet = async (ip_version, cidr) =>
        (
          await h.account.call("network", "POST", "/subnets", {
            subnet: { network_id: h.account.ids.network, ip_version, cidr, enable_dhcp: false },
          })
        ).subnet;
      await addSubnet(6, "fd00:20::/64");
      const second = await addSubnet(4, "10.21.0.0/24");
      const balancers = await h.connect();
      const options = { name: "dual", spec: { ipFamilies: ["IPv4", "IPv6"], loadBalancerIP: "10.20.0.200" } };
      const service = webService({ ...options, annotations: { [INTERNAL]: "true" } });
      const { result } = await h.converge(balancers, service);
      expect([result.status.ingress.map(({ ip }) => ip), result.warnings]).toEqual([
        ["10.20.0.200", expect.stringMatching(/^fd00:20::/)],
        [],
      ]);

      const moved = webService({
        ...options,
        uid: service.metadata.uid,
        annotations: { [INTERNAL]: "true", "member-subnet-id": second.id },
      });
      const { ports } = await h.converge(balancers, moved);
      expect(ports[80].members.map(({ subnet_id }) => subnet_id)).toEqual(h.servers.map(() => second.id));
      await balancers.delete(moved);
    });

    it("is IPv6 for an IPv6 Service, with no floating IP", async () => {
      const h = harness();
      const balancers = await h.connect({ subnetID: undefined, networkID: h.account.ids.network });
      const service = webService({
        name: "six",
        spec: { ipFamilies: ["IPv6"], loadBalancerSourceRanges: ["2001:db8::/32"] },
      });
      const nodes = [nodeOf({ ...h.servers[0], address: "fd00:20::77" }), h.nodes[1]];
      const { balancer, floatingIP, ports, result } = await h.converge(balancers, service, nodes);
      expect([balancer.vip_address, floatingIP]).toEqual([expect.stringMatching(/^fd00:20::/), undefined]);
      expect([ports[80].addresses, ports[80].listener.allowed_cidrs]).toEqual([
        ["fd00:20::77"],
        ["2001:db8::/32"],
      ]);
      expect(result.skipped).toMatchObject([{ code: "backend-unreachable", node: h.servers[1].name }]);
      await balancers.delete(service);
    });
  });
}
