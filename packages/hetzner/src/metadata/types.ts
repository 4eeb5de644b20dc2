import type { Notice, ServerIdentity } from "@mooring/core";

/** What Hetzner Cloud tells a server about itself. Dedicated servers have no metadata service. */
export interface HetznerMetadata extends ServerIdentity {
  providerID: `hcloud://${number}`;
  source: "metadataService";
  /** The location, such as `fsn1`, as in a Node's region label. */
  region: string | undefined;
  /** Such as `eu-central`. The metadata service calls this the region. */
  networkZone: string | undefined;
  publicIPv4: string | undefined;
  publicKeys: string[];
  privateNetworks: HetznerPrivateNetwork[];
  /** As it was given. It often holds secrets. */
  userData: Uint8Array | undefined;
  /** Hetzner's own input to cloud-init. It may hold the root password's hash. */
  vendorData: string | undefined;
  /** The parts that are left out because they could not be read. */
  warnings: Notice[];
}

/** A private network that this server is attached to. */
export interface HetznerPrivateNetwork {
  id: number;
  name: string | undefined;
  /** The server's main address in it. */
  ip: string;
  aliasIPs: string[];
  mac: string | undefined;
  interfaceNumber: number | undefined;
  /** The whole network, as a CIDR. */
  ipRange: string | undefined;
  subnet: string | undefined;
  gateway: string | undefined;
}
