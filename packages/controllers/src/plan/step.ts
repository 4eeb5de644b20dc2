import { isCloudError } from "@mooring/core";
import { noticeOf } from "@mooring/core/internal";
import type { ControllerName } from "../settings.ts";
import type { ObjectPlan } from "./plan.ts";

export function planOf(controller: ControllerName, object: string, parts: Partial<ObjectPlan>): ObjectPlan {
  return { controller, object, edits: [], changes: [], skipped: [], warnings: [], ...parts };
}

/** Turns a cloud's failure into an entry of the plan, so that the rest is still shown. */
export async function attempt(
  controller: ControllerName,
  object: string,
  step: () => Promise<ObjectPlan[]>,
): Promise<ObjectPlan[]> {
  try {
    return await step();
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return [planOf(controller, object, { error: noticeOf(error) })];
  }
}
