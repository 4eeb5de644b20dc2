import type { Notice } from "@mooring/core";
import { count, listSome } from "@mooring/core/driver";
import { AUTOSCALER_TAINT } from "@mooring/core/internal";
import { hasTaint, isReady } from "../cluster/nodes.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import { hasCode, isElsewhere, type ObservedNode } from "../observe/observer.ts";
import type { Settings } from "../settings.ts";
import type { NodeWithKubelet } from "./kubelet.ts";

/** Set by an operator: this Node may be deleted although deletion has halted. */
const ALLOW_DELETION = "mooring.allow-deletion";
/** Set by us on a Node that heartbeated after it read `gone`. Being on the Node, it outlasts a restart. */
const DELETION_HALTED = "mooring.deletion-halted";
/** Set with it, and left when an operator lifts the halt, so that the next heartbeat does not bring it back. */
const HEARTBEAT_AFTER_GONE = "mooring.heartbeat-after-gone";

/** How long the cloud and the kubelets must agree before a halt ends by itself. */
const DOUBT_MS = 3_600_000;
/** Kubernetes has taken Ready from a dead Node well within this time. */
const STILL_READY_MS = 300_000;

/** With these, whoever manages a Node says that it is on its way out. */
const LEAVING_TAINTS = [
  // Not DeletionCandidateOfClusterAutoscaler, which only says that a Node is unneeded at the moment.
  AUTOSCALER_TAINT,
  "karpenter.sh/disrupted",
  // Karpenter's v1beta1. Before that it had no taint, and a deletionTimestamp was its announcement.
  "karpenter.sh/disruption",
  "node.cluster.x-k8s.io/outdated-revision",
];

const has = (node: Node, annotation: string) => node.metadata.annotations?.[annotation] !== undefined;

export const haltsDeletion = (node: Node) => has(node, DELETION_HALTED);
export const hasHaltedBefore = (node: Node) => has(node, HEARTBEAT_AFTER_GONE);
export const isExempt = (node: Node) =>
  node.metadata.annotations?.[ALLOW_DELETION] === "true" || isAnnounced(node);

/** Decides from the whole cluster's answers whether a `gone` can be acted on. */
export class Guard {
  readonly #settings: Settings;
  #hasWitness = false;
  #heartbeatAfterGone: Notice | undefined;
  #tooManyGone: Notice | undefined;
  /** Nodes that read `gone` in too large a number. An outage ends bit by bit, so each must be accounted for. */
  #crowd = new Set<string>();
  /** The limit that they exceeded. */
  #limit = 0;
  /** When one of those last proved to be alive. */
  #outageAt = Number.NEGATIVE_INFINITY;
  /** Nodes that have been gone for so long that their number says nothing. */
  #longGone = new Set<string>();
  /** Nodes that cause a `heartbeat-after-gone`. */
  #halting = new Set<string>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Why no Node is deleted, bar those that are exempt. */
  get halt(): Notice | undefined {
    return this.#heartbeatAfterGone ?? this.#tooManyGone;
  }

  review(observed: readonly NodeWithKubelet[]): void {
    const now = this.#settings.clock.now();
    const here = observed.filter(({ lookup }) => !isElsewhere(lookup));
    const ours = here.filter(({ lookup }) => !hasCode(lookup, "never-seen"));
    const unexplained = ours.filter(isUnexplained);
    this.#hasWitness = ours.some(
      ({ lookup }) => lookup.kind === "found" && lookup.matchedBy === "providerID",
    );
    this.#reviewCrowd(ours, unexplained, now);

    const halting = here.filter(
      (item) => (item.hasRevived || haltsDeletion(item.node)) && isInDoubt(item, unexplained.length > 0, now),
    );
    this.#halting = new Set(halting.map(uidIn));
    this.#heartbeatAfterGone = halting.length > 0 ? heartbeatAfterGone(halting) : undefined;
  }

  /** Why this Node must stay, by the last review. */
  objection(node: Node): Notice | undefined {
    if (!this.#settings.deleteNodes) return DELETION_OFF;
    const halt = this.#longGone.has(uidOf(node)) ? this.#heartbeatAfterGone : this.halt;
    if (halt && !isExempt(node)) return halt;
    return this.#hasWitness || this.#settings.trustScope ? undefined : NO_WITNESS;
  }

  /** The annotations to set, or with `null` to remove, so that a Node says what the last review found. */
  annotationsFor({ node, lookup, hasRevived }: NodeWithKubelet): Record<string, string | null> {
    if (isElsewhere(lookup)) return {};
    const both = [DELETION_HALTED, HEARTBEAT_AFTER_GONE];
    if (!this.#halting.has(uidOf(node))) {
      const isOver = haltsDeletion(node) || lookup.kind === "found";
      return Object.fromEntries(both.filter((key) => isOver && has(node, key)).map((key) => [key, null]));
    }
    const wanted = hasRevived ? both : lookup.kind === "gone" ? [HEARTBEAT_AFTER_GONE] : [];
    const time = new Date(this.#settings.clock.now()).toISOString();
    return Object.fromEntries(wanted.filter((key) => !has(node, key)).map((key) => [key, time]));
  }

  #reviewCrowd(ours: readonly NodeWithKubelet[], unexplained: readonly NodeWithKubelet[], now: number): void {
    const provesAlive = ({ node, lookup, since }: NodeWithKubelet) =>
      lookup.kind === "found" || (isReady(node) && now - since >= STILL_READY_MS);
    const members = ours.filter((item) => this.#crowd.has(uidIn(item)));
    if (members.some((item) => !item.replacement && provesAlive(item))) this.#outageAt = now;
    // A successor shows that the loss was real, so the rest are counted afresh.
    if (members.some((item) => item.replacement) && now - this.#outageAt >= DOUBT_MS) this.#crowd.clear();
    const isLongGone = ({ node, lookup, since }: NodeWithKubelet) =>
      lookup.kind === "gone" && !isReady(node) && now - Math.max(since, this.#outageAt) >= DOUBT_MS;
    this.#longGone = new Set(unexplained.filter(isLongGone).map(uidIn));

    const missing = unexplained.filter((item) => !isLongGone(item));
    const gone = new Set(missing.filter(({ lookup }) => lookup.kind === "gone"));
    // A pool that is on its way out must not raise the limit for the rest.
    const counted = ours.filter(({ node, lookup }) => lookup.kind === "found" || !isAnnounced(node));
    const groups = missing.length > 0 ? [counted, ...this.#byAPI(counted)] : [];
    const crowds = groups.map((group) => {
      const limit = this.#settings.maxGoneNodes ?? Math.max(5, Math.floor(group.length / 3));
      return { lost: group.filter((item) => gone.has(item)), limit };
    });
    const excessive = crowds.filter(({ lost, limit }) => lost.length > limit);
    const newcomers = new Set(excessive.flatMap(({ lost }) => lost));
    const crowd = missing.filter((item) => this.#crowd.has(uidIn(item)) || newcomers.has(item));
    this.#crowd = new Set(crowd.map(uidIn));
    this.#limit = excessive[0]?.limit ?? this.#limit;
    this.#tooManyGone = crowd.length > 0 ? tooManyGone(crowd.length, counted.length, this.#limit) : undefined;
  }

  /** Each API fails by itself, such as one member of a combination, so a large one must not raise a small one's limit. */
  #byAPI(observed: readonly NodeWithKubelet[]): Iterable<NodeWithKubelet[]> {
    const groups = new Map<string | undefined, NodeWithKubelet[]>();
    for (const item of observed) {
      const { providerID } = item.node.spec;
      const api = providerID && this.#settings.cloud.instances.scopeOf?.(providerID)?.api;
      if (!groups.get(api)?.push(item)) groups.set(api, [item]);
    }
    return groups.values();
  }
}

const uidIn = ({ node }: ObservedNode) => uidOf(node);

/** Whether a Node's server is missing, and neither its manager, a successor nor an operator accounts for that. */
function isUnexplained({ node, lookup, replacement }: ObservedNode): boolean {
  const isLifted = hasHaltedBefore(node) && !haltsDeletion(node);
  return lookup.kind !== "found" && !!node.spec.providerID && !isExempt(node) && !replacement && !isLifted;
}

/** Whether a heartbeat after `gone` still speaks against the cloud's answers. */
function isInDoubt(item: NodeWithKubelet, areServersMissing: boolean, now: number): boolean {
  const { node, lookup, since, replacement, kubelet } = item;
  if (replacement || node.metadata.deletionTimestamp) return false;
  const isRecent = now - since < DOUBT_MS;
  if (lookup.kind === "found") return areServersMissing && isRecent;
  return isRecent || isReady(node) || !kubelet || kubelet.readAt - kubelet.silentSince < DOUBT_MS;
}

const DELETION_OFF: Notice = {
  code: "deletion-off",
  message: "The Node's server is gone, and deleting Nodes is turned off.",
  hint: "Delete the Node with kubectl.",
};

const NO_WITNESS: Notice = {
  code: "no-witness",
  message:
    "The Node's server reads as gone, but the cloud shows no other Node's server, so this may be an outage.",
  hint: "If the server was deleted, delete the Node with kubectl.",
};

function tooManyGone(gone: number, total: number, limit: number): Notice {
  return {
    code: "too-many-gone",
    message: `Deletion has halted: more than ${count(limit, "server")} read as gone at once, and ${gone} of ${total} are still missing. It resumes after an hour with no sign of an outage.`,
    hint: `Check the cloud's health and the credentials. Where a server really was deleted, delete its Node or annotate it with ${ALLOW_DELETION}=true.`,
  };
}

function heartbeatAfterGone(halting: readonly ObservedNode[]): Notice {
  const names = halting.map(({ node }) => node.metadata.name);
  const target = names.length === 1 ? `node ${names[0]}` : "nodes --all";
  return {
    code: "heartbeat-after-gone",
    message: `Deletion has halted: Node ${listSome(names)} sent a heartbeat after the cloud had called its server gone.`,
    hint: `Check the cloud's health and that Node's providerID. To resume, remove the annotation: kubectl annotate ${target} ${DELETION_HALTED}-`,
  };
}

/** Whether whoever manages this Node has said that its server is about to be deleted. */
function isAnnounced(node: Node): boolean {
  const { deletionTimestamp, annotations = {} } = node.metadata;
  return (
    deletionTimestamp !== undefined ||
    LEAVING_TAINTS.some((key) => hasTaint(node, key)) ||
    "cluster.x-k8s.io/delete-machine" in annotations ||
    // When Cluster API deletes a Machine, all that shows on the Node is the cordon before the drain.
    ("cluster.x-k8s.io/machine" in annotations && node.spec.unschedulable === true)
  );
}
