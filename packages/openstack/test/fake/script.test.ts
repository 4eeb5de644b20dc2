import { expect, test } from "vitest";
import { runOnFake, SECTIONS } from "../../../../test/support/parity/script.ts";

// The lab tests hold the same expectations against real OpenStack.
test.for(Object.keys(SECTIONS))("does what OpenStack was seen to do: %s", async (name) => {
  const { outcomes } = await runOnFake(SECTIONS[name]);
  expect(outcomes.actual).toEqual(outcomes.expected);
});
