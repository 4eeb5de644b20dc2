import type { Node } from "../cluster/objects.ts";
import { differs, hasTaint, identityOf, isUninitialized } from "../node/facts.ts";
import type { Context } from "../runtime/controller.ts";

/** All labels count, because a Service can select its backends by any. */
const viewOf = (node: Node) => [
  identityOf(node),
  node.status.addresses,
  node.metadata.labels,
  node.metadata.deletionTimestamp,
  hasTaint(node, "ToBeDeletedByClusterAutoscaler"),
  isUninitialized(node),
];

/** The Nodes that every Service picks its backends from. */
export class BackendNodes {
  readonly #context: Context;
  #list: readonly Node[] | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  /** The same frozen list until something changes, so that the provider reads it once and not for each Service. */
  list(): readonly Node[] {
    this.#list ??= deepFreeze(this.#context.survey.managedNodes());
    return this.#list;
  }

  /** A new Node changes several times while it is initialised, and only the last of these is announced. */
  onChange(listener: () => void): void {
    this.#context.nodes.onChange((before, after) => {
      if (!differs(before, after, viewOf, this.#context)) return;
      this.#list = undefined;
      if (!after || !isUninitialized(after)) listener();
    });
  }
}

function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const part of Object.values(value)) deepFreeze(part);
  return Object.freeze(value);
}
