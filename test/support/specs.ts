import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";

const folder = process.env.MOORING_SPECS ?? fileURLToPath(new URL("../../../shared/specs", import.meta.url));

/** The clouds' own API documents and samples are not ours to ship, so a checkout may lack them. */
export const hasSpecs = existsSync(folder);

export const specPath = (name: string) => join(folder, name);

export const readSpec = (name: string) => JSON.parse(readFileSync(specPath(name), "utf8"));

export function skipWithoutSpecs({ skip }: Pick<TestContext, "skip">): void {
  skip(!hasSpecs, "The clouds' API documents are missing. Set MOORING_SPECS to their folder.");
}
