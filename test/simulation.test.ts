import { describe, expect, it } from "vitest";
import { describeFailure } from "./simulation/monitor.ts";
import { CLOUDS, simulate } from "./simulation/run.ts";

const SEEDS_PER_CLOUD = 100;
const SEEDS_PER_TEST = 10;

const seedsFrom = (first, length) => Array.from({ length }, (_, i) => first + i);

describe.each(Object.keys(CLOUDS))("on %s", (cloud) => {
  const firstSeeds = seedsFrom(0, SEEDS_PER_CLOUD / SEEDS_PER_TEST).map((i) => 1 + i * SEEDS_PER_TEST);

  it.each(firstSeeds)(`every rule holds for ${SEEDS_PER_TEST} seeds from %i`, async (first) => {
    for (const seed of seedsFrom(first, SEEDS_PER_TEST)) {
      const { violations } = await simulate({ cloud, seed });
      if (violations.length > 0) expect.fail(describeFailure({ cloud, seed, violations }));
    }
  });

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
});
