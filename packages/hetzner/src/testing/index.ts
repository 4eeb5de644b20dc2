export type { AddedRobotServer, RobotServerSpec } from "./robot/types.ts";
export { startFakeHetzner } from "./start.ts";
export type {
  AddedNetwork,
  AddedServer,
  CertificateSpec,
  FakeHetzner,
  FakeHetznerOptions,
  NetworkSpec,
  ServerChanges,
  ServerSpec,
} from "./types.ts";
