import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { entryPoints } from "./tsup.config.ts";

const alias = entryPoints.map(([name, file]) => ({
  find: new RegExp(`^@?mooring/${name}$`),
  replacement: fileURLToPath(new URL(file, import.meta.url)),
}));

const RESTARTS_THE_LAB = "test/lab/paging.test.ts";

const SHARED_WORKERS = {
  // Loading the packages anew for each file would take longer than most files' tests.
  isolate: false,
  // Each further worker loads and optimises the same code again.
  maxWorkers: availableParallelism() > 2 ? 2 : 1,
  // The tests make much short-lived garbage, and a larger young generation is collected less often.
  execArgv: ["--max-semi-space-size=64", "--min-semi-space-size=64"],
};

export default defineConfig({
  resolve: { alias },
  test: {
    // With the default of one second, a poll would be a timed test on a busy machine.
    expect: { poll: { timeout: 30_000 } },
    projects: [
      {
        extends: true,
        test: {
          ...SHARED_WORKERS,
          name: "unit",
          include: ["packages/*/test/**/*.test.ts", "test/*.test.ts"],
          exclude: ["**/*.slow.test.ts"],
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          ...SHARED_WORKERS,
          name: "slow",
          include: ["packages/*/test/**/*.slow.test.ts", "test/*.slow.test.ts"],
          testTimeout: 300_000,
        },
      },
      {
        extends: true,
        test: {
          name: "lab",
          include: ["test/lab/*.test.ts", "packages/*/test/*.lab.ts"],
          exclude: [RESTARTS_THE_LAB],
          // The files mostly wait for the labs, and each has a project of its own.
          maxWorkers: 3,
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      {
        extends: true,
        test: { name: "lab-paging", include: [RESTARTS_THE_LAB], testTimeout: 300_000, hookTimeout: 300_000 },
      },
      {
        extends: true,
        test: {
          name: "packages",
          include: ["test/packages/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
