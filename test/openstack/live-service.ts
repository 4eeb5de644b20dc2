import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, it } from "vitest";
import { changesOf, codesOf } from "../support/objects.ts";
import { ID, INTERNAL, PREFIX, webService } from "./balancer-harness.ts";

/** One Service through many edits, in order. The lab and the fake must both pass it. */
export function describeLiveService(harness) {
  describe("a live Service", () => {
    const uid = randomUUID();
    const web = (options = {}) => webService({ uid, ...options });
    let h;
    let balancers;
    let first;
    const edit = (options, nodes) => h.converge(balancers, web(options), nodes);
    const addresses = (servers) => servers.map(({ address }) => address).sort();

    beforeAll(async () => {
      h = harness();
      balancers = await h.connect();
    });

    it("gets TCP, UDP and SCTP listeners and a floating IP, with our marks beside Go's", async () => {
      const service = web({ ports: [80, "53/UDP", "99/SCTP"] });
      const planned = await balancers.plan(service, h.nodes);
      expect(await h.remainsOf(service)).toEqual([]);
      first = await edit({ ports: [80, "53/UDP", "99/SCTP"] });
      const { result, balancer, ports, floatingIP } = first;
      expect(changesOf(result)).toEqual(changesOf(planned));
      expect(balancer.name).toBe("kube_service_kubernetes_default_web");
      expect(balancer.tags).toEqual(
        expect.arrayContaining([balancer.name, `mooring:cluster-1:default:web:${uid}`]),
      );
      expect([80, 53, 99].map((port) => ports[port].pool.protocol)).toEqual(["TCP", "UDP", "SCTP"]);
      expect(ports[80].listener).toMatchObject({
        name: `listener_0_${balancer.name}`,
        tags: [balancer.name],
      });
      expect(ports[53].addresses).toEqual(addresses(h.servers));
      expect(ports[53].members[0]).toMatchObject({ protocol_port: 30053, subnet_id: h.account.ids.subnet });
      expect(floatingIP.description).toBe(
        `Floating IP for Kubernetes external service default/web from cluster kubernetes mooring:cluster-1:${uid}`,
      );
      expect(result.status).toEqual({ ingress: [{ ip: floatingIP.floating_ip_address, ipMode: "VIP" }] });
      expect(result.annotations).toEqual({
        [ID]: balancer.id,
        [`${PREFIX}load-balancer-address`]: floatingIP.floating_ip_address,
      });
      expect(await balancers.get(service)).toEqual(result.status);
    });

    it("loses the ports that it drops, with their pools", async () => {
      const { ports } = await edit({});
      expect(Object.keys(ports)).toEqual(["80"]);
      expect(ports[80].listener.id).toBe(first.ports[80].listener.id);
    });

    it("takes listener and pool settings in place, and drops them again", async () => {
      const annotations = {
        "lb-method": "least_connections",
        "connection-limit": "100",
        "timeout-client-data": "1000",
        "timeout-member-data": "2000",
        "timeout-member-connect": "3000",
        "timeout-tcp-inspect": "4",
      };
      const spec = {
        sessionAffinity: "ClientIP",
        loadBalancerSourceRanges: ["198.51.100.7/24", "192.0.2.0/24", "2001:db8::/32"],
      };
      const set = (await edit({ annotations, spec })).ports[80];
      expect(set.listener).toMatchObject({
        connection_limit: 100,
        timeout_client_data: 1000,
        timeout_member_data: 2000,
        timeout_member_connect: 3000,
        timeout_tcp_inspect: 4,
      });
      expect(set.listener.allowed_cidrs.sort()).toEqual(["192.0.2.0/24", "198.51.100.0/24"]);
      expect(set.pool).toMatchObject({
        id: first.ports[80].pool.id,
        lb_algorithm: "LEAST_CONNECTIONS",
        session_persistence: { type: "SOURCE_IP" },
      });

      const unset = (await edit({})).ports[80];
      expect(unset.listener).toMatchObject({
        connection_limit: -1,
        timeout_client_data: 50000,
        timeout_member_data: 50000,
        timeout_member_connect: 5000,
        timeout_tcp_inspect: 0,
        allowed_cidrs: ["0.0.0.0/0"],
      });
      expect(unset.pool).toMatchObject({ lb_algorithm: "ROUND_ROBIN", session_persistence: null });
    });

    it("gains, changes and loses a monitor", async () => {
      const on = { "enable-health-monitor": "True" };
      const added = (await edit({ annotations: on })).ports[80].monitor;
      expect(added).toMatchObject({ type: "TCP", delay: 5, timeout: 3, max_retries: 1, max_retries_down: 3 });
      const tuned = {
        ...on,
        "health-monitor-delay": "20",
        "health-monitor-timeout": "10s",
        "health-monitor-max-retries": "2",
        "health-monitor-max-retries-down": "4",
      };
      expect((await edit({ annotations: tuned })).ports[80].monitor).toMatchObject({
        id: added.id,
        delay: 20,
        timeout: 10,
        max_retries: 2,
        max_retries_down: 4,
      });
      expect((await edit({ annotations: on })).ports[80].monitor).toMatchObject({
        delay: 5,
        timeout: 3,
        max_retries: 1,
        max_retries_down: 3,
      });
      expect((await edit({})).ports[80].monitor).toBeUndefined();
    });

    it("probes kube-proxy under externalTrafficPolicy: Local, and follows its port", async () => {
      const local = (healthCheckNodePort) =>
        edit({ spec: { externalTrafficPolicy: "Local", healthCheckNodePort } });
      const monitorPorts = ({ ports }) => [
        ...new Set(ports[80].members.map(({ monitor_port }) => monitor_port)),
      ];
      const probed = await local(31999);
      expect(probed.ports[80].monitor).toMatchObject({
        type: "HTTP",
        url_path: "/healthz",
        expected_codes: "200",
      });
      expect(monitorPorts(probed)).toEqual([31999]);
      expect(monitorPorts(await local(31998))).toEqual([31998]);
      const plain = await edit({});
      expect([plain.ports[80].monitor, monitorPorts(plain)]).toEqual([undefined, [null]]);
    });

    it("speaks PROXY v1 and v2, and says so in its status", async () => {
      const v1 = await edit({ annotations: { "proxy-protocol": "true" } });
      expect([v1.ports[80].pool.protocol, v1.result.status.ingress[0].ipMode]).toEqual(["PROXY", "Proxy"]);
      const v2 = await edit({ annotations: { "proxy-protocol": "v2" } });
      expect([v2.ports[80].pool.protocol, v2.ports[80].addresses]).toEqual(["PROXYV2", addresses(h.servers)]);
    });

    it("turns X-Forwarded-For on and off, though the listener holds the port", async () => {
      const on = (await edit({ annotations: { "x-forwarded-for": "true" } })).ports[80];
      expect(on.listener).toMatchObject({ protocol: "HTTP", insert_headers: { "X-Forwarded-For": "true" } });
      expect(on.pool.protocol).toBe("HTTP");
      const off = (await edit({})).ports[80];
      expect([off.listener.protocol, off.pool.protocol, off.addresses]).toEqual([
        "TCP",
        "TCP",
        addresses(h.servers),
      ]);
    });

    it("follows its Nodes and its node selector, and is never emptied by accident", async () => {
      const [edge, ...rest] = h.nodes;
      const labelled = [{ ...edge, metadata: { ...edge.metadata, labels: { tier: "edge" } } }, ...rest];
      expect(
        (await edit({ annotations: { "node-selector": "tier=" } }, labelled)).ports[80].addresses,
      ).toEqual([h.servers[0].address]);
      const none = await edit({ annotations: { "node-selector": "tier=core" } }, labelled);
      expect([none.ports[80].addresses, codesOf(none.result.skipped)]).toEqual([
        [h.servers[0].address],
        ["backends-kept"],
      ]);
      expect(changesOf(await balancers.update(web(), h.nodes))).toEqual(["update members 80/TCP"]);
      expect((await h.inspect(first.balancer.id)).ports[80].addresses).toEqual(addresses(h.servers));
    });

    it("is repaired after edits by hand, and keeps a listener that someone added", async () => {
      const { account } = h;
      const { pool, members } = (await h.inspect(first.balancer.id)).ports[80];
      const byHand = async (...request) => {
        await account.call("load-balancer", ...request);
        await account.settled(first.balancer.id);
      };
      await byHand("DELETE", `/pools/${pool.id}/members/${members[0].id}`);
      await byHand("POST", "/listeners", {
        listener: { loadbalancer_id: first.balancer.id, protocol: "TCP", protocol_port: 22 },
      });
      await account.call("network", "PUT", `/floatingips/${first.floatingIP.id}`, {
        floatingip: { port_id: null },
      });
      const { result, ports, floatingIP } = await edit({});
      expect([ports[80].addresses, floatingIP.id]).toEqual([addresses(h.servers), first.floatingIP.id]);
      expect([Object.keys(ports), codesOf(result.warnings)]).toEqual([["22", "80"], ["foreign-part"]]);
      await byHand("DELETE", `/listeners/${ports[22].listener.id}`);
    });

    it("opens its node ports with a group of its own, and takes it off again", async () => {
      const managing = await h.connect({ manageSecurityGroups: true });
      const groupsOfPort = async ({ portID }) =>
        (await h.account.list("network", `/ports/${portID}`)).security_groups;
      const before = await groupsOfPort(h.servers[1]);
      await h.converge(managing, web());
      const [group] = await h.groupsOf(web());
      expect(group.security_group_rules).toMatchObject([
        { direction: "ingress", protocol: "tcp", port_range_min: 30080, remote_ip_prefix: "10.20.0.0/24" },
      ]);
      expect((await groupsOfPort(h.servers[1])).sort()).toEqual([...before, group.id].sort());
      await h.converge(managing, web(), h.nodes.slice(0, 1));
      expect(await groupsOfPort(h.servers[1])).toEqual(before);
      await edit({});
      expect(await h.groupsOf(web())).toEqual([]);
    });

    it("shares its balancer with a second Service, up to the limit", async () => {
      const sharer = (name, port) =>
        webService({ name, ports: [port], annotations: { "load-balancer-id": first.balancer.id } });
      await expect(balancers.ensure(sharer("clash", 80), h.nodes)).rejects.toMatchObject({
        code: "not-owned",
      });
      const api = sharer("api", 443);
      const shared = await h.converge(balancers, api);
      expect([Object.keys(shared.ports), shared.result.status, shared.balancer.name]).toEqual([
        ["80", "443"],
        first.result.status,
        first.balancer.name,
      ]);
      expect((await balancers.plan(web(), h.nodes)).changes).toEqual([]);
      await expect(balancers.ensure(sharer("third", 444), h.nodes)).rejects.toThrow(
        /already serves 2 Services/,
      );
      await balancers.delete(api);
      const left = await h.inspect(first.balancer.id);
      expect([Object.keys(left.ports), left.balancer.tags.sort()]).toEqual([
        ["80"],
        first.balancer.tags.sort(),
      ]);
    });

    it("keeps its floating IP while internal only if asked to", async () => {
      const kept = await edit({ annotations: { [INTERNAL]: "True", "keep-floatingip": "true" } });
      expect([kept.floatingIP, kept.result.status.ingress[0].ip]).toEqual([
        undefined,
        first.balancer.vip_address,
      ]);
      expect((await edit({})).floatingIP.id).toBe(first.floatingIP.id);
      await edit({ annotations: { [INTERNAL]: "true" } });
      expect(await h.remainsOf(web())).toMatchObject([{ id: first.balancer.id }]);
      const { externalNetwork, externalSubnet } = h.account.ids;
      const again = await edit({
        annotations: {
          "floating-network-id": externalNetwork,
          "floating-subnet-id": externalSubnet,
          hostname: "web.example.com",
        },
      });
      expect([again.floatingIP.floating_network_id, again.result.status]).toEqual([
        externalNetwork,
        { ingress: [{ hostname: "web.example.com" }] },
      ]);
    });

    it("moves to a reserved floating IP, which deletion detaches and does not release", async () => {
      const { account } = h;
      const { floatingip } = await account.call("network", "POST", "/floatingips", {
        floatingip: { floating_network_id: account.ids.externalNetwork },
      });
      const spec = { loadBalancerIP: floatingip.floating_ip_address };
      expect((await edit({ spec })).floatingIP.id).toBe(floatingip.id);
      const result = await balancers.delete(web({ spec }));
      expect(result.annotations).toEqual({ [ID]: null, [`${PREFIX}load-balancer-address`]: null });
      expect(await h.remainsOf(web())).toEqual([]);
      expect(await account.list("network", `/floatingips/${floatingip.id}`)).toMatchObject({ port_id: null });
      expect(await balancers.get(web())).toBeUndefined();
      expect((await balancers.delete(web())).changes).toEqual([]);
      await account.call("network", "DELETE", `/floatingips/${floatingip.id}`);
    });
  });
}
