export { buildNode, buildService, type NodeSpec, type ServiceSpec } from "./builders.ts";
export { createFakeClock, type FakeClock } from "./clock.ts";
export { describeProvider } from "./conformance/describe-provider.ts";
export type { ProviderHarness, ProviderUnderTest, TestRunner } from "./conformance/harness.ts";
export type { Fault } from "./faults.ts";
export { createFakeProvider } from "./memory/provider.ts";
export type { AddedFakeServer, FakeProvider, FakeProviderOptions, FakeServerSpec } from "./memory/types.ts";
export { createRouter, type Endpoints, type FakeReply, type FakeRequest, Refusal } from "./router.ts";
export { type FakeBehaviour, type FakeServer, startFakeServer } from "./server.ts";
