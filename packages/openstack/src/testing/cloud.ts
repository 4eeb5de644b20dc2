import { createFakeClock, type FakeClock, type FakeRequest } from "@mooring/core/testing";
import { Identities } from "./keystone/identities.ts";
import { PortTable } from "./neutron/port-table.ts";
import type { Flavor, Server } from "./nova/records.ts";
import type { Options } from "./options.ts";
import { PendingWork } from "./pending.ts";
import type { FakeOpenStackState, QuotaResource } from "./types.ts";

/** Everything that one fake knows. */
export class Cloud {
  readonly clock: FakeClock;
  readonly options: Options;
  readonly pending: PendingWork;
  readonly identities = new Identities();
  readonly servers = new Map<string, Server>();
  readonly flavors = new Map<string, Flavor>();
  /** The project of each, by `secrets/<id>` or `containers/<id>`. */
  readonly secrets = new Map<string, string>();
  /** The keys of those that hold no certificate. */
  readonly unusableSecrets = new Set<string>();
  readonly quotas = new Map<QuotaResource, number>();
  readonly state: FakeOpenStackState & { readonly ports: PortTable } = {
    networks: new Map(),
    subnets: new Map(),
    ports: new PortTable(),
    routers: new Map(),
    floatingIPs: new Map(),
    securityGroups: new Map(),
    loadBalancers: new Map(),
    listeners: new Map(),
    pools: new Map(),
    members: new Map(),
    healthMonitors: new Map(),
  };
  balancerFailures = 0;
  /** The kinds of part whose next creation ends in `ERROR`, in order. */
  readonly partFailures: string[] = [];
  /** Known once the server listens. */
  url = "";

  constructor(options: Options) {
    this.clock = createFakeClock(options);
    this.options = options;
    this.pending = new PendingWork(this.clock, options.pendingMs);
  }

  /** To the second and without a zone, since each service has its own ending. */
  timestamp(ms = this.clock.now()): string {
    return new Date(ms).toISOString().slice(0, 19);
  }
}

/** On whose behalf something is done. An unscoped token has the project `""`. */
export interface Scope {
  readonly cloud: Cloud;
  readonly projectID: string;
}

/** A request whose `path` is relative to its service's version. */
export interface Call extends FakeRequest, Scope {
  /** The URL that was asked for, without its query. */
  readonly url: string;
}

export function store<Item extends { id: string }>(records: Map<string, Item>, item: Item): Item {
  records.set(item.id, item);
  return item;
}

export const where = <Item>(records: Map<string, Item>, test: (item: Item) => boolean) =>
  [...records.values()].filter(test);

/** Whether one more would be too many. */
export function isAtQuota(
  { cloud, projectID }: Scope,
  resource: QuotaResource,
  records: Iterable<{ project_id: string }>,
): boolean {
  const limit = cloud.quotas.get(resource) ?? -1;
  return limit >= 0 && [...records].filter((item) => item.project_id === projectID).length >= limit;
}
