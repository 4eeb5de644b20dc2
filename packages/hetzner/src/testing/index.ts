export type {
  FakeAttachment,
  FakeCertificate,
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
export type { AddedRobotServer, FakeRobot, RobotServerSpec } from "./robot/types.ts";
export { startFakeHetzner } from "./start.ts";
export type {
  ActionFailure,
  AddedNetwork,
  AddedServer,
  CertificateSpec,
  FakeHetzner,
  FakeHetznerOptions,
  NetworkSpec,
  ServerChanges,
  ServerSpec,
  ServerState,
} from "./types.ts";
