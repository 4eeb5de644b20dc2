import { isDeepStrictEqual } from "node:util";
import { invalidService } from "@mooring/core/driver";
import { count } from "@mooring/core/internal";
import type { WireBalancer, WireBalancerType, WireService } from "../../api/balancers.ts";
import { entries, type Ledger } from "../ledger.ts";
import { actionStep, type Goal, type Part } from "./step.ts";

export function withCertificates(
  services: readonly WireService[],
  certificates: readonly number[],
): WireService[] {
  return services.map((service) =>
    service.protocol === "https"
      ? { ...service, http: { ...service.http, certificates: [...certificates] } }
      : service,
  );
}

/** `handMade` is the number of ports on the balancer that are not the Service's. */
export function requireRoom({ spec, request }: Goal, type: WireBalancerType, handMade = 0): void {
  const hint = "Set a larger type with the type annotation.";
  const tooMany = (amount: number, noun: string, limit: number) =>
    invalidService(
      request.service,
      `needs ${count(amount, noun)}, but a balancer of type ${type.name} holds ${limit}`,
      hint,
    );
  const [ports, certificates] = [spec.services.length + handMade, spec.uploadedCertificates.length];
  if (ports > type.max_services) throw tooMany(ports, "port", type.max_services);
  if (certificates > type.max_assigned_certificates)
    throw tooMany(certificates, "certificate", type.max_assigned_certificates);
}

/** The fields that we set, flat and in one spelling. */
function comparable({
  health_check: { http: probe, ...check },
  http,
  ...service
}: WireService): Record<string, unknown> {
  const isHTTPS = service.protocol === "https";
  return {
    ...service,
    health_check: check,
    probe: check.protocol !== "tcp" && [
      probe?.domain || null,
      probe?.path,
      probe?.status_codes?.toSorted(),
      Boolean(probe?.tls),
    ],
    cookie: service.protocol !== "tcp" && [http?.sticky_sessions, http?.cookie_name, http?.cookie_lifetime],
    timeout_idle: service.protocol !== "tcp" && (http?.timeout_idle ?? 50),
    redirect_http: isHTTPS && Boolean(http?.redirect_http),
    certificates: isHTTPS && http?.certificates?.toSorted((a, b) => a - b),
  };
}

function differences(actual: WireService, wanted: WireService): string[] {
  const before = comparable(actual);
  return Object.entries(comparable(wanted)).flatMap(([field, value]) =>
    isDeepStrictEqual(before[field], value) ? [] : [field],
  );
}

export function planServices(
  { balancer, ledger, type }: { balancer: WireBalancer; ledger: Ledger; type: WireBalancerType },
  wanted: readonly WireService[],
  goal: Goal,
): Part {
  const step = (
    action: "create" | "update" | "delete",
    command: string,
    body: { listen_port: number },
    summary: string,
  ) =>
    actionStep(balancer, command, body, {
      action,
      resource: "service",
      name: String(body.listen_port),
      summary,
    });
  const existing = new Map(balancer.services.map((service) => [service.listen_port, service]));
  const unwanted = [...existing.keys()].filter(
    (port) => !wanted.some(({ listen_port }) => listen_port === port),
  );
  const stale = unwanted.filter((port) => ledger.has(entries.port(port)));
  const handMade = unwanted.filter((port) => !stale.includes(port));
  requireRoom(goal, type, handMade.length);

  const updates = wanted.flatMap((service) => {
    const actual = existing.get(service.listen_port);
    const fields = actual ? differences(actual, service) : [];
    return fields.length > 0 ? [{ service, summary: `change ${fields.join(", ")}` }] : [];
  });
  const additions = wanted.filter(({ listen_port }) => !existing.has(listen_port));
  // A redirect takes port 80, so whatever holds that port has to go first.
  const holdsPort80 = (port: number) => port === 80 || existing.get(port)?.http?.redirect_http === true;
  const limit = Math.max(type.max_services, balancer.load_balancer_type.max_services);
  const shortfall = existing.size + additions.length - limit;
  const early = stale.filter((port, i) => i < shortfall || (holdsPort80(port) && wanted.some(needsPort80)));
  const remove = (listen_port: number) =>
    step("delete", "delete_service", { listen_port }, "is no longer a port of the Service");
  return {
    steps: [
      ...early.map(remove),
      ...updates
        .toSorted((a, b) => Number(needsPort80(a.service)) - Number(needsPort80(b.service)))
        .map(({ service, summary }) => step("update", "update_service", service, summary)),
      ...additions.map((service) =>
        step(
          "create",
          "add_service",
          service,
          `${service.protocol} to node port ${service.destination_port}`,
        ),
      ),
      ...stale.filter((port) => !early.includes(port)).map(remove),
    ],
    made: wanted.map(({ listen_port }) => entries.port(listen_port)),
    warnings: handMade.map((port) => ({
      code: "foreign-part",
      message: `The balancer ${balancer.name} also listens on port ${port}, which was not set up for Service ${goal.request.service.key}.`,
      hint: "It is left alone. Remove it in the Hetzner Console if nobody needs it.",
    })),
  };
}

const needsPort80 = ({ listen_port, http }: WireService) =>
  listen_port === 80 || http?.redirect_http === true;
