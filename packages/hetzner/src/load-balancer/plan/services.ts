import type { Skipped } from "@mooring/core";
import { count, invalidService } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireService } from "../../api/balancers.ts";
import { entries, type Ledger, refusalsOf } from "../ledger.ts";
import type { CertificatePlan } from "./certificates.ts";
import {
  differingSettings,
  followNodePorts,
  keeping,
  type PortSetting,
  withCertificates,
} from "./port-settings.ts";
import { actionStep, type Goal, type HetznerStep, isHeld, type Part, refusedBefore } from "./step.ts";

export function requireRoom({ spec, request }: Goal, type: WireBalancerType, ports: number): void {
  const hint = "Set a larger type with the type annotation.";
  const tooMany = (amount: number, noun: string, limit: number) =>
    invalidService(
      request.service,
      `needs ${count(amount, noun)}, but a balancer of type ${type.name} holds ${limit}`,
      hint,
    );
  const certificates = spec.uploadedCertificates.length;
  if (ports > type.max_services) throw tooMany(ports, "port", type.max_services);
  if (certificates > type.max_assigned_certificates)
    throw tooMany(certificates, "certificate", type.max_assigned_certificates);
}

/** The Service's ports as they are to be now, which leaves out what is held or waits for a certificate. */
export function wantedServices(
  balancer: WireBalancer,
  certificates: CertificatePlan,
  goal: Goal,
): WireService[] {
  const followed = followNodePorts(balancer, goal.request.service);
  const waits = (setting: PortSetting) =>
    certificates.isUnissued === true && (setting === "protocol" || setting === "health-check-protocol");
  return withCertificates(goal.spec.services, certificates.ids ?? []).flatMap((wanted) => {
    const actual = followed.find(({ listen_port }) => listen_port === wanted.listen_port);
    if (!actual) return wanted.http?.certificates?.length === 0 ? [] : wanted;
    return keeping(
      wanted,
      actual,
      (setting) => isHeld(goal, setting) || (actual.protocol !== "https" && waits(setting)),
    );
  });
}

export function planServices(
  { balancer, ledger, type }: { balancer: WireBalancer; ledger: Ledger; type: WireBalancerType },
  asked: readonly WireService[],
  goal: Goal,
): Part {
  const { wanted, skipped } = fitBesideHolds(balancer, type, asked, goal);
  const actualOf = ({ listen_port }: WireService) =>
    balancer.services.find((actual) => actual.listen_port === listen_port);
  const entryOf = ({ listen_port }: WireService) => entries.port(listen_port);
  const unwanted = balancer.services.filter(
    (actual) => !wanted.some((service) => actualOf(service) === actual),
  );
  const handMade = unwanted.filter((service) => !ledger.has(entryOf(service)));
  const staying = unwanted.filter((service) => isHeld(goal, entryOf(service)));
  const stale = unwanted.filter((service) => !handMade.includes(service) && !staying.includes(service));
  requireRoom(goal, type, wanted.length + handMade.length + staying.length);

  const steps: HetznerStep[] = [];
  const recorded: string[] = [];
  /** Returns whether it is tried. The old port comes back if the cloud refuses the new one. */
  function replace(old: WireService, step: HetznerStep, service: WireService): boolean {
    stale.splice(stale.indexOf(old), 1);
    const refusals = refusalsOf(ledger, JSON.stringify(service), goal.now);
    const purpose = `replace port ${old.listen_port} with ${step.change.action === "create" ? "port" : "the redirect to"} ${service.listen_port}`;
    recorded.push(...refusals.entries);
    if (refusals.isPaused) {
      staying.push(old);
      skipped.push(refusedBefore(goal, purpose));
      return false;
    }
    steps.push({
      change: { action: "update", resource: "service", name: String(old.listen_port), summary: purpose },
      clearing: removal(balancer, old).write,
      write: step.write,
      undo: { balancerID: balancer.id, refusal: refusals.next, steps: [addition(balancer, asRequest(old))] },
    });
    return true;
  }

  let free = Math.max(type.max_services, balancer.load_balancer_type.max_services) - balancer.services.length;
  // Port 80 is given up before it is claimed.
  for (const service of wanted.toSorted((a, b) => Number(needsPort80(a)) - Number(needsPort80(b)))) {
    let actual = actualOf(service);
    const holder = needsPort80(service) ? stale.find(needsPort80) : undefined;
    // A redirect can give up port 80 while its own port goes on serving.
    const rival = holder?.listen_port === 80 ? holder : undefined;
    if (holder && !rival) steps.push(...planPortUpdate(balancer, holder, withoutRedirect(holder)));
    if (rival && (actual || free > 0)) {
      // All but the redirect is tried while the old port still serves.
      const direct = withoutRedirect(service);
      steps.push(...(actual ? planPortUpdate(balancer, actual, direct) : [addition(balancer, direct)]));
      if (!actual) free--;
      actual = direct;
    }
    const changes = actual ? planPortUpdate(balancer, actual, service) : [addition(balancer, service)];
    const [step] = changes;
    const old = rival ?? (!actual && free <= 0 ? stale[0] : undefined);
    if (old && step) free += Number(replace(old, step, service) && actual !== undefined);
    else {
      steps.push(...changes);
      if (!actual) free--;
    }
  }
  return {
    steps: [...steps, ...stale.map((service) => removal(balancer, service))],
    made: [...[...wanted, ...staying].map(entryOf), ...recorded],
    skipped,
    warnings: handMade.map(({ listen_port }) => ({
      code: "foreign-part",
      message: `The balancer ${balancer.name} also listens on port ${listen_port}, which was not set up for Service ${goal.request.service.key}.`,
      hint: "It is left alone. Remove it in the Hetzner Console if nobody needs it.",
    })),
  };
}

/** A new port waits if a held change is in its way. A refusal would keep the takeover from being recorded. */
function fitBesideHolds(
  { services }: WireBalancer,
  type: WireBalancerType,
  asked: readonly WireService[],
  goal: Goal,
): { wanted: readonly WireService[]; skipped: Skipped[] } {
  const isAmong = (others: readonly WireService[], { listen_port }: WireService) =>
    others.some((other) => other.listen_port === listen_port);
  const held = services.filter(({ listen_port }) => isHeld(goal, entries.port(listen_port)));
  const isPort80Taken = [...held, ...asked.filter((port) => isAmong(services, port))].some(needsPort80);
  const missing = asked.filter((port) => !isAmong(services, port));
  const blocked = missing.filter((port) => isPort80Taken && port.listen_port === 80);
  const room = type.max_services - held.length - (asked.length - missing.length);
  const isCramped = held.length > 0 || isHeld(goal, "type");
  const waiting = [
    ...blocked,
    ...(isCramped ? missing.filter((port) => !blocked.includes(port)).slice(room) : []),
  ];
  return {
    wanted: asked
      .filter((port) => !waiting.includes(port))
      .map((port) => (held.some(needsPort80) ? withoutRedirect(port) : port)),
    skipped: waiting.map(({ listen_port }) => ({
      code: "port-waiting",
      message: `Port ${listen_port} of Service ${goal.request.service.key} is not added, because a change that would make room for it is held.`,
      hint: `See the held changes, and apply them with applyHeld: ["${goal.request.service.key}"].`,
      retryable: false,
    })),
  };
}

const withoutRedirect = (service: WireService): WireService =>
  service.http?.redirect_http ? { ...service, http: { ...service.http, redirect_http: false } } : service;

/** A redirect takes port 80 as well. */
const needsPort80 = ({ listen_port, http }: WireService) =>
  listen_port === 80 || http?.redirect_http === true;

/** A reply has `null` where a request has nothing. */
function asRequest({ http, health_check: { http: probe, ...check }, ...service }: WireService): WireService {
  return {
    ...service,
    health_check: probe && check.protocol !== "tcp" ? { ...check, http: probe } : check,
    ...(http && service.protocol !== "tcp" && { http }),
  };
}

export function planPortUpdate(
  balancer: WireBalancer,
  actual: WireService,
  wanted: WireService,
): HetznerStep[] {
  const isMoved = actual.destination_port !== wanted.destination_port;
  const fields = [...(isMoved ? ["the node port"] : []), ...differingSettings(actual, wanted)];
  if (fields.length === 0) return [];
  return [portStep(balancer, "update", asRequest(wanted), `change ${fields.join(", ")}`)];
}

function addition(balancer: WireBalancer, service: WireService): HetznerStep {
  return portStep(
    balancer,
    "create",
    service,
    `${service.protocol} to node port ${service.destination_port}`,
  );
}

function removal(balancer: WireBalancer, { listen_port }: WireService): HetznerStep {
  return portStep(balancer, "delete", { listen_port }, "is no longer a port of the Service");
}

const COMMANDS = { create: "add_service", update: "update_service", delete: "delete_service" };

function portStep(
  balancer: WireBalancer,
  action: keyof typeof COMMANDS,
  body: { listen_port: number },
  summary: string,
) {
  return actionStep(balancer, COMMANDS[action], body, {
    action,
    resource: "service",
    name: String(body.listen_port),
    summary,
  });
}
