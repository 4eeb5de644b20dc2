import { type Claimant, type Mark, markOf, type Ownership, type ServiceIdentity } from "@mooring/core/driver";
import type { WireBalancer } from "../api/octavia.ts";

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

/** The Go controller's name for a balancer, and its tag for each Service that uses one. */
export const goName = ({ clusterName, service }: Claimant) =>
  cut(`${GO_PREFIX}${clusterName}_${service.namespace}_${service.name}`);

/** Its name before v1.14. */
export const legacyName = ({ uid }: ServiceIdentity) => `a${uid.replaceAll("-", "")}`.slice(0, 32);

/** Whether a controller made the balancer for some Service, under either kind of name. */
export const isServiceName = (name: string) => name.startsWith(GO_PREFIX) || /^a[0-9a-f]{31}$/.test(name);

export const childName = (kind: "listener" | "pool" | "monitor", index: number, claimant: Claimant) =>
  cut(`${kind}_${index}_${goName(claimant)}`);

export const groupName = ({ uid, namespace, name }: ServiceIdentity) =>
  cut(`lb-sg-${uid}-${namespace}-${name}`);

export function markTag(claimant: Claimant): string {
  const { clusterID, namespace, name, uid } = markOf(claimant);
  return `mooring:${clusterID}:${namespace}:${name}:${uid}`;
}

/** Where there are no tags, the mark stands in the description. */
export function readMarks({ tags, description }: Pick<WireBalancer, "tags" | "description">): Mark[] {
  return [...(tags ?? []), ...(description?.split(" ") ?? [])].flatMap((word) => {
    const [, clusterID, namespace = "", name = "", uid = ""] =
      /^mooring:([^:]+):([^:]+):([^:]+):([^:]+)$/.exec(word) ?? [];
    return clusterID ? [{ clusterID, namespace, name, uid }] : [];
  });
}

/** Puts a mark at the end of a description, in place of any that it has. */
export function withMark(description: string, mark: string): string {
  return `${cut(description.replace(/ ?mooring:\S+/g, ""), MAX_BYTES - mark.length - 1)} ${mark}`;
}

/** Short enough to leave room for the words by which the Go controller knows a floating IP. */
export const shortMark = ({ clusterID, service }: Claimant) => `mooring:${clusterID}:${service.uid}`;

export function readShortMark(
  description: string | null | undefined,
): Pick<Mark, "clusterID" | "uid"> | undefined {
  const [, clusterID, uid = ""] = /(?:^| )mooring:([^:\s]+):([^:\s]+)$/.exec(description ?? "") ?? [];
  return clusterID ? { clusterID, uid } : undefined;
}

export function hasOurShortMark(
  description: string | null | undefined,
  { clusterID, service }: Claimant,
): boolean {
  const mark = readShortMark(description);
  return mark?.uid === service.uid && mark.clusterID === (clusterID ?? mark.clusterID);
}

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
  group: (claimant: Claimant) =>
    withMark(
      `Security Group for ${claimant.service.key} Service LoadBalancer in cluster ${claimant.clusterName}`,
      shortMark(claimant),
    ),
};

const membersPrefix = ({ uid }: ServiceIdentity) => `mooring-members:${uid}:`;

/**
 * Records the subnet and the monitor port that a Service's members were last given. The status tree shows
 * neither, and without this record each pool's members would need a request of their own.
 */
export function membersTag(service: ServiceIdentity, { subnetID, monitorPort }: MembersRecord): string {
  return cut(`${membersPrefix(service)}${subnetID ?? ""}:${monitorPort ?? ""}`);
}

export interface MembersRecord {
  readonly subnetID: string | undefined;
  readonly monitorPort: number | undefined;
}

export function readMembersTag(tag: string): MembersRecord | undefined {
  const [whole, subnetID, monitorPort] = /^mooring-members:[^:]+:(.*):(\d*)$/.exec(tag) ?? [];
  return whole
    ? { subnetID: subnetID || undefined, monitorPort: Number(monitorPort) || undefined }
    : undefined;
}

/** Stands in for the members' tag until an adoption is finished, so that a later call goes on in the same way. */
export const adoptionTag = (service: ServiceIdentity, grounds: Ownership) => membersPrefix(service) + grounds;

export const isMembersTag = (tag: string, service: ServiceIdentity) => tag.startsWith(membersPrefix(service));
