import { systemClock } from "../../async/clock.ts";
import type { ProviderOptions } from "../../contract/provider.ts";
import { closedError, createProvider } from "../../provider/create-provider.ts";
import { createFakeClock } from "../clock.ts";
import { FaultQueue } from "../faults.ts";
import type { LoggedRequest } from "../request-log.ts";
import { Balancers } from "./balancers.ts";
import { routeDriver } from "./routes.ts";
import { serverDriver, typesOf } from "./server-driver.ts";
import { Servers } from "./servers.ts";
import type { FakeCloudState, FakeProvider, FakeProviderOptions } from "./types.ts";
import { createWire } from "./wire.ts";

/**
 * An in-memory provider for unit tests. Matching, route planning and the safety rules are the real ones.
 *
 * @example
 * const cloud = createFakeProvider();
 * const server = cloud.addServer({ name: "worker-1" });
 * await cloud.instances.lookup(buildNode(server)); // { kind: "found", … }
 */
export function createFakeProvider(options: FakeProviderOptions = {}): FakeProvider {
  const { routes = true, maxRoutes, loadBalancer = true, provisionMs = 0, cacheMs = 0, ...shared } = options;
  const clock = createFakeClock({ clock: shared.clock });
  const servers = new Servers(clock, typesOf(options), clock.earlierFakes);
  const state: FakeCloudState = {
    get servers() {
      return servers.records;
    },
    routes: [],
    routeMarks: [],
    balancers: [],
  };
  const requests: LoggedRequest[] = [];
  const faults = new FaultQueue();
  const balancers = new Balancers(state, clock, provisionMs, clock.earlierFakes);

  function connect(overrides?: ProviderOptions) {
    const closed = new AbortController();
    const send = createWire(requests, faults, closed.signal, clock.hold ? clock : systemClock);
    const driver = {
      name: "fake",
      instances: servers.driver(send, cacheMs),
      routes: routes ? routeDriver(state, servers, send, maxRoutes) : undefined,
      loadBalancer: loadBalancer ? balancers.driver(send) : undefined,
      servers: serverDriver(servers, send, options, clock),
      close: async () => closed.abort(closedError()),
    };
    const provider = createProvider(driver, { clusterID: "fake-cluster", ...shared, clock, ...overrides });
    return provider as ReturnType<FakeProvider["connect"]>;
  }

  return {
    ...connect(),
    connect,
    state,
    requests,
    clock,
    addServer: (spec) => servers.add(spec),
    setState: (id, newState) => servers.update(id, { state: newState }),
    updateServer: (id, changes) => servers.update(id, changes),
    removeServer: (id) => servers.remove(id),
    failNext: (fault = {}) => faults.add(fault),
    failNextBuild: (failure = {}) => servers.failNextBuild(failure),
    clearFaults: () => faults.clear(),
    advance: (ms) => clock.advance(ms),
  };
}
