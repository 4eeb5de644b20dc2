import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { FAILURES, lastName } from "../../../../test/support/tempest/failures.ts";
import { labPasses, type Outcome, runTempest, SELECTION } from "../../../../test/support/tempest/runner.ts";
import { setUp } from "./setup.ts";

test("tempest passes 95 % of what it passes on the lab, and fails only what the docs name", {
  timeout: 900_000,
}, async ({ skip }) => {
  skip(!existsSync("/usr/lib/python3/dist-packages/tempest"), "Install Debian's tempest.");
  const { fake } = await setUp({ realTime: true });
  const [imageID] = fake.state.images.keys();
  const target = { members: [fake.env, fake.otherEnv] as const, imageID, flavorID: "1", patienceSeconds: 10 };

  const outcomes: Outcome[] = [];
  for await (const outcome of runTempest(target, SELECTION.flat(), scratchFolder())) outcomes.push(outcome);

  const failed = outcomes.filter(({ outcome }) => outcome === "failed");
  expect(failed.filter(({ name }) => !(lastName(name) in FAILURES))).toEqual([]);
  expect(new Set(failed.map(({ name }) => lastName(name)))).toEqual(new Set(Object.keys(FAILURES)));
  const onLab = labPasses();
  const onBoth = outcomes.filter(({ name, outcome }) => outcome === "passed" && onLab.includes(name));
  expect(onBoth.length / onLab.length).toBeGreaterThanOrEqual(0.95);
});
