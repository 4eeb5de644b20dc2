import { octaviaError } from "./errors.ts";
import type { FakeLoadBalancer } from "./records.ts";

export const PROVIDERS = [
  { name: "amphora", description: "The Octavia Amphora driver." },
  { name: "octavia", description: "Deprecated alias of the Octavia Amphora driver." },
  { name: "ovn", description: "Octavia OVN driver." },
];

type Limits = Readonly<Record<string, (value: unknown) => boolean>>;

const oneOf =
  (...allowed: unknown[]) =>
  (value: unknown) =>
    allowed.includes(value);
const never = () => false;

/** For each field that a provider limits, the values it takes. */
const AMPHORA: Limits = { lb_algorithm: (value) => value !== "SOURCE_IP_PORT" };
const OVN: Limits = {
  protocol: oneOf("TCP", "UDP", "SCTP"),
  lb_algorithm: oneOf("SOURCE_IP_PORT"),
  type: oneOf("TCP", "UDP-CONNECT", "SCTP"),
  allowed_cidrs: never,
  monitor_address: never,
  monitor_port: never,
  flavor_id: never,
  availability_zone: never,
};

export function checkProviderTakes({ provider }: Pick<FakeLoadBalancer, "provider">, fields: object): void {
  const limits = provider === "ovn" ? OVN : AMPHORA;
  for (const [name, value] of Object.entries(fields)) {
    if (value === null || limits[name]?.(value) !== false) continue;
    const message = `Provider '${provider}' does not support a requested option: ${name} ${value}`;
    throw octaviaError(501, message);
  }
}
