import { z } from "zod";
import type { Effect } from "../actions.ts";
import { BALANCER_TYPES, findEntry } from "../catalog.ts";
import { ApiError, invalidInput } from "../errors.ts";
import type { Project } from "../project.ts";
import type { FakeLoadBalancer, FakeLoadBalancerType } from "../records.ts";
import { idOrNameField } from "../validation.ts";
import { countTargets } from "./targets.ts";

export const algorithmBody = z.object({ type: z.enum(["round_robin", "least_connections"]) });
export const protectionBody = z.object({ delete: z.boolean().optional() });
export const typeBody = z.object({ load_balancer_type: idOrNameField });

export function changeAlgorithm(balancer: FakeLoadBalancer, input: z.output<typeof algorithmBody>): Effect {
  return () => {
    balancer.algorithm = input;
  };
}

export function changeProtection(balancer: FakeLoadBalancer, input: z.output<typeof protectionBody>): Effect {
  return () => {
    balancer.protection = { ...balancer.protection, ...input };
  };
}

export function changeType(
  balancer: FakeLoadBalancer,
  input: z.output<typeof typeBody>,
  project: Project,
): Effect {
  const type = findType(input.load_balancer_type);
  if (
    balancer.services.length > type.max_services ||
    countTargets(project, balancer.targets) > type.max_targets
  ) {
    throw new ApiError("invalid_load_balancer_type", `the services or targets do not fit in ${type.name}`);
  }
  return () => {
    balancer.load_balancer_type = type;
  };
}

export function findType(idOrName: string): FakeLoadBalancerType {
  const type = findEntry(BALANCER_TYPES, idOrName);
  if (!type) throw invalidInput("load_balancer_type", "does not exist");
  return type;
}
