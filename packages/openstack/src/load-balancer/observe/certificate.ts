import { CloudError } from "@mooring/core";
import { invalidService, quote, unsupportedService } from "@mooring/core/driver";
import { isBarbicanReference } from "../../api/barbican.ts";
import type { Signal } from "../../api/keystone.ts";
import { keyOf } from "../annotations.ts";
import type { Apis } from "../apis.ts";
import type { Goal } from "../goal.ts";
import type { Tree } from "./tree.ts";

/** Octavia would take a bad reference and then fail, after the old listener is gone. */
export async function requireCertificate(
  { barbican }: Apis,
  tree: Tree | undefined,
  { spec }: Goal,
  signal: Signal,
): Promise<void> {
  const { tlsReference: reference, service, config } = spec;
  const isInUse = tree?.listeners.some((listener) => listener.default_tls_container_ref === reference);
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
  if (await barbican.has(reference, signal)) return;
  throw new CloudError(
    `Service ${service.key} names a certificate that Barbican does not have: ${quote(reference)}.`,
    {
      code: "not-found",
      hint: "Store it in Barbican, in this project, or correct the reference.",
    },
  );
}
