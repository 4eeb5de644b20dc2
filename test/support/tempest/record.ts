// Runs the selection on the OpenStack lab, and writes down which tests pass there.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { labEnv, openLabAccount } from "../lab.ts";
import type { Account } from "../openstack-account.ts";
import { LAB_PASSES, runTempest, SELECTION } from "./runner.ts";

const { LAB_IMAGE_ID: imageID, LAB_FLAVOR_ID: flavorID } = labEnv("openstack");
const stranger = await openLabAccount();
const accounts: Account[] = [];
for (const _ of SELECTION) accounts.push(await openLabAccount());
const passed: string[] = [];

async function runGroup(modules: readonly string[], index: number) {
  const folder = mkdtempSync(join(tmpdir(), "tempest-"));
  console.log(`Logging to ${folder}`);
  const target = { members: [accounts[index].env, stranger.env] as const, imageID, flavorID };
  for await (const { name, outcome, detail } of runTempest(target, modules, folder)) {
    console.log(outcome, name, detail);
    if (outcome === "passed") passed.push(name);
  }
}

await Promise.all(SELECTION.map(runGroup));
writeFileSync(LAB_PASSES, `${passed.sort().join("\n")}\n`);
for (const account of [stranger, ...accounts]) await account.close();
