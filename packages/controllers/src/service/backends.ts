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
  #listedAt = 0;
  #isOutdated = false;

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * The same frozen list until something changes, so that the provider reads it once and not for each Service.
   * While many Nodes change, a list stands for one batch. The update that ends the batch brings the rest.
   */
  list(): readonly Node[] {
    const { clock, batchMs, survey } = this.#context;
    const hasStood = Math.abs(clock.now() - this.#listedAt) >= batchMs;
    if (!this.#list || (this.#isOutdated && hasStood)) {
      this.#list = deepFreeze(survey.managedNodes());
      this.#listedAt = clock.now();
      this.#isOutdated = false;
    }
    return this.#list;
  }

  /** Makes the next list show every change so far. */
  endBatch(): void {
    if (this.#isOutdated) this.#list = undefined;
  }

  /** A new Node changes several times while it is initialised, and only the last of these is announced. */
  onChange(listener: () => void): void {
    this.#context.nodes.onChange((before, after) => {
      if (!differs(before, after, viewOf, this.#context)) return;
      this.#isOutdated = true;
      if (!after || !isUninitialized(after)) listener();
    });
  }
}

function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const part of Object.values(value)) deepFreeze(part);
  return Object.freeze(value);
}
