import { CloudError, isCloudError } from "@mooring/core";
import type { ApiClient } from "@mooring/core/driver";
import { z } from "zod";
import type { Signal } from "./keystone.ts";
import { versionNumber } from "./resources.ts";

const versionsReply = z.object({ versions: z.array(z.object({ id: z.string() })).min(1) });

const NEWEST = Number.POSITIVE_INFINITY;

/** For each field that we send and an old Octavia does not know, the last version without it. */
const LAST_WITHOUT = {
  timeout_client_data: "2.0",
  tags: "2.4",
  flavor_id: "2.5",
  allowed_cidrs: "2.11",
  availability_zone: "2.13",
  additional_vips: "2.25",
};

/** A policy or a proxy keeps this from us. */
export const isHidden = (error: unknown) =>
  isCloudError(error, "unauthorized", "forbidden", "not-found", "rejected", "bad-response");

/**
 * The version of Octavia's API. Where a proxy hides the list of versions, it is taken to be the newest, until Octavia
 * refuses a field as unknown. Assuming the oldest would put our marks in another place, and refuse source ranges.
 */
export function octaviaVersion(client: ApiClient, root: ApiClient) {
  let isAssumed = false;
  let limit = NEWEST;
  return {
    async read(signal: Signal): Promise<number> {
      try {
        const request = { operation: "list versions", path: "/", schema: versionsReply, signal };
        return Math.max(...(await root.request(request)).versions.map(({ id }) => versionNumber(id)));
      } catch (error) {
        if (!isHidden(error) && !isCloudError(error, "unavailable")) throw error;
      }
      // If the API itself fails too, nothing is hidden, and the list is worth another try.
      const probe = { operation: "list loadbalancers", path: "/lbaas/loadbalancers", query: { limit: "1" } };
      await client.request({ ...probe, schema: z.unknown(), signal });
      isAssumed = true;
      return NEWEST;
    },
    /** The highest version that Octavia's refusals leave possible. */
    limit: () => limit,
    /** Whether a search by tag has failed because this Octavia has no tags. */
    learnFromTagFilter(error: unknown): boolean {
      const lacksTags =
        isAssumed && isCloudError(error, "rejected") && /filter arguments/.test(error.message);
      if (lacksTags) limit = Math.min(limit, versionNumber(LAST_WITHOUT.tags));
      return lacksTags;
    },
    /** Throws a write's error, as `busy` if it shows that the write must be planned for an older version. */
    learnFrom(error: unknown): never {
      if (!isAssumed || !isCloudError(error, "rejected")) throw error;
      const unknown = /Unknown attribute.*/.exec(error.message)?.[0] ?? "";
      const versions = Object.entries(LAST_WITHOUT).filter(([field]) => unknown.includes(field));
      const highest = Math.min(...versions.map(([, version]) => versionNumber(version)));
      if (highest === NEWEST) throw error;
      limit = Math.min(limit, highest);
      throw new CloudError(error.message, { ...error, code: "busy", retryable: true });
    },
  };
}
