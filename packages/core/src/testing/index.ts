export { createFakeClock, type FakeClock } from "./clock.ts";
export type { Fault } from "./faults.ts";
export { createRouter, type Endpoints, type FakeReply, type FakeRequest, Refusal } from "./router.ts";
export { type FakeBehaviour, type FakeServer, type LoggedRequest, startFakeServer } from "./server.ts";
