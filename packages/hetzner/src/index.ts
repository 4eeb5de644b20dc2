export type { HetznerApi } from "./api/cloud-api.ts";
export { type HetznerSources, loadHetznerConfig } from "./config/load.ts";
export type { HetznerConfig, HetznerConfigInput } from "./config/types.ts";
export { connectHetzner, type HetznerOptions, type HetznerProvider } from "./connect.ts";
export { hetzner } from "./definition.ts";
export type { HetznerAnnotations } from "./load-balancer/annotations.ts";
export { readHetznerMetadata } from "./metadata/read.ts";
export type { HetznerMetadata } from "./metadata/types.ts";
export { type HetznerID, type HetznerProviderID, hetznerID } from "./provider-id.ts";
