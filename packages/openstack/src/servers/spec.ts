import type { ServerSpec } from "@mooring/core";
import type { ServerRules } from "@mooring/core/driver";
import { z } from "zod";

/** A server on OpenStack. `sshKeys` names at most one key pair, because Nova takes no more. */
export interface OpenStackServerSpec extends ServerSpec {
  /** Names or IDs. Default: the project's group `default`. */
  readonly securityGroups?: readonly string[] | undefined;
  /** The name or ID of a server group that exists. Its policy keeps its servers apart, or together. */
  readonly serverGroup?: string | undefined;
  /** Boots from a new volume with the image on it, which is deleted with the server. `type` is one of Cinder's. */
  readonly bootVolume?: { readonly sizeGiB: number; readonly type?: string | undefined } | undefined;
  /** Also gives the server its metadata and user data on a drive. Default: as the cloud and the image have it. */
  readonly configDrive?: boolean | undefined;
}

const name = z.string().min(1);

export const extrasSchema = z.object({
  securityGroups: z.array(name).min(1, "name at least one, or leave it out for the group default").optional(),
  serverGroup: name.optional(),
  bootVolume: z.strictObject({ sizeGiB: z.int32().positive(), type: name.max(255).optional() }).optional(),
  configDrive: z.boolean().optional(),
});

export type Extras = z.output<typeof extrasSchema>;

export const MARK_PREFIX = "mooring.";

/** Nova's lists leave these out or may, so they are kept beside the mark. A spec may then name either. */
export const MADE_FROM = {
  flavorID: `${MARK_PREFIX}flavor-id`,
  imageID: `${MARK_PREFIX}image-id`,
  imageName: `${MARK_PREFIX}image-name`,
} as const;

const MAX_TEXT = 255;
/** Nova takes 65,535 characters of base64. */
const MAX_USER_DATA_BYTES = Math.floor(65_535 / 4) * 3;
/** Nova's tables are in MySQL's three-byte UTF-8. */
const UNSTORABLE = /[\u{10000}-\u{10ffff}\p{Cs}]/u;

export const RULES: ServerRules = {
  markPrefix: MARK_PREFIX,
  hasUniqueNames: false,
  listLagMs: 60_000,
  maxUserDataBytes: MAX_USER_DATA_BYTES,
  checkName(text) {
    const isFine = text.length <= MAX_TEXT && text === text.trim() && !/[\p{C}\p{Zl}\p{Zp}]/u.test(text);
    return isFine && !UNSTORABLE.test(text)
      ? undefined
      : `Use at most ${MAX_TEXT} printable characters, with no emoji and no space at either end.`;
  },
  checkLabel(key, value) {
    // A key of only dots could not be put into the URL that removes it.
    if (!/^[\w:. -]{1,255}$/.test(key) || /^\.\.?$/.test(key))
      return `A key in Nova's metadata has at most ${MAX_TEXT} letters, digits, spaces and "-_:.". Write ":" or "." in place of "/".`;
    return value.length <= MAX_TEXT && !UNSTORABLE.test(value)
      ? undefined
      : `A value in Nova's metadata has at most ${MAX_TEXT} characters, and no emoji.`;
  },
};
