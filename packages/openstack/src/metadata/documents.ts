import type { Notice, ServerIdentity } from "@mooring/core";
import {
  checkDocument,
  decodeText,
  type MetadataFiles,
  optionalPart,
  toLabelValue,
} from "@mooring/core/driver";
import { z } from "zod";
import { openstackID } from "../provider-id.ts";
import { detailsSchema, dynamicVendorDataSchema, identitySchema, networkDataSchema } from "./schemas.ts";
import type { OpenStackMetadata } from "./types.ts";

/** Nova's own files nest 5 deep. */
const MAX_JSON_DEPTH = 100;
/** Nova has had nine. */
const MAX_VERSIONS_TRIED = 16;

export interface Origin {
  readonly files: MetadataFiles;
  readonly source: ServerIdentity["source"];
  readonly region: string | undefined;
}

const mainPath = (version: string) => `openstack/${version}/meta_data.json`;

/** Reads `meta_data.json` alone. */
export async function readIdentity({ files, source, region }: Origin) {
  const { version, document } = await findNewest(files);
  const { uuid, name, hostname, availability_zone } = checkDocument(
    files,
    mainPath(version),
    document,
    identitySchema,
  );
  const identity = {
    providerID: openstackID.format({ id: uuid, region }),
    id: uuid,
    name: name || hostname || uuid,
    hostname: hostname || name || uuid,
    zone: toLabelValue(availability_zone),
    source,
  };
  return { identity, version, document };
}

export async function readEverything(origin: Origin): Promise<OpenStackMetadata> {
  const { files } = origin;
  const { identity, version, document } = await readIdentity(origin);
  const warnings: Notice[] = [];
  async function readPart<T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const path = `openstack/${version}/${name}`;
    const part = await readJSON(files, path);
    return part === undefined || part === null ? undefined : checkDocument(files, path, part, schema);
  }
  const readDetails = async () => checkDocument(files, mainPath(version), document, detailsSchema);
  const [details, network, userData, vendorData, dynamicVendorData] = await Promise.all([
    optionalPart(readDetails(), warnings),
    optionalPart(readPart("network_data.json", networkDataSchema), warnings),
    optionalPart(files.read(`openstack/${version}/user_data`), warnings),
    optionalPart(readPart("vendor_data.json", z.unknown()), warnings),
    optionalPart(readPart("vendor_data2.json", dynamicVendorDataSchema), warnings),
  ]);
  const devices = details?.devices ?? [];
  const disks = devices.flatMap((device) =>
    device.type === "disk" && device.serial ? [[device.serial, device]] : [],
  );
  return {
    ...identity,
    version,
    projectID: details?.project_id,
    launchIndex: details?.launch_index,
    meta: details?.meta ?? {},
    publicKeys: details?.public_keys ?? {},
    devices,
    volumes: Object.fromEntries(disks),
    network,
    userData,
    vendorData,
    dynamicVendorData,
    warnings,
  };
}

async function findNewest(files: MetadataFiles): Promise<{ version: string; document: unknown }> {
  const latest = await readJSON(files, mainPath("latest"));
  if (latest !== undefined) return { version: "latest", document: latest };
  const dated = (await files.list("openstack")).filter((name) => /^\d{4}-\d\d-\d\d$/.test(name));
  for (const version of dated.sort().reverse().slice(0, MAX_VERSIONS_TRIED)) {
    const document = await readJSON(files, mainPath(version));
    if (document !== undefined) return { version, document };
  }
  throw files.unusable(mainPath("latest"), "is not found, nor is a dated version of it");
}

async function readJSON(files: MetadataFiles, path: string): Promise<unknown> {
  const bytes = await files.read(path);
  if (!bytes) return undefined;
  let document: unknown;
  try {
    document = JSON.parse(decodeText(bytes));
  } catch {
    // The parser's own message quotes the text, which may hold a password.
    throw files.unusable(path, "is not JSON");
  }
  if (isDeeperThan(MAX_JSON_DEPTH, document))
    throw files.unusable(path, `is nested more than ${MAX_JSON_DEPTH} deep`);
  return document;
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => isDeeperThan(depth - 1, child));
}
