import type { CloudProvider, ConnectOptions, MetadataOptions, Servers } from "@mooring/core";
import {
  type Connection,
  connectProvider,
  didYouMean,
  invalidConfig,
  listSome,
  quote,
  ReloadingCredentials,
  readMetadataOptions,
  unlessNotFound,
} from "@mooring/core/driver";
import { balancersApi } from "./api/balancers.ts";
import { createCloudClients, parseID, type Signal } from "./api/client.ts";
import { createHetznerApi, type HetznerApi } from "./api/cloud-api.ts";
import { type NetworksApi, networksApi } from "./api/networks.ts";
import { robotApi } from "./api/robot.ts";
import { serversApi } from "./api/servers.ts";
import { credentialFiles, type HetznerSources, loadHetznerConfig } from "./config/load.ts";
import type { HetznerConfig } from "./config/types.ts";
import { createInstanceDriver } from "./instances/driver.ts";
import { RobotServers } from "./instances/robot-servers.ts";
import { placeOf } from "./instances/server.ts";
import { createBalancerDriver } from "./load-balancer/driver.ts";
import { checkVariables } from "./load-balancer/inspect.ts";
import { identifyMachine } from "./metadata/read.ts";
import { createRouteDriver } from "./routes/driver.ts";
import { createServerDriver } from "./servers/driver.ts";
import type { HetznerServerSpec } from "./servers/spec.ts";

/** What `connectHetzner` takes. */
export interface HetznerOptions extends ConnectOptions, HetznerSources {
  /** Where `zones.current` looks for this machine's metadata. */
  readonly metadata?: Omit<MetadataOptions, "signal"> | undefined;
}

/** What `connectHetzner` gives. */
export interface HetznerProvider extends CloudProvider {
  readonly name: typeof NAME;
  readonly servers: Servers<HetznerServerSpec>;
  /** For any call that the provider has no method for. */
  readonly api: HetznerApi;
}

export const NAME = "hcloud";

/**
 * Connects to one Hetzner Cloud project, and checks the token and the network.
 *
 * @example const cloud = await connectHetzner({ env: process.env, clusterID });
 */
export async function connectHetzner(options: HetznerOptions = {}): Promise<HetznerProvider> {
  const { config, warnings } = await loadHetznerConfig(options);
  const metadata = readMetadataOptions(options.metadata ?? {});

  function reloading<T>(pick: (from: HetznerConfig) => T, { warn, logger }: Connection) {
    const reload = async () => pick((await loadHetznerConfig(options)).config);
    return new ReloadingCredentials(
      pick(config),
      [...credentialFiles(options).values()],
      reload,
      warn,
      logger,
    );
  }

  function openRobot(connection: Connection) {
    if (!config.robot.enabled || config.robot.user === undefined) return undefined;
    const logins = reloading(({ robot: { user, password } }) => ({ user, password }), connection);
    const api = robotApi(connection, config.robot, logins);
    return { logins, api, servers: new RobotServers(api, config, connection) };
  }

  async function open(connection: Connection) {
    const { signal } = options;
    const tokens = reloading(({ token }) => ({ token }), connection);
    const { client, balancerClient } = createCloudClients(connection, config, tokens);
    const robot = openRobot(connection);
    const logins = async () => ({
      ...(await tokens.current()),
      robotUser: (await robot?.logins.current())?.user,
    });
    const networks = networksApi(client);
    const networkID =
      config.network === undefined ? undefined : await findNetwork(networks, config.network, signal);
    // Made even when switched off, because reading its catalog is also the check of the token.
    const balancers = await createBalancerDriver(
      balancersApi(balancerClient),
      { config, networkID, patience: connection },
      signal,
    );
    return {
      name: NAME,
      extend: (outdated: () => void) => ({
        api: createHetznerApi(client, robot?.api, connection, (kind) => {
          if (kind === "robot") robot?.servers.invalidate();
          outdated();
        }),
      }),
      instances: createInstanceDriver(serversApi(client), robot?.servers, config, networkID, logins),
      servers: createServerDriver(client, networkID, connection.clock),
      routes:
        config.routesEnabled && networkID !== undefined
          ? createRouteDriver(networks, networkID, connection)
          : undefined,
      loadBalancer: config.loadBalancers.enabled ? balancers : undefined,
      checkSettings: (stop: Signal) =>
        checkVariables(balancersApi(balancerClient), config.loadBalancers, networkID, stop),
      currentZone: async (stop: Signal) =>
        placeOf((await identifyMachine({ ...metadata, signal: stop })).region, config),
    };
  }

  // Its driver always has servers.
  return (await connectProvider(options, { warnings, open })) as HetznerProvider;
}

/** Digits are tried as an ID, then as a name. */
async function findNetwork(api: NetworksApi, idOrName: string, signal: Signal): Promise<number> {
  const id = parseID(idOrName);
  const byID = id === undefined ? undefined : await unlessNotFound(api.get(id, signal));
  const network = byID ?? (await api.list({ name: idOrName }, signal)).find(({ name }) => name === idOrName);
  if (network) return network.id;
  const names = (await api.list({}, signal)).map(({ name }) => name);
  throw invalidConfig(
    `The token's project has no network ${quote(idOrName)}.`,
    names.length > 0
      ? `${didYouMean(idOrName, names)}Set HCLOUD_NETWORK to the ID or name of one. The project has: ${listSome(names)}.`
      : "It has no network at all. Use a token of the Nodes' project, create the network, or unset HCLOUD_NETWORK.",
  );
}
