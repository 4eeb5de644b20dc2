import { describe, expect, it } from "vitest";
import { describeFailure } from "./simulation/monitor.ts";
import { CLOUDS, simulate } from "./simulation/run.ts";
import { storiesOf } from "./simulation/stories.ts";

/** How many seeds of each story are played on each cloud. `main.ts` is for more. */
const SEEDS = {
  mishaps: 20,
  "bad-edits": 6,
  replacements: 4,
  adoption: 4,
  restore: 3,
  sharing: 3,
  "scale-down": 2,
  crowd: 1,
};

describe.each(Object.keys(CLOUDS))("on %s", { timeout: 300_000 }, (cloud) => {
  it.each(storiesOf(cloud))("every rule holds in the story %s", async (story) => {
    expect(SEEDS[story]).toBeGreaterThan(0);
    for (let seed = 1; seed <= SEEDS[story]; seed++) {
      const { violations } = await simulate({ cloud, seed, story });
      if (violations.length > 0) expect.fail(describeFailure({ cloud, seed, story, violations }));
    }
  });

  it.each(["mishaps", "replacements", "bad-edits", "restore"])(
    "every rule holds in a combination, in the story %s",
    async (story) => {
      for (let seed = 1; seed <= Math.ceil(SEEDS[story] / 4); seed++) {
        const run = { cloud, seed, story, combined: true };
        const { violations } = await simulate(run);
        if (violations.length > 0) expect.fail(describeFailure({ ...run, violations }));
      }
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
});
