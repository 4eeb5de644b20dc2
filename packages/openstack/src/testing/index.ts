export type {
  AddedNetwork,
  AddedServer,
  NetworkSpec,
  PortSpec,
  ServerChanges,
  ServerSpec,
  SubnetSpec,
} from "./specs.ts";
export { startFakeOpenStack } from "./start.ts";
export type { FakeOpenStack, FakeOpenStackOptions } from "./types.ts";
