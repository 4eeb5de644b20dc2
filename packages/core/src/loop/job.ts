import type { Pending } from "../async/poll.ts";
import type { Change, Notice, Skipped } from "../contract/plan.ts";

export const describeChange = ({ action, resource, name }: Change) => `${action} ${resource} ${name}`;

/** One write. A cloud extends this with the plain data that it needs to send it. */
export interface Step {
  readonly change: Change;
  /** The one Node that this concerns. If the cloud refuses it, that Node is skipped and the rest go on. */
  readonly node?: string | undefined;
  /** Reported by the call that applies this step, since a later survey would not see the cause any more. */
  readonly warning?: Notice | undefined;
  /** It does not depend on its stage's `pending` work, and is sent while that goes on. */
  readonly meanwhile?: boolean | undefined;
  /** It is sent side by side with its neighbours that have this too. It must leave nothing to wait for. */
  readonly parallel?: boolean | undefined;
}

/** What to do next, as one survey of the cloud shows it. */
export interface Stage<T extends Step = Step> {
  /** Applied in order, each after the one before has finished, unless both are `parallel`. */
  readonly steps: readonly T[];
  /** Changes that cannot be spelled out before `steps` are done. If set, even empty, there is another survey. */
  readonly later?: readonly Change[] | undefined;
  /** The cloud is at work. Only the steps for `meanwhile` are applied, and after the wait there is another survey. */
  readonly pending?: Pending | undefined;
  readonly skipped?: readonly Skipped[] | undefined;
  readonly warnings?: readonly Notice[] | undefined;
}

/** One call's work on one balancer or server. Its stages `G` may carry more, for the call's result. */
export interface Job<G extends Stage> {
  /** Reads the cloud and plans. Writes nothing. */
  survey(signal: AbortSignal | undefined): Promise<G>;
  /** Sends one write, and never waits for the cloud to finish it. */
  apply(step: G["steps"][number], signal: AbortSignal | undefined): Promise<Pending | undefined>;
  /** Called when a real call has nothing left to do, and never by a plan. */
  onDone?(): void;
}
