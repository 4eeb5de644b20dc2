import { describe, expect, it } from "vitest";
import { codesOf } from "../support/objects.ts";
import { ID, INTERNAL, webService } from "./balancer-harness.ts";

/** Balancers that change hands. The lab and the fake must both pass it. */
export function describeTakeovers(harness) {
  const settings = { manageSecurityGroups: true };

  describe("a balancer that changes hands", () => {
    it("keeps what Go and the console gave it, until that is allowed to change", async () => {
      const h = harness();
      const service = webService({ name: "held" });
      const made = await h.converge(await h.connect(settings), service);
      const { id, name } = made.balancer;
      for (const [path, body] of [
        [`/loadbalancers/${id}`, { loadbalancer: { tags: [name] } }],
        [`/listeners/${made.ports[80].listener.id}`, { listener: { timeout_client_data: 900_000 } }],
      ]) {
        await h.account.call("load-balancer", "PUT", path, body);
        await h.account.settled(id);
      }
      const annotations = { ...made.result.annotations, [INTERNAL]: "True", "proxy-protocol": "True" };
      const ignored = webService({
        ...service.metadata,
        annotations,
        ips: [made.result.status.ingress[0].ip],
      });

      for (const _ of ["taken over", "restarted"]) {
        const { result, ports, floatingIP } = await h.converge(await h.connect(settings), ignored);
        expect([codesOf(result.warnings), result.status]).toEqual([
          Array(3).fill("change-held"),
          made.result.status,
        ]);
        expect([ports[80].pool.id, ports[80].listener.timeout_client_data, floatingIP.id]).toEqual([
          made.ports[80].pool.id,
          900_000,
          made.floatingIP.id,
        ]);
      }
      const allowed = await h.connect(settings, { applyHeld: ["default/held"] });
      const { result, ports, floatingIP } = await h.converge(allowed, ignored);
      expect([result.warnings, ports[80].pool.protocol, floatingIP]).toEqual([[], "PROXY", undefined]);
      await allowed.delete(ignored);
      expect(await h.remainsOf(ignored)).toEqual([]);
    });

    it("comes back after a restore, in place of one that was made in the meantime", async () => {
      const h = harness();
      const [earlier, restored] = [webService({ name: "back" }), webService({ name: "back" })];
      const before = await h.converge(await h.connect(settings), earlier);
      const interim = await h.converge(await h.connect(settings, { clusterID: "cluster-2" }), restored);
      expect(codesOf(interim.result.warnings)).toEqual(["namesake-balancer"]);

      const balancers = await h.connect(settings, { clusterID: "cluster-2", restoredFrom: "cluster-1" });
      const service = webService({ ...restored.metadata, annotations: interim.result.annotations });
      const { result, ports } = await h.converge(balancers, service, h.nodes.slice(1));
      expect([result.status, result.annotations[ID], ports[80].addresses]).toEqual([
        before.result.status,
        before.balancer.id,
        [h.servers[1].address],
      ]);
      expect([await h.remainsOf(earlier), (await h.remainsOf(service)).length]).toEqual([[], 3]);
      await balancers.delete(service);
      expect(await h.remainsOf(service)).toEqual([]);
    });

    it("takes no more than max-shared-lb Services, although two join at once", async () => {
      const h = harness();
      const balancers = await h.connect();
      const owner = webService({ name: "full" });
      const { annotations } = await balancers.ensure(owner, h.nodes);
      const sharers = [81, 82].map((port) => webService({ name: `s${port}`, ports: [port], annotations }));
      const outcomes = await Promise.allSettled(sharers.map((service) => balancers.ensure(service, h.nodes)));
      expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
      for (const service of [owner, ...sharers]) await balancers.delete(service);
      expect(await h.remainsOf(owner)).toEqual([]);
    });
  });
}
