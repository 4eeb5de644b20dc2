import { CloudError } from "../errors/cloud-error.ts";
import { quote } from "../text/format.ts";

/** Any cloud's providerID: `raw` is `scheme`, then `://`, then `path`. */
export interface ParsedProviderID {
  scheme: string;
  path: string;
  raw: string;
}

const SCHEME = /^([a-z][a-z0-9+.-]*):\/\//i;

/**
 * Splits a providerID of any cloud. Throws a `CloudError` if it is missing or has no scheme.
 *
 * @example parseProviderID("aws:///eu-west-1a/i-0abc").path // "/eu-west-1a/i-0abc"
 */
export function parseProviderID(text: string | undefined): ParsedProviderID {
  const raw = requireProviderID(text);
  const scheme = schemeOf(raw);
  const hint = "A providerID has the form <cloud>://<the server's ID>.";
  if (!scheme) throw invalidProviderID(raw, "it does not start with a scheme", hint);
  const path = raw.slice(`${scheme}://`.length);
  if (!path) throw invalidProviderID(raw, "nothing follows the scheme", hint);
  return { scheme, path, raw };
}

export function schemeOf(text: unknown): string | undefined {
  return typeof text === "string" ? SCHEME.exec(text)?.[1] : undefined;
}

/** Refuses what no cloud could read. */
export function requireProviderID(text: unknown): string {
  if (text === undefined || text === null || text === "") {
    throw new CloudError("The providerID is empty.", {
      code: "invalid-provider-id",
      hint: "Start the kubelet with --cloud-provider=external, so that a cloud controller sets it. instances.lookup also finds a Node without one.",
    });
  }
  if (typeof text !== "string") {
    throw new CloudError(`A providerID is a string, but this is of type ${typeof text}.`, {
      code: "invalid-provider-id",
      hint: "Pass the Node's spec.providerID.",
    });
  }
  if (/[\s\p{Cc}]/u.test(text)) {
    const hint =
      "Remove it. A line break from the script that sets the kubelet's --provider-id is the usual cause.";
    throw invalidProviderID(text, "it contains white space or a control character", hint);
  }
  return text;
}

/** The error for a codec to throw. `reason` continues "Cannot read the providerID …:". */
export function invalidProviderID(text: string, reason: string, hint: string): CloudError {
  return new CloudError(`Cannot read the providerID ${quote(text)}: ${reason}.`, {
    code: "invalid-provider-id",
    hint,
  });
}
