export type {
  FakeAttachment,
  FakeHealthCheck,
  FakeHetznerState,
  FakeLoadBalancer,
  FakeLoadBalancerType,
  FakeLocation,
  FakeNetwork,
  FakePublicAddress,
  FakeRoute,
  FakeService,
  FakeSubnet,
  FakeTarget,
} from "./records.ts";
export { startFakeHetzner } from "./start.ts";
export type {
  ActionFailure,
  AddedNetwork,
  AddedServer,
  FakeHetzner,
  FakeHetznerOptions,
  NetworkSpec,
  ServerChanges,
  ServerSpec,
  ServerState,
} from "./types.ts";
