import { describe, expect, it } from "vitest";
import { inProcess } from "../../../../test/support/in-process.ts";
import { NOTHING, owner, setUpPool, specOf } from "./setup.ts";

const spec = specOf({ bootVolume: { sizeGiB: 10 }, labels: { a: "1", b: "2" } });
const ONE = { servers: 1, ports: 1, volumes: 1 };

const ensure = ({ servers }) => servers.ensure(spec);
const remove = ({ servers }) => servers.delete({ owner });

/** Each build fails until `run` has been told so. */
const failing = (failure) => ({
  arrange({ fake }) {
    for (let i = 0; i < 5; i++) fake.failNextBuild(failure);
  },
  run: (cloud) =>
    ensure(cloud).catch((error) => {
      if (!/failed to build/.test(error.message)) throw error;
    }),
  left: NOTHING,
});

const FLOWS = {
  create: { arrange() {}, run: ensure, left: ONE },
  relabel: {
    arrange: ({ servers }) => servers.ensure({ ...spec, labels: { b: "1", c: "3" } }),
    run: ensure,
    left: ONE,
  },
  delete: { arrange: ensure, run: remove, left: NOTHING },
  "delete, where Nova fails to delete the volume": {
    async arrange(world) {
      await ensure(world);
      world.all("volumes")[0].status = "error";
    },
    run: remove,
    left: NOTHING,
  },
  "a failed build": failing({}),
  "a build that abandons its volume": failing({ abandonsVolume: true }),
};

const CUTS = ["before", "after"].flatMap((when) => ["restarts", "goes on"].map((process) => [when, process]));

describe.each(Object.entries(FLOWS))("%s", (_, { arrange, run, left }) => {
  it.each(CUTS)("cut off %s each request takes effect, in a process that %s", async (when, process) => {
    let cuts = 0;
    for (let wasCut = true; wasCut; cuts++) {
      const world = await setUpPool({ fake: { listLagMs: process === "goes on" ? 20_000 : 0 } });
      const { fake, connect, counts, all } = world;
      await arrange(world);
      let untilCut = Infinity;
      wasCut = false;
      const dispatcher = inProcess(fake, (_request, answer) => {
        if (wasCut && process === "restarts") throw new Error("The process is dead");
        if (untilCut-- !== 0) return answer();
        wasCut = true;
        if (when === "after") answer();
        throw Object.assign(new Error("other side closed"), { code: "UND_ERR_SOCKET" });
      });
      const first = await connect({ dispatcher, http: { maxAttempts: 1 } });
      untilCut = cuts;
      const hasEnded = await run(first).then(
        () => true,
        () => false,
      );
      expect(hasEnded || wasCut).toBe(true);
      if (!hasEnded || process === "restarts") await run(process === "restarts" ? await connect() : first);

      fake.advance(600_000);
      expect(counts(), `request ${cuts}`).toEqual(left);
      for (const { metadata } of all("servers"))
        expect(
          Object.entries(metadata)
            .filter(([key]) => key.length === 1)
            .sort(),
        ).toEqual(Object.entries(spec.labels));
      await fake.close();
    }
    expect(cuts).toBeGreaterThan(3);
  });
});
