import { type CloudError, isCloudError, type ServerIdentity } from "@mooring/core";
import {
  type MetadataFiles,
  noSourceAnswered,
  readMetadataOptions,
  readMetadataService,
} from "@mooring/core/driver";
import { z } from "zod";
import type { OpenStackConfig } from "../config/types.ts";
import { type Origin, readEverything, readIdentity } from "./documents.ts";
import { findConfigDrive, readConfigDrive } from "./drive/open.ts";
import type { OpenStackMetadata, OpenStackMetadataOptions } from "./types.ts";

const SOURCES = ["configDrive", "metadataService"] as const;

export const ownOptions = z.strictObject({
  searchOrder: z.array(z.enum(SOURCES)).min(1).optional(),
  configDrive: z.string().min(1).optional(),
  region: z
    .string()
    .regex(/^[^/\s\p{Cc}]+$/u, "expected a name without slashes or white space")
    .optional(),
});

/**
 * Describes the machine that this runs on, from its config drive or Nova's metadata service.
 * It needs no credentials and mounts nothing. If no source answers, the error says what each one did.
 *
 * @example const { providerID, zone } = await readOpenStackMetadata({ configDrive: "/dev/sr0" });
 */
export function readOpenStackMetadata(options: OpenStackMetadataOptions = {}): Promise<OpenStackMetadata> {
  return search(options, readEverything);
}

/** Reads one file instead of five, in the order that the settings give. */
export async function identifyMachine(
  options: OpenStackMetadataOptions,
  settings?: OpenStackConfig["metadata"],
): Promise<ServerIdentity> {
  return (await search(options, readIdentity, settings?.searchOrder)).identity;
}

async function search<T>(
  given: OpenStackMetadataOptions,
  read: (origin: Origin) => Promise<T>,
  usualOrder: readonly ServerIdentity["source"][] = SOURCES,
): Promise<T> {
  const options = readMetadataOptions(given, ownOptions);
  const { configDrive, endpoint, region, signal } = options;
  // Whoever names a copy of some drive does not want this machine's service to answer in its place.
  const named = SOURCES.filter((source) => (source === "configDrive" ? configDrive : endpoint) !== undefined);
  const failures: CloudError[] = [];
  for (const source of new Set(options.searchOrder ?? (named.length === 1 ? named : usualOrder))) {
    signal?.throwIfAborted();
    const readFiles = (files: MetadataFiles) => read({ files, source, region });
    try {
      return await (source === "metadataService"
        ? readMetadataService(options, readFiles)
        : readConfigDrive(configDrive ?? (await findConfigDrive(signal)), signal, readFiles));
    } catch (error) {
      if (!isCloudError(error) || signal?.aborted) throw error;
      failures.push(error);
    }
  }
  throw noSourceAnswered(failures);
}
