packages:
  - packages/*
  - tools

# The dependencies of tools/, so that they can be run and imported from the root.
publicHoistPattern:
  - "@arethetypeswrong/cli"
  - "@biomejs/biome"
  - "@kubernetes/client-node"
  - "@microsoft/api-extractor"
  - ajv
  - cli-table3
  - dependency-cruiser
  - fast-check
  - hcloud-js
  - knip
  - openstack-client
  - publint
  - tsx
  - vitest
  - yaml

# esbuild's binary arrives as an optional dependency, so its install script has nothing to do.
ignoredBuiltDependencies:
  - esbuild
