export { startFakeOpenStack } from "./start.ts";
export type {
  AddedNetwork,
  AddedServer,
  FakeOpenStack,
  FakeOpenStackOptions,
  NetworkSpec,
  PortSpec,
  ServerChanges,
  ServerSpec,
  SubnetSpec,
} from "./types.ts";
