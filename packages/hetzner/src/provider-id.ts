import { CloudError, type ProviderIDReader } from "@mooring/core";
import { createProviderIDReader, invalidProviderID } from "@mooring/core/driver";

/** A Cloud server by its ID, or a dedicated (Robot) server by its number. */
export interface HetznerID {
  kind: "cloud" | "robot";
  id: number;
}

/** `hrobot://321` or `hcloud://bm-321`. */
type RobotIDFormat = "hrobot" | "hcloud-bm";

/** Any form of a Hetzner providerID. */
export type HetznerProviderID = `hcloud://${number}` | `hrobot://${number}` | `hcloud://bm-${number}`;

/** The type of `hetznerID`. */
export interface HetznerIDCodec extends ProviderIDReader<HetznerID> {
  format(id: { readonly kind: "cloud"; readonly id: number }): `hcloud://${number}`;
  format(id: { readonly kind: "robot"; readonly id: number }, robotFormat?: "hrobot"): `hrobot://${number}`;
  format(
    id: { readonly kind: "robot"; readonly id: number },
    robotFormat: "hcloud-bm",
  ): `hcloud://bm-${number}`;
  format(id: Readonly<HetznerID>, robotFormat?: RobotIDFormat): HetznerProviderID;
}

/** The longest first, since `hcloud://` begins `hcloud://bm-`. */
const KIND_BY_PREFIX = [
  ["hcloud://bm-", "robot"],
  ["hcloud://", "cloud"],
  ["hrobot://", "robot"],
] as const;

const FORMS =
  "Write hcloud://<server ID> for a Cloud server, or hrobot://<server number> for a dedicated one.";

const isServerID = (id: number) => Number.isSafeInteger(id) && id > 0;

function read(text: string): HetznerID {
  const [prefix, kind] = KIND_BY_PREFIX.find(([start]) => text.startsWith(start)) ?? [];
  if (!prefix || !kind) {
    if (!/^\d+$/.test(text))
      throw invalidProviderID(text, "it starts with neither hcloud:// nor hrobot://", FORMS);
    throw invalidProviderID(
      text,
      "it is a bare number",
      `Write hcloud://${text}, or hrobot://${text} for a dedicated server.`,
    );
  }
  const digits = text.slice(prefix.length);
  if (digits === "") throw invalidProviderID(text, `nothing follows ${prefix}`, FORMS);
  if (/^\d+$/.test(digits) && isServerID(Number(digits))) return { kind, id: Number(digits) };
  const meant = /^\/+([1-9]\d*)$/.exec(digits)?.[1];
  throw invalidProviderID(
    text,
    `what follows ${prefix} is not a server's number`,
    meant ? `Write ${prefix}${meant}.` : FORMS,
  );
}

function format(server: Readonly<HetznerID>, robotFormat: RobotIDFormat = "hrobot"): HetznerProviderID {
  const { kind, id } = server ?? {};
  if (kind === "cloud" && isServerID(id)) return `hcloud://${id}`;
  if (kind === "robot" && isServerID(id))
    return robotFormat === "hcloud-bm" ? `hcloud://bm-${id}` : `hrobot://${id}`;
  throw new CloudError("Cannot format this as a Hetzner providerID.", {
    code: "invalid-argument",
    hint: 'Pass { kind: "cloud" | "robot", id }, where id is a positive whole number.',
  });
}

/**
 * Reads and writes Hetzner providerIDs.
 *
 * @example
 * hetznerID.parse("hcloud://4711"); // { kind: "cloud", id: 4711 }
 * hetznerID.same("hcloud://bm-321", "hrobot://321"); // true
 */
export const hetznerID: HetznerIDCodec = {
  ...createProviderIDReader(read, (a, b) => a.kind === b.kind && a.id === b.id),
  format: format as HetznerIDCodec["format"],
};
