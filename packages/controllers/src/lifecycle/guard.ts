import type { Notice } from "@mooring/core";
import { count, listSome } from "@mooring/core/internal";
import { type Node, uidOf } from "../cluster/objects.ts";
import type { Sighting } from "../node/survey.ts";
import type { Settings } from "../settings.ts";

/** Set by an operator: this Node may be deleted although deletion has halted. */
export const ALLOW_DELETION = "mooring.allow-deletion";
/** Set by us on a Node that heartbeated after it read `gone`. Being on the Node, it outlasts a restart. */
export const DELETION_HALTED = "mooring.deletion-halted";

export const isAllowed = (node: Node) => node.metadata.annotations?.[ALLOW_DELETION] === "true";
export const haltsDeletion = (node: Node) => node.metadata.annotations?.[DELETION_HALTED] !== undefined;

/** Decides from the whole cluster's answers whether a `gone` can be acted on. */
export class Guard {
  /** Why no Node is deleted, bar those that an operator allows. */
  halt: Notice | undefined;
  readonly #settings: Settings;
  #hasWitness = false;
  /** Nodes that read `gone` in too large a number. An outage ends bit by bit, so each must be accounted for. */
  #crowd = new Set<string>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** `revived` are Nodes that have just heartbeated after reading `gone`, and may not be marked yet. */
  review(sightings: readonly Sighting[], revived: readonly Node[] = []): void {
    const ours = sightings.filter(({ lookup }) => lookup.kind !== "foreign");
    const missing = ours.filter(({ node, lookup }) => lookup.kind !== "found" && !isAllowed(node));
    const gone = missing.filter(({ lookup }) => lookup.kind === "gone");
    const limit = this.#settings.maxGoneNodes ?? Math.max(5, Math.floor(ours.length / 3));
    const crowd = missing.filter(
      ({ node, lookup }) => this.#crowd.has(uidOf(node)) || (gone.length > limit && lookup.kind === "gone"),
    );
    this.#crowd = new Set(crowd.map(({ node }) => uidOf(node)));
    this.#hasWitness = ours.some(
      ({ lookup }) => lookup.kind === "found" && lookup.matchedBy === "providerID",
    );

    const alive = new Set([...revived, ...ours.map(({ node }) => node).filter(haltsDeletion)].map(nameOf));
    if (alive.size > 0) this.halt = heartbeatAfterGone([...alive]);
    else this.halt = crowd.length > 0 ? tooManyGone(crowd.length, ours.length, limit) : undefined;
  }

  /** Why this Node must stay, by the last review. */
  objection(node: Node): Notice | undefined {
    if (!this.#settings.deleteNodes) return DELETION_OFF;
    if (this.halt && !isAllowed(node)) return this.halt;
    return this.#hasWitness || this.#settings.trustScope ? undefined : NO_WITNESS;
  }
}

const nameOf = (node: Node) => node.metadata.name;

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
    message: `Deletion has halted: more than ${count(limit, "server")} read as gone at once, and ${gone} of ${total} are still missing.`,
    hint: `Check the cloud's health and the credentials. Where a server really was deleted, delete its Node or annotate it with ${ALLOW_DELETION}=true.`,
  };
}

function heartbeatAfterGone(names: readonly string[]): Notice {
  return {
    code: "heartbeat-after-gone",
    message: `Deletion has halted: Node ${listSome(names)} sent a heartbeat after the cloud had called its server gone.`,
    hint: `Check the cloud's health and that Node's providerID. To resume, remove the annotation ${DELETION_HALTED} from it.`,
  };
}
