import { describe, expect, it } from "vitest";
import { CLOUDS, simulate } from "./simulation/run.ts";
import { SABOTAGE } from "./simulation/sabotage.ts";

describe.each(Object.keys(CLOUDS))("on %s", { timeout: 300_000 }, (cloud) => {
  it.each(SABOTAGE)("a provider is caught that $title", async ({ sabotage, caught, story = "mishaps" }) => {
    for (let seed = 1; seed <= 100; seed++) {
      const { violations } = await simulate({ cloud, seed, story, sabotage });
      if (violations.some(({ rule, detail }) => caught.test(`${rule}: ${detail}`))) return;
    }
    expect.fail("No seed showed it.");
  });
});
