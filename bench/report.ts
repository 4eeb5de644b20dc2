export const table = (header: readonly string[], rows: readonly (readonly unknown[])[]) =>
  [
    `| ${header.join(" | ")} |`,
    `|${"---|".repeat(header.length)}`,
    ...rows.map((row) => `| ${row.join(" | ")} |`),
  ].join("\n");

export const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

export const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`;

export const median = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The `i`th /24 of 10.128.0.0/9. */
export const podRange = (i: number) => `10.${128 + (i >> 8)}.${i & 255}.0/24`;
