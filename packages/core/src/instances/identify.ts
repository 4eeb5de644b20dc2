import type { Notice } from "../contract/plan.ts";
import { isCloudError, noticeOf } from "../errors/cloud-error.ts";
import { REGION_LABELS, toLabelValue } from "../kubernetes/labels.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { schemeOf } from "../provider-id/parse.ts";
import { quote } from "../text/format.ts";
import type { Doubt, InstanceDriver } from "./driver.ts";

/** Distributions whose built-in cloud controller writes an ID of its own. */
const DISTRIBUTION_SWITCHES = new Map([
  ["k3s", "--disable-cloud-controller"],
  ["rke2", "disable-cloud-controller: true"],
]);

/** The ID of the server that a providerID names in this cloud, or why it names none. */
export function identify(
  providerID: string,
  driver: Pick<InstanceDriver, "schemes" | "idOf">,
): string | Doubt {
  const scheme = schemeOf(providerID)?.toLowerCase();
  if (scheme !== undefined && !driver.schemes.includes(scheme)) return foreign(providerID);
  try {
    return driver.idOf(providerID);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return { kind: "unknown", ...noticeOf(error) };
  }
}

/** Why a Node is foreign, if one of its labels puts it in another region than the only one that we can see. */
export function otherRegion({ name, labels }: NodeFacts, region: string | undefined): Doubt | undefined {
  const spelled = (text: string | undefined) => toLabelValue(text)?.toLowerCase();
  const ours = spelled(region);
  const key = ours && REGION_LABELS.find((label) => (spelled(labels[label]) ?? ours) !== ours);
  if (!key) return undefined;
  return {
    kind: "foreign",
    code: "other-region",
    message: `Node ${name} has the label ${key}=${labels[key]}, and the credentials are for the region ${region}.`,
    hint: "Leave this Node to that region's controller. If it is in this region, remove its region labels.",
  };
}

/** Says what to do about a providerID, if a distribution's built-in controller wrote it. */
export function distributionNotice(providerID: string): Notice | undefined {
  const scheme = schemeOf(providerID)?.toLowerCase() ?? "";
  const setting = DISTRIBUTION_SWITCHES.get(scheme);
  if (!setting) return undefined;
  return {
    code: "distribution-id",
    message: `The providerID ${quote(providerID)} was written by ${scheme} itself.`,
    hint: `Turn off the built-in cloud controller of ${scheme} (${setting}) and give the kubelet --cloud-provider=external. Then delete the Node and let it register again, since a providerID cannot be changed.`,
  };
}

function foreign(providerID: string): Doubt {
  const distribution = distributionNotice(providerID);
  if (distribution) return { kind: "foreign", ...distribution };
  return {
    kind: "foreign",
    code: "other-cloud",
    message: `The providerID ${quote(providerID)} belongs to another cloud.`,
    hint: "Leave this Node to that cloud's controller.",
  };
}
