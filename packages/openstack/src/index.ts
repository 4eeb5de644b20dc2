export { loadOpenStackConfig, type OpenStackSources } from "./config/load.ts";
export type { OpenStackConfig, OpenStackConfigInput } from "./config/types.ts";
export { connectOpenStack, type OpenStackOptions, openstack } from "./connect.ts";
export type { OpenStackAnnotations } from "./load-balancer/annotations.ts";
export {
  type OpenStackID,
  type OpenStackIDCodec,
  type OpenStackProviderID,
  openstackID,
} from "./provider-id.ts";
