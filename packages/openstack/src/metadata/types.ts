import type { MetadataOptions, Notice, ServerIdentity } from "@mooring/core";
import type { OpenStackProviderID } from "../provider-id.ts";

/** Where to look for this machine's metadata. */
export interface OpenStackMetadataOptions extends MetadataOptions {
  /**
   * The first source that answers counts. Default: the config drive, then the metadata service.
   * If only one of `configDrive` and `endpoint` is given, the default is that source alone.
   */
  readonly searchOrder?: readonly ServerIdentity["source"][] | undefined;
  /** A folder, an image file or a block device. Default: the device labelled `config-2`. */
  readonly configDrive?: string | undefined;
  /** Gives the regional form of the providerID. Nova's metadata does not name the region. */
  readonly region?: string | undefined;
}

/** What Nova tells a server about itself. A config drive shows the server as it was when the drive was made. */
export interface OpenStackMetadata extends ServerIdentity {
  providerID: OpenStackProviderID;
  /** The folder that was read: `latest`, or a date. */
  version: string;
  projectID: string | undefined;
  /** Its place among the servers that one request created. */
  launchIndex: number | undefined;
  /** The server's own key-value pairs. */
  meta: Record<string, string>;
  /** By the key pair's name. */
  publicKeys: Record<string, string>;
  /** Nova lists only devices that were attached with a tag. */
  devices: OpenStackDevice[];
  /** The disks among `devices`, by the ID of their volume. */
  volumes: Record<string, OpenStackDevice>;
  network: OpenStackNetworkData | undefined;
  /** As it was given, so it may be compressed. It often holds secrets. */
  userData: Uint8Array | undefined;
  /** The operator's static JSON, in a shape of their choosing. */
  vendorData: unknown;
  /** The answers of the operator's dynamic services, by name. */
  dynamicVendorData: Record<string, unknown> | undefined;
  /** The parts that are left out because they could not be read. */
  warnings: Notice[];
}

/** A disk or a network card, and where the guest finds it. */
interface OpenStackDevice {
  /** `disk` or `nic`. */
  type: string;
  /** Such as `pci`, `scsi` or `ide`. */
  bus?: string | undefined;
  /** On that bus. */
  address?: string | undefined;
  /** For a volume, its ID. */
  serial?: string | undefined;
  /** The name that was asked for, which the guest's kernel need not use. */
  path?: string | undefined;
  mac?: string | undefined;
  vlan?: number | undefined;
  tags: string[];
}

/** The contents of `network_data.json`. Where Nova has `null`, a field is `undefined` if it can be, and else empty. */
export interface OpenStackNetworkData {
  links: {
    id: string;
    /** Such as `ovs`, `phy`, `bond` or `vlan`. */
    type: string;
    mac: string | undefined;
    mtu: number | undefined;
    /** The ID of its Neutron port. */
    portID: string | undefined;
    vlan: { id: number; link: string | undefined } | undefined;
    bond: { mode: string | undefined; links: string[] } | undefined;
  }[];
  networks: {
    id: string;
    /** Such as `ipv4`, `ipv4_dhcp` or `ipv6_slaac`. */
    type: string;
    /** The `id` of one of `links`. */
    link: string;
    networkID: string | undefined;
    /** Not given under DHCP. */
    address: string | undefined;
    netmask: string | undefined;
    routes: { network: string; netmask: string; gateway: string }[];
  }[];
  /** Such as `{ type: "dns", address: "192.0.2.53" }`. */
  services: { type: string; address: string }[];
}
