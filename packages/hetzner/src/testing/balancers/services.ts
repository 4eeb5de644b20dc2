import { z } from "zod";
import type { Effect } from "../actions.ts";
import { checkCertificates } from "../certificates.ts";
import type { Project } from "../cloud.ts";
import { ApiError, invalidInput, limitExceeded, refuse } from "../errors.ts";
import type { FakeHealthCheck, FakeLoadBalancer, FakeService } from "../records.ts";
import { idField } from "../requests.ts";

const port = z.int().min(1).max(65_535);

const probeFields = z.strictObject({
  domain: z
    .string()
    .max(128)
    .regex(/^[^\s%\\]*$/)
    .nullable(),
  path: z.string().max(256).regex(/^\S+$/),
  response: z.string().max(256),
  status_codes: z.array(z.string()).max(20),
  tls: z.boolean(),
});

const healthCheckFields = z.strictObject({
  protocol: z.enum(["tcp", "http"]),
  port,
  interval: z.int().min(3).max(60),
  timeout: z.int().min(1).max(60),
  retries: z.int().min(1).max(5),
  http: probeFields.partial(),
});

const httpFields = z.strictObject({
  cookie_name: z.string().min(1).max(100),
  cookie_lifetime: z.int().min(30).max(86_400),
  timeout_idle: z.int().min(30).max(300),
  sticky_sessions: z.boolean(),
  redirect_http: z.boolean(),
  certificates: z.array(idField),
});

const serviceFields = z.strictObject({
  protocol: z.enum(["tcp", "http", "https"]),
  listen_port: port,
  destination_port: port,
  proxyprotocol: z.boolean(),
  health_check: healthCheckFields.partial(),
  http: httpFields.partial(),
});

/** The document requires more, but Hetzner's own clients leave the rest out and get defaults. */
export const addServiceBody = serviceFields.partial().required({ protocol: true });
export const updateServiceBody = serviceFields.partial().extend({ listen_port: port });
export const deleteServiceBody = z.strictObject({ listen_port: port });

type Changes = z.output<typeof updateServiceBody>;

export function addService(
  balancer: FakeLoadBalancer,
  input: z.output<typeof addServiceBody>,
  project: Project,
): Effect {
  const service = merge(defaultService(input), input);
  refusePortClash(service, balancer.services, 412);
  checkCertificates(project, balancer, [...balancer.services, service]);
  if (balancer.services.length >= balancer.load_balancer_type.max_services) {
    throw limitExceeded("services_per_load_balancer");
  }
  return () => balancer.services.push(service);
}

export function updateService(balancer: FakeLoadBalancer, changes: Changes, project: Project): Effect {
  const old = findService(balancer, changes.listen_port);
  const service = merge(old, changes);
  const index = balancer.services.indexOf(old);
  refusePortClash(service, balancer.services.toSpliced(index, 1), 422);
  checkCertificates(project, balancer, balancer.services.with(index, service));
  return () => balancer.services.splice(index, 1, service);
}

export function deleteService(
  balancer: FakeLoadBalancer,
  { listen_port }: z.output<typeof deleteServiceBody>,
): Effect {
  const index = balancer.services.indexOf(findService(balancer, listen_port));
  return () => balancer.services.splice(index, 1);
}

function findService(balancer: FakeLoadBalancer, listenPort: number): FakeService {
  const service = balancer.services.find(({ listen_port }) => listen_port === listenPort);
  if (!service) throw invalidInput("listen_port", `no service listens on port ${listenPort}`);
  return service;
}

/** The document gives this one code a different status on adding and on updating. */
function refusePortClash(service: FakeService, others: readonly FakeService[], status: number): void {
  const clash = others.flatMap(portsOf).find((used) => portsOf(service).includes(used));
  if (clash) throw new ApiError("source_port_already_used", `port ${clash} is already in use`, { status });
}

/** Redirecting to HTTPS takes port 80 as well. */
const portsOf = ({ listen_port, http }: FakeService) =>
  http?.redirect_http ? [listen_port, 80] : [listen_port];

const DEFAULT_PORTS = { tcp: [], http: [80, 80], https: [443, 80] };

function defaultService(input: z.output<typeof addServiceBody>): FakeService {
  const { protocol } = input;
  const [listen, destination] = DEFAULT_PORTS[protocol];
  const listen_port = input.listen_port ?? listen ?? refuse("listen_port", "is required for tcp");
  const destination_port =
    input.destination_port ?? destination ?? refuse("destination_port", "is required for tcp");
  const timing = { interval: 15, timeout: 10, retries: 3 };
  const health_check = {
    protocol: protocol === "tcp" ? "tcp" : "http",
    port: destination_port,
    ...timing,
  } as const;
  return { protocol, listen_port, destination_port, proxyprotocol: false, health_check };
}

/** Fields that are left out keep their values, at every depth. */
function merge(
  { http: oldHTTP, ...old }: FakeService,
  { http, health_check, ...changes }: Partial<Changes>,
): FakeService {
  const service = { ...old, ...changes, health_check: mergeHealthCheck(old.health_check, health_check) };
  if (http?.redirect_http && service.protocol !== "https") {
    throw invalidInput("http.redirect_http", "is only available for https");
  }
  if (http?.certificates?.length && service.protocol !== "https")
    refuse("http.certificates", "is only available for https");
  if (service.protocol === "tcp") return withoutHTTP(service, http, "http");
  const cookies = { cookie_name: "HCLBSTICKY", cookie_lifetime: 300, sticky_sessions: false };
  const noTLS = { redirect_http: false, certificates: [] };
  const merged = { ...cookies, ...noTLS, timeout_idle: 50, ...oldHTTP, ...http };
  return { ...service, http: service.protocol === "https" ? merged : { ...merged, ...noTLS } };
}

function mergeHealthCheck(
  { http: oldProbe, ...old }: FakeHealthCheck,
  { http: probe, ...changes }: Changes["health_check"] = {},
): FakeHealthCheck {
  const check = { ...old, ...changes };
  if (check.timeout > check.interval)
    throw invalidInput("health_check.timeout", "must not exceed the interval");
  if (check.protocol === "tcp") return withoutHTTP(check, probe, "health_check.http");
  const defaults = { domain: "", path: "/", response: "", status_codes: ["2??", "3??"], tls: false };
  return { ...check, http: { ...defaults, ...oldProbe, ...probe } };
}

/** Clients send an empty `http` with TCP. One that asks for something would be lost. */
function withoutHTTP<T>(settings: T, http: object | undefined, field: string): T {
  const isSet = (value: unknown) => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  if (Object.values(http ?? {}).some(isSet)) refuse(field, "is not available for tcp");
  return settings;
}
