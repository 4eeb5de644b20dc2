import type { Doubt, InstanceDriver } from "@mooring/core/driver";
import type { ServersApi } from "../api/servers.ts";
import type { HetznerConfig } from "../config/types.ts";
import { hetznerID } from "../provider-id.ts";
import type { RobotServers } from "./robot-servers.ts";
import { addressesOf, fromCloud, type HetznerServer, instanceIDOf, serverNamedBy } from "./server.ts";

export const SCHEMES = ["hcloud", "hrobot"];

export function createInstanceDriver(
  api: ServersApi,
  robot: RobotServers | undefined,
  config: HetznerConfig,
  networkID: number | undefined,
): InstanceDriver<HetznerServer> {
  return {
    schemes: SCHEMES,
    defaultMaxAgeMs: config.instances.cacheMode === "off" ? 0 : config.instances.cacheMaxAgeMs,
    idOf(providerID) {
      const named = hetznerID.parse(providerID);
      return named.kind === "robot" && !robot ? robotNotConfigured(providerID) : instanceIDOf(named);
    },
    apiOf: (id) => serverNamedBy(id).kind,
    async list(signal) {
      const [cloud, dedicated = []] = await Promise.all([api.list(signal), robot?.list(signal)]);
      return { servers: [...cloud.map((wire) => fromCloud(wire, config, networkID)), ...dedicated] };
    },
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
