import type { Doubt, InstanceDriver } from "@mooring/core/driver";
import type { Signal } from "../api/client.ts";
import type { ServersApi } from "../api/servers.ts";
import type { HetznerConfig } from "../config/types.ts";
import { hetznerID } from "../provider-id.ts";
import type { RobotServers } from "./robot-servers.ts";
import { addressesOf, fromCloud, type HetznerServer, instanceIDOf, serverNamedBy } from "./server.ts";

export const SCHEMES = ["hcloud", "hrobot"];

/** The credentials in use, which can be exchanged for another project's at any time. */
type Logins = () => Promise<{ readonly token: string; readonly robotUser: string | undefined }>;

export function createInstanceDriver(
  api: ServersApi,
  robot: RobotServers | undefined,
  config: HetznerConfig,
  networkID: number | undefined,
  logins: Logins,
): InstanceDriver<HetznerServer> {
  // The API does not name the project, but a token belongs to one, and so does a network, which outlasts tokens.
  let scopes: Record<HetznerServer["kind"], string[]> = { cloud: [], robot: [] };

  async function list(signal: Signal) {
    const before = await logins();
    const [wires, dedicated = []] = await Promise.all([api.list(signal), robot?.list(signal)]);
    const cloud = wires.map((wire) => fromCloud(wire, config, networkID));
    const { token, robotUser } = await logins();
    const showsNetwork = cloud.some(({ privateIPs }) => privateIPs.length > 0);
    scopes = {
      cloud: [
        ...(showsNetwork ? [`${config.endpoint} network ${networkID}`] : []),
        ...(token === before.token ? [`${config.endpoint} token ${token}`] : []),
      ],
      robot:
        robotUser && robotUser === before.robotUser ? [`${config.robot.endpoint} user ${robotUser}`] : [],
    };
    return { servers: [...cloud, ...dedicated] };
  }

  return {
    schemes: SCHEMES,
    defaultMaxAgeMs: config.instances.cacheMode === "off" ? 0 : config.instances.cacheMaxAgeMs,
    idOf(providerID) {
      const named = hetznerID.parse(providerID);
      return named.kind === "robot" && !robot ? robotNotConfigured(providerID) : instanceIDOf(named);
    },
    apiOf: (id) => serverNamedBy(id).kind,
    scopeOf: (id) => scopes[serverNamedBy(id).kind],
    list,
    async get(instanceID, signal) {
      const { kind, id } = serverNamedBy(instanceID);
      if (kind === "robot") return robot ? robot.get(id, signal) : robotNotConfigured(instanceID);
      const wire = await api.get(id, signal);
      return wire && fromCloud(wire, config, networkID);
    },
    addressesFor: (server, node) => addressesOf(server, server.instance.name, config, node),
    confirmMatch: (server, signal) =>
      server.kind === "robot" ? robot?.confirmName(server, signal) : undefined,
    stateOf: (server, node, signal) =>
      server.kind === "robot" ? robot?.stateOf(server, node, signal) : undefined,
  };
}

function robotNotConfigured(providerID: string): Doubt {
  return {
    kind: "unknown",
    code: "robot-not-configured",
    message: `${providerID} is a dedicated server, and Robot is not set up.`,
    hint: "Set ROBOT_ENABLED=true, ROBOT_USER and ROBOT_PASSWORD.",
  };
}
