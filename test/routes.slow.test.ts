import { describe, expect, it } from "vitest";
import { arrangeRoutes, CLOUDS, CLUSTERS, range } from "./support/routes.ts";

describe.each(Object.keys(CLOUDS))("routes on %s", (kind) => {
  const arrange = (options = {}) => arrangeRoutes(kind, options);

  describe.each(CLUSTERS)("of a cluster with %s", (_, options) => {
    it("give the room of gone Nodes to new ones, and no more than those need", async () => {
      const { join, sync, lose, limit, expectRoutes } = await arrange(options);
      const old = Array.from({ length: limit - 1 }, (_, i) => join(range(i)));
      await sync(old);
      const fresh = [200, 201, 202].map((i) => join(range(i)));
      const nodes = [...old.slice(0, 3).map(lose), ...old.slice(3)];
      await sync(nodes);
      expectRoutes(old);
      const { changes } = await sync([...nodes, ...fresh]);
      expect(changes[0]).toMatchObject({ action: "create", name: range(200) });
      expectRoutes([...old.slice(2), ...fresh]);
    });
  });

  it("are ours wherever a run is cut off", async () => {
    for (let step = 0, isCut = true; isCut; step++) {
      const { fake, join, start, sync, expectRoutes } = await arrange();
      const stays = join(range(1));
      await sync([stays, join(range(2)), join(range(3))]);
      const [nodes, routes] = [[stays, join(range(2)), join(range(4))], await start()];
      fake.requests.length = 0;
      fake.failNext({ skip: step, times: Number.POSITIVE_INFINITY, status: 401 });
      await routes.sync(nodes).catch(() => {});
      isCut = fake.requests.some(({ status }) => status === 401);
      fake.clearFaults();
      const heirs = [stays, ...[2, 3, 4].map((i) => join(range(i)))];
      await sync(heirs);
      expectRoutes(heirs);
      const pairs = [...(fake.state.ports?.values() ?? [])].flatMap((port) => port.allowed_address_pairs);
      expect(pairs).toHaveLength(kind === "OpenStack" ? heirs.length : 0);
    }
  });
});
