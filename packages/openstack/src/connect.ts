import {
  CloudError,
  type CloudProvider,
  type ConnectOptions,
  isCloudError,
  type Notice,
  type Servers,
} from "@mooring/core";
import {
  type CloudDriver,
  type Connection,
  connectProvider,
  listSome,
  ReloadingCredentials,
  readMetadataOptions,
  toLabelValue,
} from "@mooring/core/driver";
import { createOpenStackApi, type OpenStackApi } from "./api/cloud-api.ts";
import type { Signal } from "./api/keystone.ts";
import { PortEditor } from "./api/rewrite.ts";
import { openSession, type Session } from "./api/session.ts";
import { readTls } from "./config/check.ts";
import { loadOpenStackConfig, loadWithFiles } from "./config/load.ts";
import type { OpenStackConfig, OpenStackSources } from "./config/types.ts";
import { settingIgnoredByGo } from "./inspect/go-ignored.ts";
import { checkSettings } from "./inspect/names.ts";
import { createInstanceDriver } from "./instances/driver.ts";
import type { OpenStackServer } from "./instances/server.ts";
import { createBalancerDriver } from "./load-balancer/driver/index.ts";
import { identifyMachine, ownOptions } from "./metadata/read.ts";
import type { OpenStackMetadataOptions } from "./metadata/types.ts";
import { createRouteDriver } from "./routes/driver.ts";
import { createServerDriver } from "./servers/driver.ts";
import type { OpenStackServerSpec } from "./servers/spec.ts";

/** What `connectOpenStack` takes. */
export interface OpenStackOptions extends ConnectOptions, OpenStackSources {
  /** Where `zones.current` looks for this machine's metadata. */
  readonly metadata?: Omit<OpenStackMetadataOptions, "region" | "signal"> | undefined;
}

/** What `connectOpenStack` gives. */
export interface OpenStackProvider extends CloudProvider {
  readonly name: typeof NAME;
  readonly servers: Servers<OpenStackServerSpec>;
  /** For any call that the provider has no method for. */
  readonly api: OpenStackApi;
}

export const NAME = "openstack";

/**
 * Signs in to one OpenStack project. A service that the catalog lacks switches off only its own feature.
 *
 * @example const cloud = await connectOpenStack({ cloudConf: "/etc/kubernetes/cloud.conf", clusterID });
 */
export async function connectOpenStack(options: OpenStackOptions = {}): Promise<OpenStackProvider> {
  const { config, warnings, files, ignoredByGo } = await loadWithFiles(options);
  const metadata = readMetadataOptions(options.metadata ?? {}, ownOptions);
  const { caFile, certFile, keyFile } = config.tls;

  async function open(connection: Connection): Promise<CloudDriver<OpenStackServer, { api: OpenStackApi }>> {
    const reload = async () => (await loadOpenStackConfig(options)).config.auth;
    const logins = new ReloadingCredentials(config.auth, files, reload, connection.warn, connection.logger);
    const session = await openSession(connection, config, logins, options.signal).catch((error) => {
      throw withSuspects(error, warnings);
    });
    return {
      name: NAME,
      extend: (outdated) => ({ api: createOpenStackApi(session, outdated) }),
      instances: createInstanceDriver(session, config, connection.clock),
      servers: createServerDriver(session, config, connection),
      checkSettings: async (signal) => [
        ...(await checkSettings(session, config, signal)),
        ...ignoredByGo.map(settingIgnoredByGo),
      ],
      async currentZone(signal) {
        const { zone } = await identifyMachine({ ...metadata, signal }, config.metadata);
        return { zone, region: toLabelValue(session.region) };
      },
      ...(await openOptionalParts(session, config, connection, options.signal)),
    };
  }

  const provider = await connectProvider(options, {
    warnings,
    timeoutMs: config.requestTimeoutMs,
    tls: {
      files: [caFile, certFile, keyFile].flatMap((file) => file ?? []),
      read: () => readTls(config.tls),
    },
    open,
  });
  // Core checks a spec's further fields with the driver's own schema.
  return provider as OpenStackProvider;
}

/** A password that a `#` cut short is refused like any wrong one, and there may be no logger to say why. */
function withSuspects(error: unknown, warnings: readonly Notice[]): unknown {
  if (!isCloudError(error, "unauthorized") || warnings.length === 0) return error;
  const suspects = listSome(warnings.map(({ message, hint }) => `${message} ${hint}`));
  return new CloudError(error.message, { ...error, hint: `${error.hint} Note: ${suspects}` });
}

async function openOptionalParts(
  { neutron, octavia, barbican }: Session,
  config: OpenStackConfig,
  connection: Connection,
  signal: Signal,
) {
  const switchOff = (feature: "routes" | "loadBalancer", lacking: string, setting: string) =>
    void connection.warn({
      code: "feature-off",
      feature,
      message: `There are no ${feature === "routes" ? "routes" : "load balancers"}, because the cloud has no ${lacking}.`,
      hint: `Everything else works. To say that this is intended, ${setting}.`,
    });
  const editor = neutron && new PortEditor(neutron);

  async function openRoutes(routerID: string) {
    const extensions = await neutron?.extensions(signal);
    const atomic = extensions?.has("extraroute-atomic") === true;
    // No API names Neutron's backend to a tenant, but only the one with agents has this extension, and OVN lacks it.
    const hasAgents = extensions?.has("dvr") === true;
    if (neutron && editor && (atomic || extensions?.has("extraroute")))
      return createRouteDriver(neutron, editor, { routerID, atomic, hasAgents });
    return switchOff("routes", neutron ? "extraroute extension" : "Neutron", "remove router-id from [Route]");
  }

  async function openBalancers() {
    if (neutron && editor && octavia)
      return createBalancerDriver(
        { neutron, octavia, barbican, editor },
        config.loadBalancer,
        connection,
        signal,
      );
    return switchOff(
      "loadBalancer",
      neutron ? "Octavia" : "Neutron",
      "set enabled = false in [LoadBalancer]",
    );
  }

  const { routerID } = config.routes;
  const [routes, loadBalancer] = await Promise.all([
    routerID === undefined ? undefined : openRoutes(routerID),
    config.loadBalancer.enabled ? openBalancers() : undefined,
  ]);
  return { routes, loadBalancer };
}
