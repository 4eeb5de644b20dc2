import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import { canonicalIP, familyOf, type IPFamily, type IPRange, parseCIDR } from "../net/ip.ts";
import { quote } from "../text/format.ts";
import { BALANCER_KIND, readOwnerIdentity } from "./balancer-for.ts";
import { LABEL_VALUE } from "./labels.ts";
import type { Owner } from "./owner.ts";

/** Which Service this is. That is all it takes to find and delete its balancer, however broken its spec. */
export interface ServiceIdentity {
  /** Both fit a label. For an owner of another kind they hold that kind, and are unlike any Service's. */
  readonly namespace: string;
  readonly name: string;
  /** As in a mark, and absent for a Service. */
  readonly kind?: string | undefined;
  /** The object that was given to `balancerFor`, under its own names. */
  readonly owner?: Omit<Owner, "uid"> | undefined;
  /** `namespace/name`, after `Kind/` unless it is a Service. */
  readonly key: string;
  readonly uid: string;
  readonly annotations: Readonly<Record<string, string>>;
  /** The addresses in its status. */
  readonly publishedIPs: readonly string[];
  /** Its status shows a host name in place of addresses. */
  readonly publishesHostname: boolean;
  readonly loadBalancerIP: string | undefined;
  /** The first of `spec.ipFamilies`, if that can be read. */
  readonly primaryFamily?: IPFamily | undefined;
}

/** A port of a Service, with its defaults filled in. */
export interface ServicePort {
  readonly protocol: "TCP" | "UDP" | "SCTP";
  readonly port: number;
  readonly nodePort: number;
}

/** What a Service asks of its balancer, in any cloud. */
export interface ServiceFacts extends ServiceIdentity {
  readonly ports: readonly ServicePort[];
  /** The primary one first. */
  readonly families: readonly [IPFamily, ...IPFamily[]];
  /** Empty when everyone may connect. */
  readonly sourceRanges: readonly IPRange[];
  readonly clientAffinity: boolean;
  /** Set under `externalTrafficPolicy: Local`. */
  readonly healthCheckNodePort: number | undefined;
}

export const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";

// These become labels and tags, and the API server allows nothing that would not fit one.
const markable = z.string().regex(LABEL_VALUE, "expected up to 63 letters, digits and dashes");

const ipFamilies = z.array(z.enum(["IPv4", "IPv6"])).nullish();

const identitySchema = z.object({
  kind: z.literal("Service").nullish(),
  metadata: z.object({
    name: markable,
    namespace: markable.nullish(),
    uid: markable.max(48),
    annotations: z.record(z.string(), z.string("expected a string; in YAML, put it in quotes")).nullish(),
  }),
  spec: z
    .object({ loadBalancerIP: z.string().nullish(), ipFamilies: ipFamilies.catch(undefined) })
    .nullish()
    .catch(undefined),
  status: z
    .object({
      loadBalancer: z
        .object({
          ingress: z.array(z.object({ ip: z.string().nullish(), hostname: z.string().nullish() })).nullish(),
        })
        .nullish(),
    })
    .nullish(),
});

const portNumber = z.int().min(1).max(65_535);

const specSchema = z.object({
  spec: z.object({
    type: z.literal("LoadBalancer").nullish(),
    ports: z
      .array(
        z.object({
          protocol: z.enum(["TCP", "UDP", "SCTP"]).nullish(),
          port: portNumber,
          nodePort: portNumber.or(z.literal(0)).nullish(),
        }),
      )
      .min(1, "expected at least one port"),
    ipFamilies,
    loadBalancerIP: z
      .string()
      .refine((ip) => ip === "" || familyOf(ip), "expected an IP address")
      .nullish(),
    loadBalancerSourceRanges: z.array(z.string()).nullish(),
    sessionAffinity: z.enum(["None", "ClientIP"]).nullish(),
    externalTrafficPolicy: z.enum(["Cluster", "Local"]).nullish(),
    healthCheckNodePort: portNumber.or(z.literal(0)).nullish(),
  }),
});

/** Reads only what names a Service, and its annotations, so it works for one whose spec is invalid. */
export function readServiceIdentity(service: unknown): ServiceIdentity {
  const input = Object(service);
  if (input.kind === BALANCER_KIND && input.ownerType) {
    const named = readOwnerIdentity(input);
    const metadata = { ...input.metadata, namespace: named.namespace, name: named.name };
    return { ...identityOf({ ...input, kind: undefined, metadata }, named.key), ...named };
  }
  return identityOf(service, "Service");
}

function identityOf(service: unknown, subject: string): ServiceIdentity {
  const { metadata, spec, status } = validate(identitySchema, service, {
    subject,
    code: "invalid-service",
    hint: "Pass the Service as the API server returns it, or what balancerFor gives for another kind. Its name and UID are what mark its balancer.",
  });
  const namespace = metadata.namespace ?? "default";
  return {
    namespace,
    name: metadata.name,
    key: `${namespace}/${metadata.name}`,
    uid: metadata.uid,
    annotations: metadata.annotations ?? {},
    publishesHostname: status?.loadBalancer?.ingress?.some(({ ip, hostname }) => hostname && !ip) === true,
    loadBalancerIP: spec?.loadBalancerIP ? canonicalIP(spec.loadBalancerIP) : undefined,
    primaryFamily: spec?.ipFamilies?.[0],
    publishedIPs: status?.loadBalancer?.ingress?.flatMap(({ ip }) => (ip ? [canonicalIP(ip)] : [])) ?? [],
  };
}

type Spec = z.output<typeof specSchema>["spec"];

/** Told of each port or source range that cannot be used. If it returns, that one is left out. */
type OnProblem = (problem: string, hint: string) => void;

/** Reads a Service, or throws an error that names the invalid field. */
export function readService(service: unknown): ServiceFacts {
  const identity = readServiceIdentity(service);
  const { spec } = validate(specSchema, service, {
    subject: `Service ${identity.key}`,
    code: "invalid-service",
    hint: "Correct the named field. If the Service should no longer have a balancer, call delete instead.",
  });
  return factsOf(identity, spec, (problem, hint) => {
    throw invalidService(identity, problem, hint);
  });
}

/** As much of a Service as can be read, for a call that changes only backends. */
export function readServiceLeniently(service: unknown): ServiceFacts {
  const identity = readServiceIdentity(service);
  const spec = Object(Object(service).spec);
  const fields = Object.entries(specSchema.shape.spec.shape);
  const readable = fields.map(([name, schema]) => [name, schema.safeParse(spec[name]).data]);
  return factsOf(identity, Object.fromEntries(readable), () => {});
}

function factsOf(identity: ServiceIdentity, spec: Partial<Spec>, onProblem: OnProblem): ServiceFacts {
  const [family = "IPv4", ...otherFamilies] = spec.ipFamilies ?? [];
  return {
    ...identity,
    ports: readPorts(identity, spec.ports ?? [], onProblem),
    families: [family, ...otherFamilies],
    sourceRanges: readSourceRanges(identity, spec.loadBalancerSourceRanges ?? [], onProblem),
    clientAffinity: spec.sessionAffinity === "ClientIP",
    healthCheckNodePort: (spec.externalTrafficPolicy === "Local" && spec.healthCheckNodePort) || undefined,
  };
}

function readPorts({ owner }: ServiceIdentity, listed: Spec["ports"], onProblem: OnProblem): ServicePort[] {
  const ports = new Map<string, ServicePort>();
  for (const { port, nodePort, ...rest } of listed) {
    const protocol = rest.protocol ?? "TCP";
    const name = `${port}/${protocol}`;
    if (ports.has(name)) onProblem(`lists port ${name} twice`, "List each port once.");
    else if (nodePort) ports.set(name, { protocol, port, nodePort });
    else {
      const hint = `The balancer sends traffic to node ports. Set nodePort${owner ? "" : ", or allocateLoadBalancerNodePorts: true"}.`;
      onProblem(`has no nodePort for port ${name}`, hint);
    }
  }
  return [...ports.values()];
}

function readSourceRanges(
  service: ServiceIdentity,
  inSpec: readonly string[],
  onProblem: OnProblem,
): IPRange[] {
  const annotated = service.annotations[SOURCE_RANGES]?.trim();
  const texts = inSpec.length > 0 || !annotated ? inSpec : annotated.split(",");
  return texts.flatMap((text) => {
    const range = parseCIDR(text.trim());
    const hint = "Write each source range as a CIDR, such as 192.0.2.0/24, or 192.0.2.7/32 for one address.";
    if (!range) onProblem(`has the source range ${quote(text)}, which is not a CIDR`, hint);
    return range ?? [];
  });
}

/** `problem` continues the sentence "Service namespace/name …". */
export function invalidService(service: ServiceIdentity, problem: string, hint: string): CloudError {
  return new CloudError(`Service ${service.key} ${problem}.`, { code: "invalid-service", hint });
}

/** For a valid request that this cloud cannot grant. `problem` continues "Service namespace/name …". */
export function unsupportedService(service: ServiceIdentity, problem: string, hint: string): CloudError {
  return new CloudError(`Service ${service.key} ${problem}.`, { code: "unsupported", hint });
}
