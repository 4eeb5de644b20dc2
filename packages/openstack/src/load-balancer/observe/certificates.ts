import { type Clock, CloudError, isCloudError } from "@mooring/core";
import { invalidService, quote, unsupportedService, within } from "@mooring/core/driver";
import { isBarbicanReference } from "../../api/barbican.ts";
import { isBroken, isOperating, type WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { keyOf } from "../annotations.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import { portName, portNameOf } from "../marks.ts";
import type { Reader } from "./cloud.ts";
import type { ObservedBalancer } from "./listeners.ts";

const BARBICAN_WAIT_MS = 5_000;

const FOREIGN_CERTIFICATE_HINT =
  "If it is another project's, store it in this one. If it is this project's, give the user a role that may read its secrets.";

/** Gives a clearer error than Octavia would, and before any write. */
export async function requireCertificate(
  { barbican, signal }: Reader,
  desired: DesiredBalancer,
  listeners: readonly WireListener[] = [],
): Promise<void> {
  const { tlsReference: reference, service, config } = desired;
  const isInUse = listeners.some((listener) => listener.default_tls_container_ref === reference);
  if (!reference || isInUse || config.containerStore !== "barbican") return;
  const otherStore = "If the certificate is kept elsewhere, set container-store = external in cloud.conf.";
  if (!barbican)
    throw unsupportedService(
      service,
      "asks for TLS termination, but the catalog has no key manager",
      otherStore,
    );
  if (!isBarbicanReference(reference)) {
    throw invalidService(
      service,
      `has a ${keyOf("default-tls-container-ref")} that does not end in /containers/<uuid> or /secrets/<uuid>`,
      otherStore,
    );
  }
  const explainForbidden = (error: unknown) => {
    if (!isCloudError(error, "forbidden")) throw error;
    throw new CloudError(
      `Service ${service.key} names a certificate that these credentials may not read: ${quote(reference)}.`,
      { ...error, cause: error, hint: FOREIGN_CERTIFICATE_HINT },
    );
  };
  if (await barbican.has(reference, signal).catch(explainForbidden)) return;
  throw new CloudError(
    `Service ${service.key} names a certificate that Barbican does not have: ${quote(reference)}.`,
    { code: "not-found", hint: "Store it in Barbican, in this project, or correct the reference." },
  );
}

/** The Service's listeners that are to go anyway, and whose certificate Barbican no longer has. */
export function observeLostCertificates(
  reader: Reader,
  { config, ports, held, tlsReference }: DesiredBalancer,
  { own, trials }: ObservedBalancer,
): Promise<WireListener[]> {
  const staysOnTLS = (name: string) =>
    ports.find((port) => portName(port) === name)?.listener.default_tls_container_ref ?? held.has(name);
  // Octavia fails such a listener when it updates another, and a new certificate then takes a new listener.
  const hasFailed = (listener: WireListener) =>
    isBroken(listener) && !isOperating(listener) && referenceOf(listener) !== tlsReference;
  const leaving = [
    ...own.filter((listener) => !staysOnTLS(portNameOf(listener)) || hasFailed(listener)),
    ...trials
      .map(({ listener }) => listener)
      .filter(({ default_tls_container_ref }) => default_tls_container_ref !== tlsReference),
  ];
  return withLostCertificate(reader, config, leaving);
}

/** Listeners, by what Barbican has said of their certificates. */
export interface ObservedCertificates {
  readonly lost: readonly WireListener[];
  /** Barbican has failed or is slow. */
  readonly inDoubt: readonly WireListener[];
}

const referenceOf = ({ default_tls_container_ref }: WireListener) => default_tls_container_ref;

export const onePerCertificate = (listeners: readonly WireListener[]) => [
  ...new Map(listeners.map((listener) => [referenceOf(listener), listener])).values(),
];

/** For the certificates that are in use. Members wait for this, so it neither fails with Barbican nor waits long. */
export async function observeCertificates(
  reader: Reader,
  config: LoadBalancerConfig,
  listeners: readonly WireListener[],
  clock: Clock,
): Promise<ObservedCertificates> {
  const reads = new AbortController();
  const ask = (listener: WireListener) => {
    const answer = withLostCertificate({ ...reader, signal: reads.signal }, config, [listener]);
    return within(clock, BARBICAN_WAIT_MS, answer, reader.signal).catch((error) => {
      if (!isCloudError(error)) throw error;
      return undefined;
    });
  };
  const withTLS = listeners.filter(referenceOf);
  const distinct = onePerCertificate(withTLS);
  const answers = await Promise.all(distinct.map(ask)).finally(() => reads.abort());
  const lost = new Set(answers.flatMap((each) => each ?? []).map(referenceOf));
  const inDoubt = new Set(distinct.filter((_, index) => !answers[index]).map(referenceOf));
  return {
    lost: withTLS.filter((listener) => lost.has(referenceOf(listener))),
    inDoubt: withTLS.filter((listener) => inDoubt.has(referenceOf(listener))),
  };
}

/** Those of `listeners` whose certificate Barbican no longer has. */
async function withLostCertificate(
  { barbican, signal }: Reader,
  config: LoadBalancerConfig,
  listeners: readonly WireListener[],
): Promise<WireListener[]> {
  if (!barbican || config.containerStore !== "barbican") return [];
  const references = new Set(
    listeners.flatMap(({ default_tls_container_ref }) => default_tls_container_ref ?? []),
  );
  // Octavia may be allowed to read what we may not.
  const unlessHidden = (error: unknown) => isCloudError(error, "forbidden") || Promise.reject(error);
  const lost = new Set<unknown>();
  for (const reference of [...references].filter(isBarbicanReference))
    if (!(await barbican.has(reference, signal).catch(unlessHidden))) lost.add(reference);
  return listeners.filter(({ default_tls_container_ref }) => lost.has(default_tls_container_ref));
}
