export type {
  FakeFixedIP,
  FakeFloatingIP,
  FakeNetwork,
  FakeNeutronRecord,
  FakePort,
  FakeRoute,
  FakeRouter,
  FakeSecurityGroup,
  FakeSecurityGroupRule,
  FakeSubnet,
} from "./neutron/records.ts";
export type {
  FakeHealthMonitor,
  FakeListener,
  FakeLoadBalancer,
  FakeMember,
  FakeOctaviaRecord,
  FakePool,
} from "./octavia/records.ts";
export type {
  AddedNetwork,
  AddedServer,
  NetworkSpec,
  PortSpec,
  ProjectName,
  ServerChanges,
  ServerSpec,
  ServerState,
  SubnetSpec,
} from "./specs.ts";
export { startFakeOpenStack } from "./start.ts";
export type {
  FakeOpenStack,
  FakeOpenStackEnv,
  FakeOpenStackOptions,
  FakeOpenStackState,
  FakeServiceType,
  QuotaResource,
} from "./types.ts";
