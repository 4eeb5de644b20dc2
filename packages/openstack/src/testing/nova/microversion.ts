import type { Call } from "../cloud.ts";
import { minorOf } from "../fields.ts";
import { novaError } from "./errors.ts";

export interface NovaCall extends Call {
  /** The `47` of microversion 2.47. */
  readonly minor: number;
}

export function negotiate({ cloud, headers }: Call): number {
  const { maxMicroversion } = cloud.options;
  const modern = /\bcompute\s+([^\s,]+)/i.exec(String(headers["openstack-api-version"]))?.[1];
  const asked = modern ?? String(headers["x-openstack-nova-api-version"] ?? "2.1");
  if (asked === "latest") return minorOf(maxMicroversion);
  if (!/^[1-9]\d*\.\d+$/.test(asked))
    throw novaError(
      400,
      `API Version String ${asked} is of invalid format. Must be of format MajorNum.MinorNum.`,
    );
  const minor = minorOf(asked);
  if (asked.startsWith("2.") && minor >= 1 && minor <= minorOf(maxMicroversion)) return minor;
  throw novaError(
    406,
    `Version ${asked} is not supported by the API. Minimum is 2.1 and maximum is ${maxMicroversion}.`,
  );
}
