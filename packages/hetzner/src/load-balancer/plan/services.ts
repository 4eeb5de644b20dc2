import { isDeepStrictEqual } from "node:util";
import type { Skipped } from "@mooring/core";
import { count, invalidService, type ServiceFacts } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireService } from "../../api/balancers.ts";
import { keyOf } from "../annotations.ts";
import { type DesiredPort, HTTP_DEFAULTS, KUBE_PROXY_PATH, PROBE_DEFAULTS } from "../desired/ports.ts";
import { entries, readHolds, readMark, refusalsOf } from "../marks.ts";
import type { CertificatePlan } from "./certificates.ts";
import {
  actionStep,
  type CreateInput,
  type EnsureInput,
  type HetznerPlan,
  type HetznerStep,
  isHeld,
  refusedBefore,
  undoWith,
} from "./step.ts";

/** The Service's ports as they are to be now, which leaves out what is held or waits for a certificate. */
export function portsDue(input: EnsureInput, { ids = [], isUnissued }: CertificatePlan): DesiredPort[] {
  const { balancer, desired, request } = input;
  return withCertificates(desired.ports, ids).flatMap((port) => {
    const existing = balancer.services.find(samePort(port));
    const observed = existing && followNodePorts(existing, balancer, request.service);
    if (!observed) return port.http?.certificates?.length === 0 ? [] : port;
    const waiting = isUnissued && observed.protocol !== "https" ? ["protocol", "health-check-protocol"] : [];
    return keeping(port, observed, (setting) => isHeld(input, setting) || waiting.includes(setting));
  });
}

/** Adds before it removes. Where room or port 80 does not allow that, one step replaces a port. */
export function planServices(
  input: EnsureInput,
  due: readonly DesiredPort[],
  type: WireBalancerType,
): HetznerPlan {
  const { balancer, ledger, request, now } = input;
  const { ports, skipped } = fitBesideHolds(input, due, type);
  const unlisted = balancer.services.filter((port) => !ports.some(samePort(port)));
  const handMade = unlisted.filter((port) => !ledger.has(entryOf(port)));
  const staying = unlisted.filter((port) => isHeld(input, entryOf(port)));
  const stale = unlisted.filter((port) => !handMade.includes(port) && !staying.includes(port));
  requireRoom(input, type, ports.length + handMade.length + staying.length);

  const steps: HetznerStep[] = [];
  const refusalEntries: string[] = [];
  let free = Math.max(type.max_services, balancer.load_balancer_type.max_services) - balancer.services.length;
  const reach = (port: DesiredPort, observed: WireService | undefined) =>
    observed ? planPortUpdate(balancer, observed, port) : [addition(balancer, port)];

  /** The old port comes back if the cloud refuses the new one. */
  function replace(old: WireService, port: DesiredPort, { change, write }: HetznerStep) {
    stale.splice(stale.indexOf(old), 1);
    const refusals = refusalsOf(ledger, JSON.stringify(port), now);
    const isAdded = change.action === "create";
    const summary = `replace port ${old.listen_port} with ${isAdded ? "port" : "the redirect to"} ${port.listen_port}`;
    refusalEntries.push(...refusals.entries);
    if (refusals.isPaused) {
      staying.push(old);
      skipped.push(refusedBefore(input, summary));
      return;
    }
    if (!isAdded) free++;
    steps.push({
      change: {
        action: "update",
        resource: "service",
        name: String(old.listen_port),
        summary,
        impact: "interrupts",
      },
      clearing: removal(balancer, old).write,
      write,
      undo: undoWith(balancer, refusals, [addition(balancer, asRequest(old))]),
    });
  }

  // Port 80 is given up before it is taken.
  for (const port of ports.toSorted((a, b) => Number(needsPort80(a)) - Number(needsPort80(b)))) {
    let observed = balancer.services.find(samePort(port));
    const holder = needsPort80(port) ? stale.find(needsPort80) : undefined;
    // A redirect can give up port 80 while its own port goes on serving.
    const rival = holder?.listen_port === 80 ? holder : undefined;
    if (holder && !rival) steps.push(...reach(withoutRedirect(holder), holder));
    if (rival && (observed || free > 0)) {
      // All but the redirect is tried while the old port still serves.
      steps.push(...reach(withoutRedirect(port), observed));
      if (!observed) free--;
      observed = withoutRedirect(port);
    }
    const [step] = reach(port, observed);
    if (!step) continue;
    const old = rival ?? (!observed && free <= 0 ? stale[0] : undefined);
    if (old) replace(old, port, step);
    else {
      steps.push(step);
      if (!observed) free--;
    }
  }
  return {
    steps: [...steps, ...stale.map((port) => removal(balancer, port))],
    made: [...[...ports, ...staying].map(entryOf), ...refusalEntries],
    skipped,
    warnings: handMade.map(({ listen_port }) => ({
      code: "foreign-part",
      message: `The balancer ${balancer.name} also listens on port ${listen_port}, which was not set up for Service ${request.service.key}.`,
      hint: "It is left alone. Remove it in the Hetzner Console if nobody needs it.",
    })),
  };
}

/** A new port waits if a held change is in its way. A refusal would keep the takeover from being recorded. */
function fitBesideHolds(input: EnsureInput, due: readonly DesiredPort[], type: WireBalancerType) {
  const { services } = input.balancer;
  const { key } = input.request.service;
  const held = services.filter((port) => isHeld(input, entryOf(port)));
  const existing = due.filter((port) => services.some(samePort(port)));
  const missing = due.filter((port) => !existing.includes(port));
  const isPort80Taken = [...held, ...existing].some(needsPort80);
  const blocked = missing.filter((port) => isPort80Taken && port.listen_port === 80);
  const room = type.max_services - held.length - existing.length;
  const isCramped = held.length > 0 || isHeld(input, "type");
  const crowdedOut = isCramped ? missing.filter((port) => !blocked.includes(port)).slice(room) : [];
  const waiting = [...blocked, ...crowdedOut];
  const skipped: Skipped[] = waiting.map(({ listen_port }) => ({
    code: "port-waiting",
    message: `Port ${listen_port} of Service ${key} is not added, because a change that would make room for it is held.`,
    hint: `See the held changes, and apply them with applyHeld: ["${key}"].`,
    retryable: false,
  }));
  const ports = due.filter((port) => !waiting.includes(port));
  return { ports: held.some(needsPort80) ? ports.map(withoutRedirect) : ports, skipped };
}

export function requireRoom({ desired, request }: CreateInput, type: WireBalancerType, ports: number): void {
  function requireFit(amount: number, noun: string, limit: number) {
    if (amount <= limit) return;
    const problem = `needs ${count(amount, noun)}, but a balancer of type ${type.name} holds ${limit}`;
    throw invalidService(request.service, problem, "Set a larger type with the type annotation.");
  }
  requireFit(ports, "port", type.max_services);
  requireFit(desired.uploadedCertificates.length, "certificate", type.max_assigned_certificates);
}

// One port

export const samePort = (port: WireService) => (other: WireService) => other.listen_port === port.listen_port;

const entryOf = ({ listen_port }: WireService) => entries.port(listen_port);

/** A redirect takes port 80 as well. */
const needsPort80 = ({ listen_port, http }: WireService) =>
  listen_port === 80 || http?.redirect_http === true;

const withoutRedirect = (port: WireService): WireService =>
  port.http?.redirect_http ? { ...port, http: { ...port.http, redirect_http: false } } : port;

export function withCertificates(ports: readonly DesiredPort[], ids: readonly number[]): DesiredPort[] {
  return ports.map((port) =>
    port.protocol === "https" ? { ...port, http: { ...port.http, certificates: [...ids] } } : port,
  );
}

/** Where Kubernetes allocates node ports unless it is told otherwise. */
const FIRST_NODE_PORT = 30_000;

/** A balancer's port with the Service's node ports and otherwise as it is, if the Service lists it. */
export function followNodePorts(observed: WireService, { labels }: WireBalancer, service: ServiceFacts) {
  const { listen_port, health_check: check, destination_port: before } = observed;
  const listed = service.ports.find(({ protocol, port }) => protocol === "TCP" && port === listen_port);
  if (!listed) return undefined;
  const probing = (changes: Partial<typeof check>): WireService => ({
    ...observed,
    destination_port: listed.nodePort,
    health_check: { ...check, ...changes },
  });
  if (service.annotations[keyOf("health-check-port")]?.trim() === String(check.port)) return probing({});
  if (check.port === before) return probing({ port: listed.nodePort });
  const isNodePort = check.port >= FIRST_NODE_PORT || before < FIRST_NODE_PORT;
  if (check.protocol === "tcp" || check.http?.path !== KUBE_PROXY_PATH || !isNodePort) return probing({});
  if (service.healthCheckNodePort) return probing({ port: service.healthCheckNodePort });
  // kube-proxy has closed the port that is probed. A probe that is held, or not ours yet, may have been set up by hand.
  const isOurProbe = readMark(labels) !== undefined && readHolds(labels).size === 0;
  return probing(isOurProbe ? { protocol: "tcp", port: listed.nodePort } : {});
}

// Its settings

/** A port's settings, flat and in one spelling. `undefined` is one that its protocol or its probe does not have. */
export function settingsOf({ protocol, proxyprotocol, http, health_check: check }: WireService) {
  const ifHTTP = <T>(value: T) => (protocol === "tcp" ? undefined : value);
  const ifHTTPS = <T>(value: T) => (protocol === "https" ? value : undefined);
  const ifProbed = <T>(value: T) => (check.protocol === "tcp" ? undefined : value);
  return {
    protocol,
    "uses-proxyprotocol": proxyprotocol,
    "http-sticky-sessions": ifHTTP(http?.sticky_sessions ?? false),
    "http-cookie-name": ifHTTP(http?.cookie_name ?? HTTP_DEFAULTS.cookie_name),
    "http-cookie-lifetime": ifHTTP(http?.cookie_lifetime ?? HTTP_DEFAULTS.cookie_lifetime),
    "http-timeout-idle": ifHTTP(http?.timeout_idle ?? HTTP_DEFAULTS.timeout_idle),
    "http-redirect-http": ifHTTPS(http?.redirect_http ?? false),
    certificates: ifHTTPS(http?.certificates?.toSorted((a, b) => a - b) ?? []),
    "health-check-protocol": check.protocol,
    "health-check-port": check.port,
    "health-check-interval": check.interval,
    "health-check-timeout": check.timeout,
    "health-check-retries": check.retries,
    "health-check-http-domain": ifProbed(check.http?.domain || null),
    "health-check-http-path": ifProbed(check.http?.path ?? PROBE_DEFAULTS.path),
    "health-check-http-validate-certificate": ifProbed(check.http?.tls ?? false),
    "http-status-codes": ifProbed(check.http?.status_codes?.toSorted() ?? PROBE_DEFAULTS.status_codes),
  };
}

type PortSetting = keyof ReturnType<typeof settingsOf>;

/** The settings that both have, with different values. */
export function differingSettings(observed: WireService, desired: DesiredPort): PortSetting[] {
  const [before, after] = [settingsOf(observed), settingsOf(desired)];
  return (Object.keys(after) as PortSetting[]).filter(
    (name) =>
      before[name] !== undefined &&
      after[name] !== undefined &&
      !isDeepStrictEqual(before[name], after[name]),
  );
}

/** The desired port, but with some settings as the observed one has them. */
function keeping(
  desired: DesiredPort,
  observed: WireService,
  isKept: (setting: PortSetting) => boolean,
): WireService {
  if (!differingSettings(observed, desired).some(isKept)) return desired;
  const [before, after] = [settingsOf(observed), settingsOf(desired)];
  function pick<Name extends PortSetting>(name: Name) {
    return after[name] === undefined || (isKept(name) && before[name] !== undefined)
      ? before[name]
      : after[name];
  }
  const [protocol, probe] = [pick("protocol"), pick("health-check-protocol")];
  const [interval, timeout] = [pick("health-check-interval"), pick("health-check-timeout")];
  // A kept timeout may not fit an interval that was edited, or the other way round.
  const fits = timeout <= interval || (isKept("health-check-interval") && isKept("health-check-timeout"));
  const timing = isKept("health-check-interval")
    ? { interval: fits ? interval : timeout, timeout }
    : { interval, timeout: fits ? timeout : interval };
  const http = {
    sticky_sessions: pick("http-sticky-sessions"),
    cookie_name: pick("http-cookie-name"),
    cookie_lifetime: pick("http-cookie-lifetime"),
    timeout_idle: pick("http-timeout-idle"),
    ...(protocol === "https" && {
      redirect_http: pick("http-redirect-http"),
      certificates: pick("certificates"),
    }),
  };
  const httpProbe = {
    domain: pick("health-check-http-domain"),
    path: pick("health-check-http-path"),
    tls: pick("health-check-http-validate-certificate"),
    status_codes: pick("http-status-codes"),
  };
  return {
    protocol,
    listen_port: desired.listen_port,
    destination_port: desired.destination_port,
    proxyprotocol: pick("uses-proxyprotocol"),
    health_check: {
      protocol: probe,
      port: pick("health-check-port"),
      ...timing,
      retries: pick("health-check-retries"),
      ...(probe !== "tcp" && { http: httpProbe }),
    },
    ...(protocol !== "tcp" && { http }),
  };
}

// Its steps

export function planPortUpdate(balancer: WireBalancer, observed: WireService, desired: DesiredPort) {
  const isMoved = observed.destination_port !== desired.destination_port;
  const fields = [...(isMoved ? ["the node port"] : []), ...differingSettings(observed, desired)];
  if (fields.length === 0) return [];
  return [portStep(balancer, "update", asRequest(desired), `change ${fields.join(", ")}`)];
}

const addition = (balancer: WireBalancer, port: DesiredPort) =>
  portStep(balancer, "create", port, `${port.protocol} to node port ${port.destination_port}`);

const removal = (balancer: WireBalancer, { listen_port }: WireService) =>
  portStep(balancer, "delete", { listen_port }, "is no longer a port of the Service");

const COMMANDS = { create: "add_service", update: "update_service", delete: "delete_service" };

function portStep(
  balancer: WireBalancer,
  action: keyof typeof COMMANDS,
  body: { listen_port: number },
  summary: string,
) {
  const change = { action, resource: "service", name: String(body.listen_port), summary } as const;
  return actionStep(
    balancer,
    COMMANDS[action],
    body,
    action === "delete" ? { ...change, impact: "interrupts" } : change,
  );
}

/** A reply has `null` where a request has nothing. */
function asRequest({ http, health_check: { http: probe, ...check }, ...port }: WireService): WireService {
  return {
    ...port,
    health_check: probe && check.protocol !== "tcp" ? { ...check, http: probe } : check,
    ...(http && port.protocol !== "tcp" && { http }),
  };
}
