import type { CloudDefinition, Notice } from "@mooring/core";
import { checkService, invalidConfig, maskSecrets, readServiceIdentity } from "@mooring/core/driver";
import { loadHetznerConfig } from "./config/load.ts";
import type { HetznerConfig } from "./config/types.ts";
import { VARIABLES } from "./config/variables.ts";
import { connectHetzner, NAME } from "./connect.ts";
import { SCHEMES } from "./instances/driver.ts";
import { nodeSelectorOf, parseService } from "./load-balancer/desired/balancer.ts";
import { identifyMachine } from "./metadata/read.ts";
import { type HetznerID, hetznerID } from "./provider-id.ts";

const FILE_IS_UNREAD: Notice = {
  code: "suspect-setting",
  message: "The cloud config file is not read, because Hetzner's settings are variables.",
  hint: "Set HCLOUD_TOKEN and the others in the environment.",
};

/** Hetzner, for a registry, the doctor or the command line. */
export const hetzner: CloudDefinition<HetznerConfig, HetznerID> = {
  name: NAME,
  schemes: SCHEMES,
  providerID: hetznerID,
  validateService: (service, config) => checkService(service, (facts) => parseService(facts, config)),
  nodeSelectorOf: (service) => nodeSelectorOf(readServiceIdentity(service)),
  async loadConfig({ cloudConfig, env } = {}) {
    const { config, warnings } = await loadHetznerConfig({ env });
    return { config, warnings: cloudConfig ? [...warnings, FILE_IS_UNREAD] : warnings };
  },
  maskConfig: (config) => maskSecrets(config, VARIABLES),
  async identifyMachine({ configDrive, endpoint, timeoutMs, signal } = {}) {
    if (configDrive !== undefined)
      throw invalidConfig("Hetzner's servers have no config drive.", "Leave it out, or choose openstack.");
    const { providerID, id, name, hostname, zone, source } = await identifyMachine({
      endpoint,
      timeoutMs,
      signal,
    });
    return { providerID, id, name, hostname, zone, source };
  },
  connect: connectHetzner,
};
