import { randomBytes } from "node:crypto";
import type { Clock } from "@mooring/core";
import { createFakeClock, type FakeClock, type FakeReply, type FakeRequest } from "@mooring/core/testing";
import { z } from "zod";
import { PortRaces } from "./neutron/port-races.ts";
import type { FakePort } from "./neutron/records.ts";
import type { FakeFlavor, FakeNovaServer } from "./nova/records.ts";
import { Northbound } from "./octavia/ovn/northbound.ts";
import type { FakeOpenStackState, NovaBuildFailure, PartAction, QuotaResource } from "./types.ts";

const DEFAULT_EXTENSIONS = [
  "allowed-address-pairs",
  "external-net",
  "extra_dhcp_opt",
  "extraroute",
  "extraroute-atomic",
  "ip-substring-filtering",
  "net-mtu",
  "port-security",
  "revision-if-match",
  "router",
  "security-group",
  "standard-attr-revisions",
  "standard-attr-tag",
  "subnet_allocation",
  "trunk",
  "trunk-details",
];

const version = z.string().regex(/^2\.\d+$/, 'expected a version such as "2.26"');

export const optionsSchema = z.strictObject({
  realTime: z.boolean().default(true),
  clock: z.custom<Clock>((value) => typeof Object(value).now === "function", "expected a clock").optional(),
  pageMax: z.int().positive().default(1000),
  region: z.string().default("RegionOne"),
  services: z
    .array(z.enum(["compute", "network", "load-balancer", "key-manager", "image", "block-storage"]))
    .default(["compute", "network", "load-balancer", "image", "block-storage"]),
  catalogVersions: z.literal([true, false, "project"]).optional(),
  maxMicroversion: version.default("2.93"),
  neutronExtensions: z.array(z.string()).default(DEFAULT_EXTENSIONS),
  externalSubnetsVisible: z.boolean().default(true),
  maxRoutes: z.int().nonnegative().default(30),
  tokenLifetimeMs: z.number().positive().default(3_600_000),
  pendingMs: z.number().nonnegative().or(z.literal(Infinity)).default(0),
  buildMs: z.number().nonnegative().or(z.literal(Infinity)).optional(),
  listLagMs: z.number().nonnegative().default(0),
  octaviaVersion: version.default("2.30"),
  octaviaVersionList: z.boolean().default(true),
  octaviaFilters: z.boolean().default(true),
  defaultProvider: z.enum(["amphora", "ovn"]).default("amphora"),
  octaviaFlavors: z.array(z.string()).readonly().optional(),
  octaviaZones: z.array(z.string()).readonly().optional(),
  ovnMonitors: z.boolean().default(true),
});

type Options = z.output<typeof optionsSchema>;

/** Work that a real cloud does after it has answered. There are no timers: it is caught up on demand. */
class PendingWork {
  readonly #clock: FakeClock;
  readonly #durationMs: number;
  readonly #jobs: { dueAt: number; finish: () => void }[] = [];

  constructor(clock: FakeClock, durationMs: number) {
    this.#clock = clock;
    this.#durationMs = durationMs;
  }

  /** Finishes it after that many turns, each as long as `pendingMs`. */
  add(finish: () => void, turns = 1): void {
    this.after(turns && turns * this.#durationMs, finish);
  }

  after(ms: number, finish: () => void): void {
    const dueAt = this.#clock.now() + ms;
    this.#jobs.splice(this.#jobs.findLastIndex((job) => job.dueAt <= dueAt) + 1, 0, { dueAt, finish });
  }

  settle(): void {
    while (this.#jobs[0] && this.#jobs[0].dueAt <= this.#clock.now()) this.#jobs.shift()?.finish();
  }
}

/** Keystone's IDs have no dashes. */
export const hexID = () => randomBytes(16).toString("hex");

export const DOMAIN = { id: "default", name: "Default" };

interface Project {
  readonly id: string;
  readonly name: string;
}

export interface User {
  readonly id: string;
  readonly name: string;
  password: string;
  /** The only one in which the user has a role. */
  readonly project: Project;
}

export interface Token {
  readonly user: User;
  readonly project: Project | undefined;
  readonly methods: readonly string[];
  readonly issuedAt: number;
  readonly expiresAt: number;
  /** What the manner of login adds to the token's document. */
  readonly extras?: object | undefined;
}

const createUser = (name: string): User => ({
  id: hexID(),
  name,
  password: `${name}-password`,
  project: { id: hexID(), name },
});

class Identities {
  readonly demo = createUser("demo");
  readonly other = createUser("other");
  readonly users = [this.demo, this.other];
  readonly credential = { id: hexID(), name: "demo-credential", secret: hexID(), user: this.demo };
  /** Lets `other` act in the project of `demo`. */
  readonly trust = { id: hexID(), trustor: this.demo, trustee: this.other };
  readonly tokens = new Map<string, Token>();

  /** As in Keystone, this ends the user's tokens. */
  setPassword(user: User, password: string): void {
    user.password = password;
    for (const [value, token] of this.tokens) if (token.user === user) this.tokens.delete(value);
  }
}

/** A secret or a container in Barbican. */
export interface Secret {
  readonly name: string;
  readonly projectID: string;
  readonly created: string;
  /** Whether it holds a certificate. */
  readonly isUsable: boolean;
}

/** Ports by ID, which also knows who holds an address, so that allocating one scans nothing. */
class PortTable extends Map<string, FakePort> {
  readonly #holders = new Map<string, string>();
  /** For each subnet, how far into its pools addresses have been handed out. */
  readonly cursors = new Map<string, number>();

  override set(id: string, port: FakePort): this {
    for (const ip of port.fixed_ips) this.#holders.set(`${ip.subnet_id} ${ip.ip_address}`, id);
    return super.set(id, port);
  }

  isTaken(subnetID: string, address: string): boolean {
    const holder = this.get(this.#holders.get(`${subnetID} ${address}`) ?? "");
    return holder?.fixed_ips.some((ip) => ip.ip_address === address) === true;
  }
}

/** Everything that one fake knows. */
export class Cloud {
  readonly clock: FakeClock;
  readonly options: Options;
  readonly pending: PendingWork;
  readonly identities = new Identities();
  readonly servers = new Map<string, FakeNovaServer>();
  readonly flavors = new Map<string, FakeFlavor>();
  /** Two, and any other that a test has put a server into. */
  readonly zones = new Set(["az-a", "az-b"]);
  readonly buildFailures: NovaBuildFailure[] = [];
  /** By `secrets/<id>` or `containers/<id>`. */
  readonly secrets = new Map<string, Secret>();
  readonly quotas = new Map<QuotaResource, number>();
  readonly state: FakeOpenStackState & { readonly ports: PortTable } = {
    servers: this.servers,
    images: new Map(),
    keyPairs: new Map(),
    serverGroups: new Map(),
    volumes: new Map(),
    networks: new Map(),
    subnets: new Map(),
    subnetPools: new Map(),
    ports: new PortTable(),
    routers: new Map(),
    floatingIPs: new Map(),
    securityGroups: new Map(),
    trunks: new Map(),
    loadBalancers: new Map(),
    listeners: new Map(),
    pools: new Map(),
    members: new Map(),
    healthMonitors: new Map(),
  };
  balancerFailures = 0;
  /** The next writes that leave a part in `ERROR`, in order. */
  readonly partFailures: { readonly kind: string; readonly action: PartAction }[] = [];
  readonly portRaces = new PortRaces();
  readonly northbound = new Northbound();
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

/** Where one kind of Neutron's or Octavia's records is kept. */
export interface Kind<Item> {
  readonly one: QuotaResource;
  /** As error messages spell it. */
  readonly title: string;
  records(cloud: Cloud): Map<string, Item>;
  /** Whether a project sees a record that is not its own. Only Neutron shares any. */
  isShared?(scope: Scope, item: Item): boolean;
}

export function kindOf<Item>(one: QuotaResource, title: string, records: Kind<Item>["records"]): Kind<Item> {
  return { one, title, records };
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

/** One of the APIs behind Keystone. Each is served under `/<catalog type>`. */
export interface Service {
  /** Its name in the catalog. */
  readonly name: string;
  /** The path segments under which its endpoints lie. The first is the one it advertises. */
  readonly versions: readonly [string, ...string[]];
  /** Answers the paths that need no token. `path` still has its version. */
  discover(cloud: Cloud, path: string): FakeReply | undefined;
  /** What it serves below its version, by `"METHOD /path"`. */
  readonly endpoints: object;
  answer(call: Call): FakeReply;
  errorBody(status: number, message: string): unknown;
}

export const ok = (body: unknown): FakeReply => ({ status: 200, body });
export const NO_CONTENT: FakeReply = { status: 204 };

/** What the web server in front says about a path that no API claims. */
export const WRONG_PATH: FakeReply = {
  status: 404,
  headers: { "content-type": "text/html; charset=UTF-8" },
  body: "<html><head><title>404 Not Found</title></head><body>The resource could not be found.</body></html>",
};
