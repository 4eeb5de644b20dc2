import { CloudError, isCloudError } from "@mooring/core";
import { invalidService, quote, unsupportedService } from "@mooring/core/driver";
import { isBarbicanReference } from "../../api/barbican.ts";
import type { Signal } from "../../api/keystone.ts";
import type { WireListener } from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import type { Apis } from "../apis.ts";
import type { Goal } from "../goal.ts";
import { portName, slotOf } from "../plan/members.ts";
import { subjectOf } from "../plan/port.ts";
import type { Tree } from "./tree.ts";

/** Gives a clearer error than Octavia would, and before any write. */
export async function requireCertificate(
  { barbican }: Apis,
  tree: Tree | undefined,
  { spec, shape, refusals }: Goal,
  signal: Signal,
): Promise<void> {
  const { tlsReference: reference, service, config } = spec;
  const isInUse = tree?.listeners.some((listener) => listener.default_tls_container_ref === reference);
  // An error here would keep the old listener from being made again.
  const isRollingBack = tree && shape.ports.some((port) => refusals.trialOf(subjectOf({ tree, port })));
  if (!reference || isInUse || isRollingBack || config.containerStore !== "barbican") return;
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
  if (await barbican.has(reference, signal)) return;
  throw new CloudError(
    `Service ${service.key} names a certificate that Barbican does not have: ${quote(reference)}.`,
    {
      code: "not-found",
      hint: "Store it in Barbican, in this project, or correct the reference.",
    },
  );
}

/** The Service's listeners that are to go anyway, and whose certificate Barbican no longer has. */
export async function observeLostCertificates(
  { barbican }: Apis,
  { own, trials }: Tree,
  { spec, shape, held }: Goal,
  signal: Signal,
): Promise<WireListener[]> {
  if (!barbican || spec.config.containerStore !== "barbican") return [];
  const staysOnTLS = (slot: string) =>
    shape.ports.find((port) => portName(port) === slot)?.listener.default_tls_container_ref ?? held.has(slot);
  const leaving = [
    ...own.filter((listener) => !staysOnTLS(slotOf(listener))),
    ...trials
      .map(({ listener }) => listener)
      .filter(({ default_tls_container_ref }) => default_tls_container_ref !== spec.tlsReference),
  ];
  const references = new Set(
    leaving.flatMap(({ default_tls_container_ref }) => default_tls_container_ref ?? []),
  );
  // Octavia may be allowed to read what we may not.
  const unlessHidden = (error: unknown) => isCloudError(error, "forbidden") || Promise.reject(error);
  const lost = new Set<unknown>();
  for (const reference of [...references].filter(isBarbicanReference))
    if (!(await barbican.has(reference, signal).catch(unlessHidden))) lost.add(reference);
  return leaving.filter(({ default_tls_container_ref }) => lost.has(default_tls_container_ref));
}
