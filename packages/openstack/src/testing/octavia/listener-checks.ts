import { familyOf, parseCIDR } from "@mooring/core/driver";
import type { Scope } from "../cloud.ts";
import { invalid, invalidOption, octaviaError } from "./errors.ts";
import type { FakeListener, FakeLoadBalancer } from "./records.ts";

const keyOf = (reference: string) => reference.split("/").slice(-2).join("/");

export const isCertificateGone = ({ cloud, projectID }: Scope, reference: string) =>
  cloud.options.services.includes("key-manager") && cloud.secrets.get(keyOf(reference)) !== projectID;

function checkCertificate(scope: Scope, { protocol, default_tls_container_ref: reference }: FakeListener) {
  const terminates = protocol === "TERMINATED_HTTPS";
  if (terminates && !reference)
    throw invalid(
      "An SNI or default certificate container reference must be provided for TERMINATED_HTTPS protocol listeners.",
    );
  if (!reference) return;
  if (!terminates)
    throw invalid(`Certificate container references are not allowed on ${protocol} protocol listeners.`);
  if (isCertificateGone(scope, reference))
    throw octaviaError(400, `Could not retrieve certificate: ['${reference}']`);
  if (scope.cloud.unusableSecrets.has(keyOf(reference)))
    throw octaviaError(400, "The PKCS12 bundle is unreadable. Please check the PKCS12 bundle validity.");
}

/** Refuses settings that do not go with the listener's protocol or its balancer's addresses. */
export function checkListener(
  { scope, balancer }: { scope: Scope; balancer: FakeLoadBalancer },
  listener: FakeListener,
): void {
  if (
    Object.keys(listener.insert_headers).length > 0 &&
    !["HTTP", "TERMINATED_HTTPS"].includes(listener.protocol)
  )
    throw invalidOption("insert-headers", `a ${listener.protocol} protocol listener.`);
  checkCertificate(scope, listener);
  const families = [balancer.vip_address, ...balancer.additional_vips.map((vip) => vip.ip_address)].map(
    familyOf,
  );
  const stray = listener.allowed_cidrs?.find((cidr) => !families.includes(parseCIDR(cidr)?.family));
  if (stray)
    throw invalid(`CIDR ${stray} IP version incompatible with all VIPs ${balancer.vip_address} IP version.`);
}
