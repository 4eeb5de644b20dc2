export { startFakeHetzner } from "./start.ts";
export type {
  AddedNetwork,
  AddedRobotServer,
  AddedServer,
  CertificateSpec,
  FakeHetzner,
  FakeHetznerOptions,
  NetworkSpec,
  RobotServerSpec,
  ServerChanges,
  ServerSpec,
} from "./types.ts";
