import { isCloudError, type MetadataOptions, type Notice } from "@mooring/core";
import {
  checkDocument,
  decodeText,
  type MetadataFiles,
  optionalPart,
  parseYaml,
  readMetadataOptions,
  readMetadataService,
  toLabelValue,
} from "@mooring/core/driver";
import { hetznerID } from "../provider-id.ts";
import { documentSchema, privateNetworksSchema, SINGLE_KEYS } from "./schemas.ts";
import type { HetznerMetadata } from "./types.ts";

const DOCUMENT = "hetzner/v1/metadata";
const PRIVATE_NETWORKS = `${DOCUMENT}/private-networks`;
const USER_DATA = "hetzner/v1/userdata";

/**
 * Describes the Hetzner Cloud server that this runs on. It needs no token.
 *
 * @example const { providerID, region, privateNetworks } = await readHetznerMetadata();
 */
export async function readHetznerMetadata(options: MetadataOptions = {}): Promise<HetznerMetadata> {
  return readMetadataService(readMetadataOptions(options), async (files) => {
    const server = await readServer(files);
    const warnings: Notice[] = [];
    const [privateNetworks = [], userData] = await Promise.all([
      optionalPart(readPrivateNetworks(files), warnings),
      optionalPart(files.read(USER_DATA), warnings),
    ]);
    return { ...server, privateNetworks, userData: userData?.length ? userData : undefined, warnings };
  });
}

/** Leaves out the private networks and the user data, which cost a request each. */
export async function identifyMachine(options: MetadataOptions) {
  return readMetadataService(readMetadataOptions(options), readServer);
}

async function readServer(files: MetadataFiles) {
  const document = { ...Object(await readYaml(files, DOCUMENT)) };
  const lacking = SINGLE_KEYS.filter((key) => !(key in document));
  await Promise.all(
    lacking.map(async (key) => {
      document[key] = (await files.read(`${DOCUMENT}/${key}`))?.toString().trim();
    }),
  );
  if (document["instance-id"] === undefined)
    throw files.unusable(DOCUMENT, "is not found, or has no instance-id");
  const wire = checkDocument(files, DOCUMENT, document, documentSchema);
  const zone = toLabelValue(wire["availability-zone"]);
  return {
    providerID: hetznerID.format({ kind: "cloud", id: wire["instance-id"] }),
    id: String(wire["instance-id"]),
    name: wire.hostname,
    hostname: wire.hostname,
    zone,
    source: "metadataService" as const,
    region: zone?.split("-")[0],
    networkZone: wire.region,
    publicIPv4: wire["public-ipv4"],
    publicKeys: wire["public-keys"],
    vendorData: wire.vendor_data,
  };
}

async function readPrivateNetworks(files: MetadataFiles) {
  return checkDocument(
    files,
    PRIVATE_NETWORKS,
    await readYaml(files, PRIVATE_NETWORKS),
    privateNetworksSchema,
  );
}

async function readYaml(files: MetadataFiles, path: string): Promise<object | undefined> {
  const text = decodeText((await files.read(path)) ?? new Uint8Array());
  try {
    const document = parseYaml(text, path, { scalars: "text" });
    return typeof document === "object" ? (document ?? undefined) : undefined;
  } catch (error) {
    throw isCloudError(error) ? files.unusable(path, "is not YAML, or is nested too deep") : error;
  }
}
