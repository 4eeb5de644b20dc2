import type { InstanceState } from "../../contract/instances.ts";
import type { CloudProvider, ProviderOptions } from "../../contract/provider.ts";
import type { PowerAction, Servers, ServerType } from "../../contract/servers.ts";
import type { ServicePort } from "../../kubernetes/service.ts";
import type { Mark } from "../../load-balancer/owners.ts";
import type { FakeClock } from "../clock.ts";
import type { BuildFailure, Fault } from "../faults.ts";
import type { LoggedRequest } from "../request-log.ts";

/** What every provider takes, and how the fake cloud behaves. `clusterID` defaults to `fake-cluster`. */
export interface FakeProviderOptions extends ProviderOptions {
  /** With `false`, the provider has no `routes`. */
  readonly routes?: boolean | undefined;
  /** How many routes the cloud takes. Default: any number. */
  readonly maxRoutes?: number | undefined;
  /** With `false`, the provider has no `loadBalancer`. */
  readonly loadBalancer?: boolean | undefined;
  /** How long a new balancer is pending, on the fake's clock. Default 0. */
  readonly provisionMs?: number | undefined;
  /** How long a new server takes to build, on the fake's clock. Default 0. */
  readonly buildMs?: number | undefined;
  /** The quota for `servers.ensure`. Default: any number. */
  readonly maxServers?: number | undefined;
  /** What a spec's `type` may name. Default: `small`, `medium` and `large`. */
  readonly serverTypes?: readonly ServerType[] | undefined;
  /** What a spec's `image` may name. Default: `debian-12`, `debian-13`, `ubuntu-22.04` and `ubuntu-24.04`. */
  readonly images?: readonly string[] | undefined;
  /** How long the list of servers is reused. Default 0, so that a change shows at once. Real clouds use 10,000. */
  readonly cacheMs?: number | undefined;
}

/** A server to add. */
export interface FakeServerSpec {
  readonly name: string;
  /** Default: a new number. */
  readonly id?: string;
  /** Default `"running"`. */
  readonly state?: InstanceState;
  /** Its InternalIP. Default: one from 10.0.0.0/16 that was not used before. */
  readonly address?: string;
  /** Default: none. */
  readonly externalIP?: string;
  /** Default: one that follows from the ID. */
  readonly systemUUID?: string;
  /** Default `small`. */
  readonly instanceType?: string;
  /** Default `zone-a`. */
  readonly zone?: string;
  /** Default `region-1`. */
  readonly region?: string;
  /** Further labels for its Node. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Its own labels, which are the `details.labels` of its instance. */
  readonly serverLabels?: Readonly<Record<string, string>>;
}

/** One server of the in-memory cloud. */
export interface FakeServerRecord {
  readonly id: string;
  readonly providerID: `fake://${string}`;
  readonly createdAt: string;
  name: string;
  state: InstanceState;
  address: string;
  externalIP?: string | undefined;
  systemUUID: string;
  instanceType: string;
  zone: string;
  region: string;
  /** Its own labels, with the mark. */
  labels: Record<string, string>;
  nodeLabels: Record<string, string>;
  /** These four are set on a server that `servers.ensure` made. */
  image?: string;
  userData?: string | undefined;
  sshKeys?: string[];
  networks?: string[];
  /** What `servers.power` has sent it, oldest first. */
  readonly powerActions: PowerAction[];
  /** Set until it has been built, and for good if that fails. */
  build?: { endsAt: number; failure: BuildFailure | undefined; hasFailed: boolean } | undefined;
}

/** A server as it was when added. `buildNode` takes it as it is. */
export interface AddedFakeServer {
  readonly id: string;
  readonly name: string;
  readonly providerID: `fake://${string}`;
  readonly address: string;
  readonly systemUUID: string;
}

/** One balancer of the in-memory cloud. */
export interface FakeBalancer {
  readonly id: string;
  readonly ip: string;
  /** The cluster and the Service that it was made for. */
  readonly mark: Mark;
  /** When it stops being pending, on the fake's clock. */
  readyAt: number;
  ports: ServicePort[];
  /** Empty when everyone may connect. */
  sourceRanges: string[];
  /** Server IDs. */
  backends: string[];
}

/** The live records, to assert on or to edit as someone at the console would. */
export interface FakeCloudState {
  readonly servers: FakeServerRecord[];
  routes: { destinationCIDR: string; nextHop: string }[];
  /** Which routes are whose. */
  routeMarks: string[];
  balancers: FakeBalancer[];
}

/** A provider, and the in-memory cloud behind it. */
export interface FakeProvider extends CloudProvider {
  readonly servers: Servers;
  readonly state: FakeCloudState;
  /** Every request to the cloud so far, oldest first. Empty it with `requests.length = 0`. */
  readonly requests: LoggedRequest[];
  readonly clock: FakeClock;
  addServer(server: FakeServerSpec): AddedFakeServer;
  setState(id: string, state: InstanceState): void;
  /** Renames, resizes, moves or readdresses a server. */
  updateServer(id: string, changes: Partial<Omit<FakeServerSpec, "id">>): void;
  /** Deletes a server. Routes and backends that point at it stay. */
  removeServer(id: string): void;
  /** Makes coming requests fail. With no argument, the next one gets a 500. Requests are never retried. */
  failNext(fault?: Fault): void;
  /** The next server is accepted, and its build then fails. */
  failNextBuild(failure?: BuildFailure): void;
  clearFaults(): void;
  /** Moves the fake's clock forward. */
  advance(ms: number): void;
  /** Another provider on the same cloud, as after a restart or for a second cluster. */
  connect(options?: ProviderOptions): CloudProvider & { readonly servers: Servers };
}
