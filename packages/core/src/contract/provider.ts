import type { Dispatcher } from "undici";
import type { Clock } from "../async/clock.ts";
import type { Instances, MatchedBy, Zones } from "./instances.ts";
import type { LoadBalancer } from "./load-balancer.ts";
import type { CallOptions, ConfigNotice } from "./plan.ts";
import type { Routes } from "./routes.ts";
import type { Servers } from "./servers.ts";

/** One project in one cloud, as Kubernetes needs it. */
export interface CloudProvider extends AsyncDisposable {
  /** The name that `--cloud-provider` takes, such as `openstack` or `hcloud`. */
  readonly name: string;
  readonly instances: Instances;
  readonly zones: Zones;
  /** Absent when the cloud, as configured, has none. */
  readonly loadBalancer?: LoadBalancer;
  /** Absent when the cloud, as configured, has none. */
  readonly routes?: Routes;
  /** Absent when the provider cannot make servers. */
  readonly servers?: Servers;
  /** Looks up each setting that names something in the cloud. Gives `name-not-found`, `suspect-setting` or `ignored-by-go`. */
  checkSettings?(options?: CallOptions): Promise<ConfigNotice[]>;
  /** Cancels the calls in flight and closes the connections. */
  close(): Promise<void>;
}

/** pino and `console` both fit. */
export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
}

/** Variables, such as `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** What every provider takes, whatever its cloud. */
export interface ProviderOptions {
  /** Part of resource names, as in the Go controllers. Default `kubernetes`. */
  readonly clusterName?: string | undefined;
  /** Marks what is this cluster's, and is needed to make a balancer or a server. Use the UID of `kube-system`. */
  readonly clusterID?: string | undefined;
  /** The cluster's pod ranges. Outside them, only our own routes are deleted, when a Node needs their range or room. */
  readonly clusterCIDRs?: readonly string[] | undefined;
  /** The evidence that may match a Node without a providerID. Default: all but `address`. */
  readonly matchBy?: readonly MatchedBy[] | undefined;
  /** Vouches that the credentials are for the Nodes' project, so that `gone` needs no witness. */
  readonly trustScope?: boolean | undefined;
  /** Services, as `namespace/name`, that may adopt a balancer that only partly matches them. */
  readonly adopt?: readonly string[] | undefined;
  /** After a restore from a backup: the earlier `clusterID`. Each object takes over its namesake's balancer or servers. */
  readonly restoredFrom?: string | undefined;
  /** Services, as `namespace/name` or `*` for all, whose balancers get the changes that a takeover held back. */
  readonly applyHeld?: readonly string[] | undefined;
  /** How long to wait for one change in the cloud to finish. Default 10 minutes. */
  readonly waitTimeoutMs?: number | undefined;
  readonly logger?: Logger | undefined;
  readonly clock?: Clock | undefined;
}

/** One attempt at a request to the cloud. */
export interface RequestReport {
  /** The API and what was asked of it, such as `Nova: list servers`. */
  readonly operation: string;
  /** Unset if there was no answer. */
  readonly status: number | undefined;
  readonly durationMs: number;
  /** The requests left in the rate budget, if the answer says so. */
  readonly remaining: number | undefined;
}

/** Limits on the requests to the cloud. */
export interface HttpOptions {
  /** The deadline of each attempt, the reply's body included. Default 30 seconds. */
  readonly timeoutMs?: number | undefined;
  /** Attempts for each request, the first included. Default 4. */
  readonly maxAttempts?: number | undefined;
  /** Requests in flight at once to each of the cloud's APIs. Default 8. */
  readonly maxConcurrency?: number | undefined;
  /** The largest reply that is read. Default 64 MiB. */
  readonly maxReplyBytes?: number | undefined;
  /** Told of each attempt, for metrics. It must not throw. */
  readonly onRequest?: ((request: RequestReport) => void) | undefined;
}

/** What every cloud's `connect` takes. */
export interface ConnectOptions extends ProviderOptions {
  /** Where variables are read from. Default `process.env`. */
  readonly env?: Environment | undefined;
  readonly http?: HttpOptions | undefined;
  /** Sends the requests, in place of the provider's own pool and TLS settings. It stays yours to close. */
  readonly dispatcher?: Dispatcher | undefined;
  /** Told of each doubtful setting and each missing feature. The logger gets them too. */
  readonly onWarning?: ((warning: ConfigNotice) => void) | undefined;
  /** Cancels connecting. Later calls take their own signal. */
  readonly signal?: AbortSignal | undefined;
}
