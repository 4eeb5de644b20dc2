import {
  type CloudDefinition,
  type CloudProvider,
  type ConfigNotice,
  type ConfigSources,
  type ConnectOptions,
  type Instance,
  isCloudError,
  type Lookup,
  type MemberOptions,
  type Notice,
  type Plan,
  type Route,
} from "@mooring/core";
import type { IPRange } from "@mooring/core/driver";
import { clusterNameIn, clusterRanges, controllerFlag, type Snapshot, SUBJECTS } from "../snapshot.ts";
import { type ObservedBalancer, observeBalancers } from "./balancers.ts";
import type { ClusterReader } from "./cluster.ts";
import {
  findOrphanedServers,
  findUnowned,
  listServices,
  type Marked,
  type MarkScope,
  type OrphanedServer,
} from "./marked.ts";
import { type CloudOfService, connectMembers } from "./members.ts";
import { Owners } from "./owners.ts";
import { findLeftovers, type Leftover } from "./unmarked.ts";

/** A cloud to sign in to. The cluster's ID, name and ranges, and what it may take over, default to what it shows. */
export type CloudAccess = Omit<ConnectOptions, "logger" | "onWarning" | "signal" | "clusterCIDRs"> &
  ConfigSources &
  (
    | { readonly definition: CloudDefinition; readonly members?: undefined }
    /** Several, as `connectProviders` takes them. */
    | { readonly definition?: undefined; readonly members: Readonly<Record<string, MemberOptions>> }
  );

/** Signs in, reads, and signs out. The provider's warnings become findings. */
export async function observeCloud(
  { definition, members, ...options }: CloudAccess,
  snapshot: Snapshot,
  run: ObserveOptions,
): Promise<{ observed?: ObservedCloud; cloudConfig?: unknown; cloudOf?: CloudOfService }> {
  const name = definition?.name ?? Object.keys(members ?? {}).join("+");
  run.onProgress(`Signing in to ${name}`);
  const ownID = controllerFlag(snapshot, "cluster-id") ?? snapshot.clusterID;
  const clusterID = options.clusterID ?? ownID;
  const restoredFrom = options.restoredFrom ?? controllerFlag(snapshot, "restored-from");
  const scope = { isOwnID: clusterID === (ownID ?? clusterID), isRestoring: restoredFrom !== undefined };
  const listedIn = (flag: string) => controllerFlag(snapshot, flag)?.split(",").filter(Boolean);
  const shared = {
    ...options,
    clusterID,
    restoredFrom,
    adopt: options.adopt ?? listedIn("adopt"),
    applyHeld: options.applyHeld ?? listedIn("apply-held"),
    clusterName: options.clusterName ?? clusterNameIn(snapshot),
    clusterCIDRs: clusterRanges(run.clusterCIDRs, snapshot).map(({ cidr }) => cidr),
    signal: run.signal,
  };
  const warn = (warning: ConfigNotice, source = options.cloudConfig ?? `Cloud/${name}`) =>
    snapshot.warnOfSetting(warning, source);
  async function connect() {
    if (!definition) {
      const onWarning = (outage: ConfigNotice) => noteCloudFailure(snapshot, name, outage);
      return connectMembers(members ?? {}, { ...shared, onWarning }, warn);
    }
    const { config } = await definition.loadConfig({ cloudConfig: options.cloudConfig, env: options.env });
    return { provider: await definition.connect({ ...shared, onWarning: warn }), cloudConfig: config };
  }
  try {
    const { provider, ...settings } = await connect();
    const observed = await readCloud(
      provider,
      snapshot,
      clusterID === undefined ? undefined : { ...scope, clusterID },
      run,
    ).finally(() => provider.close());
    return { observed, ...settings };
  } catch (error) {
    if (!isCloudError(error)) throw error;
    const { servers, balancers, routes, leaks } = SUBJECTS;
    for (const subject of [servers, balancers, routes, leaks])
      snapshot.skip(subject, "Signing in to the cloud failed.");
    noteCloudFailure(snapshot, name, error);
    return {};
  }
}

/** What a cloud says of the cluster. A part that could not be read is missing. */
export interface ObservedCloud {
  /** By Node name. */
  readonly lookups: ReadonlyMap<string, Lookup>;
  readonly hasBalancers: boolean;
  /** Every server of the project. */
  readonly servers: readonly Instance[];
  /** By the Service's `namespace/name`. */
  readonly balancers: ReadonlyMap<string, ObservedBalancer>;
  readonly leftovers: readonly Leftover[];
  readonly routes:
    | { readonly all: Route[]; readonly plan: Plan; readonly limit: number | undefined }
    | undefined;
  readonly marked: Marked | undefined;
  readonly orphanedServers: readonly OrphanedServer[];
}

interface ObserveOptions {
  readonly cluster: ClusterReader | undefined;
  readonly management: ClusterReader | undefined;
  readonly clusterCIDRs: readonly IPRange[];
  readonly signal: AbortSignal | undefined;
  readonly onProgress: (step: string) => void;
}

/** Asks the cloud, and writes nothing. One part that fails leaves the others. */
async function readCloud(
  provider: CloudProvider,
  snapshot: Snapshot,
  scope: MarkScope | undefined,
  { cluster, management, signal, onProgress }: ObserveOptions,
): Promise<ObservedCloud> {
  const { instances, loadBalancer, routes, servers } = provider;
  const nodes = [...snapshot.nodes.values()];
  const objects = nodes.map(({ object }) => object);

  async function attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    onProgress(`Asking the cloud: ${subject.toLowerCase()}`);
    try {
      return await work();
    } catch (error) {
      if (!isCloudError(error)) throw error;
      snapshot.skip(subject, error.message);
      // What the credentials may not read is not checked, and is no fault of the cluster.
      if (error.code !== "forbidden") noteCloudFailure(snapshot, provider.name, error);
      return undefined;
    }
  }

  async function readLeftovers(lookups: readonly Lookup[], servers: readonly Instance[]) {
    const unmarked = (await loadBalancer?.listUnmarked?.({ signal })) ?? [];
    const suspects = findLeftovers(unmarked, [...snapshot.services.values()], {
      lookups,
      servers,
      isCertain: false,
    });
    if (suspects.length === 0 || !cluster || !snapshot.complete.has("Service")) return suspects;
    const services = await listServices(cluster, snapshot, signal);
    return services ? findLeftovers(suspects, services, { lookups, servers, isCertain: true }) : [];
  }

  async function readRoutes(table: NonNullable<typeof routes>) {
    return {
      all: await table.list({ signal }),
      plan: await table.plan(objects, { signal, checkTraffic: true }),
      limit: table.limit,
    };
  }

  async function readMarked() {
    const skip = (reason: string) => void snapshot.skip(SUBJECTS.leaks, reason);
    if (!loadBalancer?.listMarked) return skip("The provider has no load balancers to list.");
    if (!cluster || !snapshot.complete.has("Service"))
      return skip("Only a live cluster shows for certain that a Service is gone.");
    if (!scope) return skip("The cluster's ID is not known.");
    return attempt(SUBJECTS.leaks, async () => loadBalancer.listMarked?.({ signal }));
  }

  const misnamed = await attempt("The names in the cloud's settings", async () =>
    provider.checkSettings?.({ signal }),
  );
  for (const notice of misnamed ?? []) snapshot.warnOfSetting(notice, `Cloud/${provider.name}`);
  const resources = await readMarked();
  const made =
    servers && scope && cluster && (await attempt(SUBJECTS.leaks, () => servers.listMarked({ signal })));
  const owners = new Owners(
    [cluster, management].filter((each) => each !== undefined),
    snapshot,
    signal,
  );
  const orphanedServers = made && scope ? await findOrphanedServers(made, scope, owners) : [];
  const marked =
    resources &&
    scope &&
    cluster &&
    (await findUnowned(resources, scope, { cluster, owners, snapshot, signal }));
  const lookups = await attempt(SUBJECTS.servers, () => instances.lookupAll(objects, { signal }));
  if (nodes.length === 0) snapshot.skip(SUBJECTS.servers, "There are no Nodes to compare them with.");
  if (!routes) snapshot.skip(SUBJECTS.routes, "The cloud's settings name no router or network for them.");
  const all = lookups && (await attempt(SUBJECTS.servers, () => instances.list({ signal })));
  const leftovers = lookups && all && (await attempt(SUBJECTS.leaks, () => readLeftovers(lookups, all)));
  const balancers = new Map<string, ObservedBalancer>();
  if (loadBalancer)
    await attempt(SUBJECTS.balancers, () =>
      observeBalancers(loadBalancer, snapshot, balancers, cluster, signal),
    );
  return {
    lookups: new Map(lookups?.map((lookup, i) => [nodes[i]?.name ?? "", lookup])),
    hasBalancers: loadBalancer !== undefined,
    servers: all ?? [],
    balancers,
    leftovers: leftovers ?? [],
    routes: routes && (await attempt(SUBJECTS.routes, () => readRoutes(routes))),
    marked,
    orphanedServers,
  };
}

function noteCloudFailure(snapshot: Snapshot, cloud: string, error: Notice): void {
  const { code, message, hint: fix } = error;
  const isSettings = code === "invalid-config" || code === "not-found";
  const finding = isSettings ? "cloud-config-invalid" : "cloud-unreachable";
  if (snapshot.diagnostics.some((other) => other.code === finding && other.fix === fix)) return;
  snapshot.diagnostics.push({
    code: finding,
    severity: "error",
    object: `Cloud/${cloud}`,
    message: message.replaceAll("\n-", ""),
    fix,
    variant: fix,
    causedBy: code === "not-found" ? ["misnamed-setting"] : [],
  });
}
