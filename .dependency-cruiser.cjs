// The import rules of docs/architecture.md. `npm run lint:imports` checks them.
const ENTRY_POINT = "/src/(|driver/|testing/|internal/)index\\.ts$";

/** @type {import("dependency-cruiser").IConfiguration} */
module.exports = {
  forbidden: [
    {
      name: "no-cycle",
      comment: "Move what both files need, be it only a type, into the one that is lower or into a third.",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "cloud-uses-public-core",
      comment: "Our clouds are built as anyone's. Export what is missing from core/driver or core/testing.",
      severity: "error",
      from: { path: "^packages/(openstack|hetzner)/" },
      to: { path: "^packages/core/src/internal/" },
    },
    {
      name: "only-driver-and-apply-import-planners",
      comment: "Data flows one way: parse, observe, plan, apply. Let the planner import the observer.",
      severity: "error",
      from: { path: "/src/load-balancer/(?!driver\\.ts$|driver/|apply\\.ts$|apply/|plan/)" },
      to: { path: "/load-balancer/plan(\\.ts$|/)" },
    },
    {
      name: "packages-meet-at-entry-points",
      comment: "Import another package by its name. Its tests may use only what it exports, too.",
      severity: "error",
      from: { path: "^packages/([^/]+)/" },
      to: { path: "^packages/[^/]+/src/", pathNot: ["^packages/$1/", ENTRY_POINT] },
    },
    {
      name: "shared-tests-use-entry-points",
      comment: "A test that needs a package's own files belongs in that package's test folder.",
      severity: "error",
      from: { path: "^test/" },
      to: { path: "^packages/[^/]+/src/", pathNot: ENTRY_POINT },
    },
    {
      name: "packages-depend-on-core-alone",
      comment: "Only the command line knows several packages.",
      severity: "error",
      from: { path: "^packages/(?!cli/)([^/]+)/src/" },
      to: { path: "^(packages|test|examples|bench)/", pathNot: "^packages/($1|core)/src/" },
    },
    {
      name: "resolvable",
      comment: "The other rules cannot judge an import that leads nowhere.",
      severity: "error",
      from: { path: "^packages/" },
      to: { couldNotResolve: true },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: ["^dist/", "^packages/[^/]+/dist/"] },
    tsConfig: { fileName: "tsconfig.json" },
    // Counts type-only imports.
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node"] },
    skipAnalysisNotInRules: true,
  },
};
