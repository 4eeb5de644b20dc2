import type { CloudDefinition, ConfigSources } from "@mooring/core";
import { invalidConfig, maskSecrets, readService, readServiceIdentity } from "@mooring/core/driver";
import { loadCloudConfText, loadOpenStackConfig } from "./config/load.ts";
import { SETTINGS } from "./config/settings.ts";
import type { OpenStackConfig } from "./config/types.ts";
import { connectOpenStack, NAME } from "./connect.ts";
import { ignoredByGo } from "./inspect/go-ignored.ts";
import { SCHEMES } from "./instances/driver.ts";
import { validateService } from "./load-balancer/desired/balancer.ts";
import { nodeSelectorOf } from "./load-balancer/desired/service.ts";
import { identifyMachine } from "./metadata/read.ts";
import { type OpenStackID, openstackID } from "./provider-id.ts";

const loadConfig = ({ cloudConfig, env }: ConfigSources = {}) =>
  loadOpenStackConfig({ cloudConf: cloudConfig, env });

/** OpenStack, for a registry, the doctor or the command line. */
export const openstack: CloudDefinition<OpenStackConfig, OpenStackID> = {
  name: NAME,
  schemes: SCHEMES,
  providerID: openstackID,
  validateService: (service, config) => validateService(service, config?.loadBalancer),
  nodeSelectorOf: (service, config) => nodeSelectorOf(readService(service), config?.loadBalancer),
  ignoredByGo: (service) => ignoredByGo(readServiceIdentity(service)),
  readConfigText: loadCloudConfText,
  loadConfig,
  maskConfig: (config) => maskSecrets(config, SETTINGS),
  async identifyMachine({ cloudConfig, env = process.env, ...options } = {}) {
    // A machine needs no credentials to know itself, so the settings are read only where a file is named.
    const config = cloudConfig ? (await loadConfig({ cloudConfig, env })).config : undefined;
    if (env.OS_CCM_REGIONAL !== "true") return identifyMachine(options, config?.metadata);
    const region = config?.region ?? env.OS_REGION_NAME?.trim();
    if (region) return identifyMachine({ ...options, region }, config?.metadata);
    throw invalidConfig(
      "OS_CCM_REGIONAL asks for the region in the providerID, and no region is set.",
      "Set OS_REGION_NAME, or region in cloud.conf.",
    );
  },
  connect: ({ cloudConfig, ...options } = {}) => connectOpenStack({ cloudConf: cloudConfig, ...options }),
};
