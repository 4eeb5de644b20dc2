export type { OpenStackApi } from "./api/cloud-api.ts";
export { loadOpenStackConfig } from "./config/load.ts";
export type { OpenStackConfig, OpenStackConfigInput, OpenStackSources } from "./config/types.ts";
export { connectOpenStack, type OpenStackOptions, type OpenStackProvider } from "./connect.ts";
export { openstack } from "./definition.ts";
export type { OpenStackAnnotations } from "./load-balancer/annotations.ts";
export { readOpenStackMetadata } from "./metadata/read.ts";
export type { OpenStackMetadata, OpenStackMetadataOptions } from "./metadata/types.ts";
export { type OpenStackID, type OpenStackProviderID, openstackID } from "./provider-id.ts";
