import { CloudError, type ProviderIDReader } from "@mooring/core";
import { createProviderIDReader, invalidProviderID } from "@mooring/core/driver";

/** A Nova server. Only the regional form of a providerID names its region. */
export interface OpenStackID {
  id: string;
  region?: string;
}

/** Either form of an OpenStack providerID. */
export type OpenStackProviderID = `openstack://${string}/${string}`;

/** The type of `openstackID`. */
export interface OpenStackIDCodec extends ProviderIDReader<OpenStackID> {
  format(id: { readonly id: string; readonly region?: undefined }): `openstack:///${string}`;
  format(id: { readonly id: string; readonly region?: string | undefined }): OpenStackProviderID;
}

const PREFIX = "openstack://";
const SEGMENT = /^[^/\s\p{Cc}]+$/u;
const FORMS = "Write openstack:///<server ID>, or openstack://<region>/<server ID>.";

function read(text: string): OpenStackID {
  if (text.includes("://") && !text.startsWith(PREFIX))
    throw invalidProviderID(text, `it does not start with ${PREFIX}`, FORMS);
  // As in the Go controller, the scheme may be left out.
  const parts = text.replace(PREFIX, "").split("/");
  const [region = "", id] = parts;
  if (id === undefined && region !== "") {
    throw invalidProviderID(
      text,
      "a slash is missing before the server's ID",
      `Write openstack:///${region}, with three slashes.`,
    );
  }
  if (!id) throw invalidProviderID(text, "it names no server", FORMS);
  if (parts.length > 2) throw invalidProviderID(text, "it has too many slashes", FORMS);
  return region ? { id, region } : { id };
}

function format(server: { readonly id: string; readonly region?: string | undefined }): OpenStackProviderID {
  const { id, region = "" } = server ?? {};
  const isSegment = (text: unknown) => typeof text === "string" && SEGMENT.test(text);
  if (isSegment(id) && (region === "" || isSegment(region))) return `openstack://${region}/${id}`;
  throw new CloudError("Cannot format this as an OpenStack providerID.", {
    code: "invalid-argument",
    hint: "Pass { id, region? }, both without slashes or white space.",
  });
}

function isSameServer(a: OpenStackID, b: OpenStackID): boolean {
  return a.id.toLowerCase() === b.id.toLowerCase() && (!a.region || !b.region || a.region === b.region);
}

/**
 * Reads and writes OpenStack providerIDs.
 *
 * @example
 * openstackID.parse("openstack://RegionOne/7b9c"); // { id: "7b9c", region: "RegionOne" }
 * openstackID.format({ id: "7b9c" }); // "openstack:///7b9c"
 */
export const openstackID: OpenStackIDCodec = {
  ...createProviderIDReader(read, isSameServer),
  format: format as OpenStackIDCodec["format"],
};
