import type { Step } from "../loop/job.ts";
import type { Stage } from "./driver.ts";

/** What one planner, such as that of the listeners, adds to a survey's result. */
export type PartialPlan<T extends Step = Step> = Pick<Stage<T>, "steps" | "later" | "skipped" | "warnings">;

/** Joins plans, with their steps in the order given. A plan may leave out what it has none of. */
export function combinePlans<T extends Step = never>(
  ...plans: readonly Partial<PartialPlan<T>>[]
): PartialPlan<T> {
  return {
    steps: plans.flatMap(({ steps = [] }) => steps),
    later: plans.some(({ later }) => later) ? plans.flatMap(({ later = [] }) => later) : undefined,
    skipped: plans.flatMap(({ skipped = [] }) => skipped),
    warnings: plans.flatMap(({ warnings = [] }) => warnings),
  };
}

/** Turns a plan's steps into a forecast, for when something else must be finished first. */
export function postpone<T extends Step>(plan: PartialPlan<T>): PartialPlan<T> {
  return { ...plan, steps: [], later: [...plan.steps.map(({ change }) => change), ...(plan.later ?? [])] };
}

/**
 * Adds the removal of a Service's second balancers to the plan for the one that it keeps. They go only once a survey
 * shows that one finished, and a further survey finds what they leave behind.
 */
export function withTwinRemoval<T extends Step>(
  plan: PartialPlan<T>,
  removal: PartialPlan<T>,
): PartialPlan<T> {
  if (removal.steps.length === 0) return combinePlans(plan, removal);
  return combinePlans(plan, plan.steps.length > 0 ? postpone(removal) : { ...removal, later: [] });
}
