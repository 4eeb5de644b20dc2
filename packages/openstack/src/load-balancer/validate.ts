import type { ServiceLike } from "@mooring/core";
import { checkService, Problems, readTable, type ServiceFacts } from "@mooring/core/driver";
import { placementSettings, SETTINGS } from "../config/settings.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import { keyOf } from "./annotations.ts";
import { featuresOf } from "./features.ts";
import { shapeOf } from "./shape.ts";
import { parseBalancerSpec } from "./spec.ts";

/** Assumes the newest Octavia. Without `config`, it also assumes the defaults, and that any class exists. */
export function validateService(service: ServiceLike, config: LoadBalancerConfig | undefined) {
  return checkService(service, (facts) => {
    const settings = config ?? defaultsFor(facts);
    const spec = parseBalancerSpec(facts, settings);
    const shape = shapeOf(spec, featuresOf(Number.POSITIVE_INFINITY, settings.provider), facts.families);
    return { warnings: [...spec.warnings, ...shape.warnings] };
  });
}

function defaultsFor({ annotations }: ServiceFacts): LoadBalancerConfig {
  const name = annotations[keyOf("class")]?.trim() ?? "";
  const { loadBalancer } = readTable(SETTINGS, () => [], new Problems());
  return { ...loadBalancer, classes: { [name]: readTable(placementSettings(""), () => [], new Problems()) } };
}
