import { describe, expect, it } from "vitest";
import { CUTS, cutEverywhere, FLOWS } from "./simulation/flows.ts";
import { describeFailure } from "./simulation/monitor.ts";
import { CLOUDS, simulate } from "./simulation/run.ts";
import { SABOTAGE } from "./simulation/sabotage.ts";

const SEEDS_PER_CLOUD = 100;
const SEEDS_PER_TEST = 20;

const seedsFrom = (first, length) => Array.from({ length }, (_, i) => first + i);

describe.each(Object.keys(CLOUDS))("on %s", (cloud) => {
  const firstSeeds = seedsFrom(0, SEEDS_PER_CLOUD / SEEDS_PER_TEST).map((i) => 1 + i * SEEDS_PER_TEST);

  it.each(firstSeeds)(`every rule holds for ${SEEDS_PER_TEST} seeds from %i`, async (first) => {
    for (const seed of seedsFrom(first, SEEDS_PER_TEST)) {
      const { violations } = await simulate({ cloud, seed });
      if (violations.length > 0) expect.fail(describeFailure({ cloud, seed, violations }));
    }
  });

  it.each(Object.keys(FLOWS))(
    "the flow “%s” survives a crash before and after each request",
    async (flow) => {
      const { runs, failures } = await cutEverywhere({ cloud, seed: 1, flow }, CUTS.slice(0, 2));
      expect(failures.map(describeFailure)).toEqual([]);
      expect(runs).toBeGreaterThan(0);
    },
  );

  it("a seed replays exactly", async () => {
    async function traceOf(seed) {
      const lines = [];
      await simulate({ cloud, seed, trace: (line) => lines.push(line.replace(/127\.0\.0\.1:\d+/g, "")) });
      return lines;
    }
    const first = await traceOf(3);
    expect(await traceOf(4)).not.toEqual(first);
    expect(await traceOf(3)).toEqual(first);
  });

  it.each(SABOTAGE)("a provider is caught that $title", async ({ sabotage, caught }) => {
    for (const seed of seedsFrom(1, 60)) {
      const { violations } = await simulate({ cloud, seed, sabotage });
      if (violations.some(({ rule, detail }) => caught.test(`${rule}: ${detail}`))) return;
    }
    expect.fail("No seed showed it.");
  });
});
