import { isLabelKey, LABEL_VALUE } from "../kubernetes/labels.ts";

const HOST_LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i;

/** A `checkName` for a cloud whose servers are named like hosts, after RFC 1123. */
export function checkHostname(name: string): string | undefined {
  if (name.length <= 253 && name.split(".").every((part) => HOST_LABEL.test(part))) return undefined;
  return "Use a host name: letters, digits and dashes, starting and ending with a letter or digit, and at most 63 of them between dots.";
}

/** A `checkLabel` for a cloud whose labels have the syntax of Kubernetes'. */
export function checkKubernetesLabel(key: string, value: string): string | undefined {
  const rule = "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit";
  const domain = key.includes("/") ? key.slice(0, key.indexOf("/")) : undefined;
  if (!isLabelKey(key) || (domain !== undefined && checkHostname(domain)))
    return `Use a key of ${rule}. A domain in lower case and a slash may come before it.`;
  return value === "" || LABEL_VALUE.test(value) ? undefined : `Use a value of ${rule}, or an empty one.`;
}
