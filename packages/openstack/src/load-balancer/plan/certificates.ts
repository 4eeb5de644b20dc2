import { CloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { octaviaWrites, targetOf, type WireBalancer, type WireListener } from "../../api/octavia.ts";
import { portNameOf } from "../marks.ts";
import { change, type OpenStackStep } from "./step.ts";

// For most changes, Octavia's worker first loads the certificates of all the balancer's listeners, whoever they belong
// to. If one is gone, it drops the change that it has accepted, and the balancer stays pending for good.

type Steps = readonly OpenStackStep[];

/** Whether the step could hang this balancer. */
export function needsCertificates(step: OpenStackStep, balancer: WireBalancer): boolean {
  if (step.kind !== "octavia" || step.balancer.id !== balancer.id) return false;
  const { resource, isDeleted } = targetOf(step.write);
  return resource !== "balancer" && !(resource === "listener" && isDeleted);
}

/** Whether the step deletes the listener, or gives it another certificate. */
function isRemedyFor({ id }: WireListener, step: OpenStackStep): boolean {
  if (step.kind !== "octavia") return false;
  const target = targetOf(step.write);
  return target.id === id && Boolean(target.isDeleted || step.renewsCertificate);
}

/** Brings forward the steps that rid the balancer of `lost` certificates. If any stays, an error replaces the rest. */
export function aroundLost(steps: Steps, balancer: WireBalancer, lost: readonly WireListener[]): Steps {
  const isRemedy = (step: OpenStackStep) => lost.some((listener) => isRemedyFor(listener, step));
  const blocked = steps.find((step) => needsCertificates(step, balancer) && !isRemedy(step));
  if (!blocked) return steps;
  const rest = steps.slice(steps.indexOf(blocked));
  const safe = [...steps.slice(0, steps.indexOf(blocked)), ...rest.filter(isRemedy)];
  const staying = lost.find((listener) => !safe.some((step) => isRemedyFor(listener, step)));
  if (!staying) return [...safe, ...rest.filter((step) => !isRemedy(step))];
  // A new certificate that Octavia has refused is the better thing to report.
  const report = rest.find(({ kind }) => kind === "report");
  const refused = [{ subject: staying.id, error: certificateLost(staying) }];
  return [...safe, report ?? { kind: "report", refused, change: blocked.change }];
}

function certificateLost(listener: WireListener): CloudError {
  return new CloudError(
    `The listener on ${portNameOf(listener)} has a certificate that Barbican no longer has: ${quote(listener.default_tls_container_ref ?? "")}. Any other change would leave its balancer pending for good.`,
    {
      code: "not-found",
      hint: "Store the certificate again and give the Service that has this port its new reference, or turn its TLS off.",
    },
  );
}

/**
 * Barbican may be down for Octavia too, and then a step that `needsCertificates` would hang the balancer as well.
 * Octavia loads a certificate that a request names before it accepts the request, so naming it again is a safe test.
 */
export function afterCertificateChecks(
  steps: Steps,
  balancer: WireBalancer,
  inDoubt: readonly WireListener[],
): Steps {
  const index = steps.findIndex((step) => step.kind === "octavia" && step.balancer.id === balancer.id);
  const first = steps[index];
  if (!first) return steps;
  // Each survey of a call has its own check, which must not pass for a change that does not last.
  const { action, resource, name, summary } = first.change;
  const reason = `have Octavia check its certificate, as Barbican does not answer. Next: ${action} ${resource} ${name} (${summary})`;
  const checks = inDoubt.map((listener): OpenStackStep => {
    const { id, default_tls_container_ref } = listener;
    return {
      kind: "octavia",
      balancer,
      write: octaviaWrites.listener.update(id, { default_tls_container_ref }),
      change: change("update", "listener", portNameOf(listener), reason),
      checksCertificate: true,
    };
  });
  return [...steps.slice(0, index), ...checks, ...steps.slice(index)];
}
