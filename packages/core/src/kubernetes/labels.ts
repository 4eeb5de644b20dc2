export const LABEL_VALUE = /^[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$/;

export const REGION_LABELS = [
  "topology.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/region",
] as const;

/** Makes a cloud's name for something fit a Kubernetes label, or gives `undefined` if nothing is left. */
export function toLabelValue(text: string | undefined): string | undefined {
  const value = text
    ?.replace(/[^A-Za-z0-9_.-]+/g, "-")
    .replace(/^[-_.]+/, "")
    .slice(0, 63)
    // After the cut, which can end on punctuation.
    .replace(/[-_.]+$/, "");
  return value || undefined;
}
