import {
  type Claimant,
  type Mark,
  markOf,
  type Ownership,
  type ServiceIdentity,
  type ServicePort,
} from "@mooring/core/driver";
import type { WireBalancer, WireListener, WirePool } from "../api/octavia.ts";

export const GO_PREFIX = "kube_service_";

export const GO_FLOATING_IP_TEXT = "Floating IP for Kubernetes external service";

const MAX_BYTES = 255;

/** Cuts to Octavia's and Neutron's limit, and never inside a character. */
export function cut(text: string, bytes = MAX_BYTES): string {
  return Buffer.from(text)
    .subarray(0, bytes)
    .toString()
    .replace(/\ufffd$/, "");
}

// Names

/** The Go controller's name for a balancer, and its tag for each Service that uses one. */
export const goName = ({ clusterName, service }: Claimant) =>
  cut(`${GO_PREFIX}${clusterName}_${service.namespace}_${service.name}`);

/** For an owner of another kind: the Go name that it had if it once posed as a Service. */
export function posedGoName({ service, ...claimant }: Claimant): string | undefined {
  const { owner } = service;
  return owner && goName({ ...claimant, service: { ...service, namespace: "default", ...owner } });
}

/** The cluster's name in a Go name or tag, if that is of a Service with this namespace and name. */
export function clusterNameIn(text: string, { namespace, name }: ServiceIdentity): string | undefined {
  const ending = `_${namespace}_${name}`;
  const fits = text.startsWith(GO_PREFIX) && text.endsWith(ending);
  return (fits && text.slice(GO_PREFIX.length, -ending.length)) || undefined;
}

/** Its name before v1.14. */
export const legacyName = ({ uid }: ServiceIdentity) => `a${uid.replaceAll("-", "")}`.slice(0, 32);

/** Whether a controller made the balancer for some Service, under either kind of name. */
export const isServiceName = (name: string) => name.startsWith(GO_PREFIX) || /^a[0-9a-f]{31}$/.test(name);

export const childName = (kind: "listener" | "pool" | "monitor", index: number, claimant: Claimant) =>
  cut(`${kind}_${index}_${goName(claimant)}`);

/** Pools have no tags, so only its name says which Service one was made for, and for which of its ports. */
export function portIndexOf({ name }: WirePool, goTags: readonly string[]): number | undefined {
  const [prefix, index] = /^pool_(\d+)_/.exec(name ?? "") ?? [];
  return prefix && goTags.some((tag) => name === cut(prefix + tag)) ? Number(index) : undefined;
}

/** The UID keeps kinds apart, so an owner that once posed as a Service keeps its group. */
export function groupName({ uid, owner, ...service }: ServiceIdentity): string {
  const { namespace = "default", name } = owner ?? service;
  return cut(`lb-sg-${uid}-${namespace}-${name}`);
}

type Port = Pick<ServicePort, "port" | "protocol">;

/** Such as `80/TCP`. It matches a port of the Service to its listener, also in marks. */
export const portName = ({ port, protocol }: Port) => `${port}/${protocol}`;

/** TCP also for an HTTP listener: Octavia allows one listener for each port and transport. */
export const portOf = ({ protocol, protocol_port }: WireListener): Port => ({
  port: protocol_port,
  protocol: protocol === "UDP" || protocol === "SCTP" ? protocol : "TCP",
});

export const portNameOf = (listener: WireListener) => portName(portOf(listener));

// The marks on a balancer

/** Any kind but Service follows the cluster's ID. Release 0.1.0 then sees another cluster's mark, and no orphan. */
const scopeOf = ({ clusterID = "", service: { kind } }: Claimant) =>
  kind ? `${clusterID}/${kind}` : clusterID;

function readScope(scope: string): Pick<Mark, "clusterID" | "kind"> {
  const [clusterID = "", kind] = scope.split("/");
  return { clusterID, ...(kind && { kind }) };
}

export function markTag(claimant: Claimant): string {
  const { namespace, name, uid } = markOf(claimant);
  return `mooring:${scopeOf(claimant)}:${namespace}:${name}:${uid}`;
}

type Marked = Pick<WireBalancer, "tags" | "description">;

/** Where there are no tags, marks and notes stand in the description. */
const wordsOf = ({ tags, description }: Marked) => [...(tags ?? []), ...(description?.split(" ") ?? [])];

export function readMarks(balancer: Marked): Mark[] {
  return wordsOf(balancer).flatMap((word) => {
    const [, scope, namespace = "", name = "", uid = ""] =
      /^mooring:([^:]+):([^:]+):([^:]+):([^:]+)$/.exec(word) ?? [];
    return scope ? [{ ...readScope(scope), namespace, name, uid }] : [];
  });
}

/** Puts marks and notes at the end of a description, in place of any that it has. */
export function withMark(description: string, mark: string): string {
  return `${cut(description.replace(/ ?mooring(-[a-z]+)?:\S+/g, ""), Math.max(0, MAX_BYTES - mark.length - 1))} ${mark}`;
}

// The descriptions of floating IPs and security groups

/** Short enough to leave room for the words by which the Go controller knows a floating IP. */
export const shortMark = (claimant: Claimant) => `mooring:${scopeOf(claimant)}:${claimant.service.uid}`;

export function readShortMark(
  description: string | null | undefined,
): Pick<Mark, "clusterID" | "kind" | "uid"> | undefined {
  const [, scope, uid = ""] = /(?:^| )mooring:([^:\s]+):([^:\s]+)$/.exec(description ?? "") ?? [];
  return scope ? { ...readScope(scope), uid } : undefined;
}

export function hasOurShortMark(
  description: string | null | undefined,
  { clusterID, service }: Claimant,
): boolean {
  const mark = readShortMark(description);
  return mark?.uid === service.uid && mark.clusterID === (clusterID ?? mark.clusterID);
}

/** The `namespace/name` in the description of a floating IP or a security group. */
export const serviceKeyIn = (description: string | null | undefined) =>
  /(?:external service|Security Group for) (\S+\/\S+) /.exec(description ?? "")?.[1];

/** A security group's description as the Go controller writes it. */
export const goGroupText = ({ service, clusterName }: Claimant) =>
  `Security Group for ${service.key} Service LoadBalancer in cluster ${clusterName}`;

export const descriptions = {
  balancer: ({ service, clusterName }: Claimant) =>
    cut(`Kubernetes external service ${service.key} from cluster ${clusterName}`),
  floatingIP: (claimant: Claimant) =>
    withMark(
      `${GO_FLOATING_IP_TEXT} ${claimant.service.key} from cluster ${claimant.clusterName}`,
      shortMark(claimant),
    ),
  /** Has neither our mark nor the Go controller's words, so nobody releases it. */
  keptFloatingIP: ({ service, clusterName }: Claimant) =>
    cut(`Kept from Service ${service.key} of cluster ${clusterName}`),
  group: (claimant: Claimant) => withMark(goGroupText(claimant), shortMark(claimant)),
};

// Notes

/** What a balancer records about one of its Services, beside the mark. */
type NoteKind = "members" | "held" | "joined" | "restored" | "renamed" | "group";

export const note = (kind: NoteKind, uid: string, value = "") => cut(`mooring-${kind}:${uid}:${value}`);

export const uidOfNote = (tag: string) => /^mooring-[a-z]+:([^:]+):/.exec(tag)?.[1] ?? "";

export function readNotes(balancer: Marked, kind: NoteKind, uid: string): string[] {
  const prefix = note(kind, uid);
  return wordsOf(balancer).flatMap((word) => (word.startsWith(prefix) ? word.slice(prefix.length) : []));
}

export interface MembersRecord {
  readonly subnetID: string | undefined;
  readonly monitorPort: number | undefined;
}

/**
 * Records the subnet and the monitor port that a Service's members were last given. The status tree shows
 * neither, and without this record each pool's members would need a request of their own.
 */
export function membersTag({ uid }: ServiceIdentity, { subnetID, monitorPort }: MembersRecord): string {
  return note("members", uid, `${subnetID ?? ""}:${monitorPort ?? ""}`);
}

export function readMembersRecord(balancer: Marked, { uid }: ServiceIdentity): MembersRecord | undefined {
  const [whole, subnetID, monitorPort] =
    /^(.*):(\d*)$/.exec(readNotes(balancer, "members", uid)[0] ?? "") ?? [];
  return whole
    ? { subnetID: subnetID || undefined, monitorPort: Number(monitorPort) || undefined }
    : undefined;
}

/** Stands in for the members' tag until an adoption is finished, so that a later call goes on in the same way. */
export const adoptionTag = ({ uid }: ServiceIdentity, grounds: Ownership) => note("members", uid, grounds);

export const isMembersTag = (tag: string, { uid }: ServiceIdentity) => tag.startsWith(note("members", uid));

// Trial listeners

/**
 * A disabled listener on a spare port. It shows that Octavia accepts a listener while the old one holds the real port.
 * Its name, description and source ranges record the old one, so that any later run can put that back.
 */
export interface Trial {
  readonly listener: WireListener;
  /** The name of the real port. */
  readonly standsFor: string;
  /** The old listener. What is not recorded is as the trial has it. */
  readonly former: WireListener;
}

/** The fields in which a trial listener records the old one. */
export function trialFields(former: WireListener) {
  const forwards = former.insert_headers?.["X-Forwarded-For"] === "true" ? "forwarded" : "";
  return {
    name: `mooring-trial:${portNameOf(former)}:${former.protocol}:${former.id}:${former.default_pool_id}:${forwards}`,
    description: former.default_tls_container_ref ?? "",
    allowed_cidrs: former.allowed_cidrs ?? undefined,
  };
}

export function readTrial(listener: WireListener): Trial | undefined {
  const [, standsFor, port, protocol = "", id = "", poolID, forwards] =
    /^mooring-trial:((\d+)\/\w+):(\w+):([^:]+):([^:]+):(forwarded)?$/.exec(listener.name ?? "") ?? [];
  if (!standsFor) return undefined;
  const former = {
    ...listener,
    // Only the trial is disabled.
    admin_state_up: true,
    id,
    protocol,
    protocol_port: Number(port),
    default_pool_id: poolID,
    default_tls_container_ref: listener.description || undefined,
    insert_headers: forwards ? { "X-Forwarded-For": "true" } : undefined,
  };
  return { listener, standsFor, former };
}
