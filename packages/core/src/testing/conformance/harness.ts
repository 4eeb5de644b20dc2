import type { CloudProvider, ProviderOptions } from "../../contract/provider.ts";
import type { RouteEntry } from "../../routes/driver.ts";
import type { Fault } from "../faults.ts";

type Awaitable<T> = T | Promise<T>;

/** The two functions that vitest, jest, mocha and `node:test` all have. */
export interface TestRunner {
  describe(title: string, body: () => void): unknown;
  it(title: string, body: () => Promise<void>): unknown;
}

/** A server that a harness has made. */
export interface HarnessServer<ID = string | number> {
  readonly id: ID;
  readonly name: string;
  readonly providerID: string;
  /** Its address on the network that holds the routes. */
  readonly address: string | undefined;
}

/** A balancer, as the cloud has it. */
interface HarnessBalancer {
  readonly ports: readonly number[];
  /** The ID or the address of each server that it sends traffic to. */
  readonly backends: readonly (string | number)[];
  /** Absent or empty when everyone may connect. */
  readonly sourceRanges?: readonly string[];
}

/**
 * One project, with no routes and no balancers yet. It arranges and reads the cloud behind the provider's
 * back. The fakes have most of these members already.
 */
export interface ProviderHarness<ID = string | number> {
  /** A new provider for this project. The suite closes it. */
  connect(options: ProviderOptions): Awaitable<CloudProvider>;
  addServer(server: { name: string }): Awaitable<HarnessServer<ID>>;
  setState(id: ID, state: "stopped"): Awaitable<void>;
  removeServer(id: ID): Awaitable<void>;
  failNext(fault: Fault): void;
  clearFaults(): void;
  /** What the providers have sent. Any method but GET counts as a write. */
  readonly requests: readonly { readonly method: string }[];
  /** The passwords and tokens that `connect` uses. */
  readonly secrets?: readonly string[];
  /** Leave it out for a cloud without routes. */
  readonly routes?: { list(): Awaitable<readonly RouteEntry[]>; add(route: RouteEntry): Awaitable<void> };
  /** Leave it out for a cloud without balancers. */
  readonly balancers?: { list(): Awaitable<readonly HarnessBalancer[]> };
  close(): Awaitable<void>;
}

/** The provider to test. */
export interface ProviderUnderTest<ID> {
  /** The title of the suite. */
  readonly name: string;
  /** The capabilities that it does not have. Their checks are left out. */
  readonly without?: readonly ("routes" | "loadBalancer")[];
  /** What the project can make a server from. With it, the suite checks `servers` too. */
  readonly servers?: { readonly type: string; readonly image: string };
  /** Called for each check. */
  start(): Awaitable<ProviderHarness<ID>>;
}
