import { createHash } from "node:crypto";
import { z } from "zod";
import type { OwnerLike, ServiceLike } from "../contract/kubernetes.ts";
import type { BalancerOwner } from "../contract/load-balancer.ts";
import { validate } from "../errors/validate.ts";
import { LABEL_VALUE } from "./labels.ts";
import { type Owner, readOwner } from "./owner.ts";

/** What an object other than a Service asks of its balancer. */
export interface BalancerSpec {
  /** Traffic to each `port` goes to `nodePort` on the Nodes. The default protocol is TCP. */
  readonly ports: readonly {
    readonly port: number;
    readonly nodePort: number;
    readonly protocol?: "TCP" | "UDP" | "SCTP" | undefined;
  }[];
  /** The cloud's annotations, as on a Service, and those that earlier results asked you to keep. */
  readonly annotations?: Readonly<Record<string, string>> | undefined;
  /** Who may connect, as CIDRs. Default: everyone. */
  readonly sourceRanges?: readonly string[] | undefined;
  /** The `status` of the last result. It says which addresses clients know, as a Service's status does. */
  readonly status?: NonNullable<ServiceLike["status"]>["loadBalancer"];
}

/** The `kind` of what `balancerFor` gives. A release that cannot tell it from a Service refuses it. */
export const BALANCER_KIND = "Balancer";

const markableSchema = z.object({
  kind: z.string().regex(/^[A-Za-z]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$/, "expected a kind such as Gateway"),
  namespace: z.string().regex(LABEL_VALUE, "expected a namespace").optional(),
  name: z.string().regex(/^[^/\s]+$/, "expected a name without slashes or spaces"),
  uid: z.string().regex(LABEL_VALUE, "expected a UID").max(40),
});

function readMarkableOwner(input: unknown): Owner {
  const owner = readOwner(input);
  const hint = "Pass the object as the API server returns it.";
  validate(markableSchema, owner, { subject: "owner of a balancer", code: "invalid-argument", hint });
  return owner;
}

/**
 * Describes the balancer of any object, in the form that the methods of `loadBalancer` take. To find or delete the
 * balancer, the owner is enough. A bad port is refused by `ensure` and not here, so that `update` still works.
 *
 * @example
 * await cloud.loadBalancer.ensure(balancerFor(gateway, { ports: [{ port: 443, nodePort: 30443 }] }), nodes);
 */
export function balancerFor(owner: OwnerLike, spec: BalancerSpec = { ports: [] }): ServiceLike {
  const { group, kind, ...metadata } = readMarkableOwner(owner);
  const { ports, annotations, sourceRanges, status } = validate(specKeys, spec, {
    subject: `balancer of the ${kind} ${metadata.name}`,
    code: "invalid-argument",
    hint: "Pass { ports }, and optionally annotations, sourceRanges and status.",
  }) as BalancerSpec;
  return {
    ...(isService({ group, kind })
      ? { kind }
      : { kind: BALANCER_KIND, ownerType: { apiVersion: owner.apiVersion, kind } }),
    metadata: { ...metadata, annotations },
    spec: { ports, loadBalancerSourceRanges: sourceRanges },
    status: { loadBalancer: status },
  };
}

// A misspelt `sourceRanges` would open the balancer to everyone.
const anything = z.unknown().optional();
const specKeys = z.strictObject({
  ports: anything,
  annotations: anything,
  sourceRanges: anything,
  status: anything,
});

// The owner in marks and names. No Service has a dot in its namespace or name, so none can be mistaken for one of these.

const CLUSTER_WIDE = "cluster.wide";
const LONGEST_LABEL = 63;
/** What an OpenStack tag has left for kind, namespace and name, beside the longest cluster ID and UID. */
const ROOM_IN_A_MARK = 138;
const DIGEST_LENGTH = 8;
const MARKED_NAME = /^([A-Za-z][^.]*)(?:\.(.*))?\.[0-9a-f]{8}$/;

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, DIGEST_LENGTH);

/** Such as `Gateway.gateway.networking.k8s.io`. If that is too long for a label, a digest stands for the group. */
function markedKind(kind: string, group: string): string {
  const whole = group ? `${kind}.${group}` : kind;
  return LABEL_VALUE.test(whole)
    ? whole
    : `${kind.slice(0, LONGEST_LABEL - DIGEST_LENGTH - 1)}_${digestOf(whole)}`;
}

/** Such as `Gateway.web.719f8976`. The digest keeps apart two groups' kinds, and names that had to be cut. */
function markedName(marked: { kind: string; namespace: string }, name: string): string {
  const room = Math.min(LONGEST_LABEL, ROOM_IN_A_MARK - marked.kind.length - marked.namespace.length);
  const readable = `${marked.kind.split(/[._]/)[0]}.${name.replace(/[^\w.-]/g, "-")}`;
  return `${readable.slice(0, room - DIGEST_LENGTH - 1)}.${digestOf(`${marked.kind}/${name}`)}`;
}

/** Names the owner in what `balancerFor` gave, as a Service's identity does. */
export function readOwnerIdentity({ ownerType, metadata }: { ownerType?: unknown; metadata?: unknown }) {
  const { uid, ...owner } = readMarkableOwner({ ...Object(ownerType), metadata });
  const marked = { kind: markedKind(owner.kind, owner.group), namespace: owner.namespace ?? CLUSTER_WIDE };
  return { ...marked, name: markedName(marked, owner.name), key: keyOf(owner), uid, owner };
}

export const isService = ({ group, kind }: Pick<BalancerOwner, "group" | "kind">) =>
  group === "" && kind === "Service";

/** As `adopt` and `applyHeld` take it: `default/web` for a Service, and `Gateway/default/web` for any other kind. */
export function keyOf(owner: Omit<BalancerOwner, "uid">): string {
  return [!isService(owner) && owner.kind, owner.namespace, owner.name].filter(Boolean).join("/");
}

/** Whom a mark stands for, as far as it says. A mark may lack the name, and a driver may not store the kind. */
export function ownerOfMark(mark: {
  readonly uid: string;
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
}): BalancerOwner {
  const { uid, namespace = "", name = "" } = mark;
  const [, kindInName, realName = ""] = MARKED_NAME.exec(name) ?? [];
  const place = namespace && namespace !== CLUSTER_WIDE && { namespace };
  if (!mark.kind) {
    if (kindInName) return { kind: kindInName, ...place, uid };
    return { group: "", kind: "Service", ...place, ...(name && { name }), uid };
  }
  const [, kind = "", separator, group = ""] = /^([^._]+)([._])?(.*)$/.exec(mark.kind) ?? [];
  const isWhole = markedName({ kind: mark.kind, namespace }, realName) === name;
  return { ...(separator !== "_" && { group }), kind, ...place, ...(isWhole && { name: realName }), uid };
}
