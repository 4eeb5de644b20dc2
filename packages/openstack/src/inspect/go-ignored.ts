import type { Notice } from "@mooring/core";
import { quote, type ServiceIdentity } from "@mooring/core/driver";
import { type Annotations, keyOf, readLeniently } from "../load-balancer/annotations.ts";

/** The annotations that Mooring can read and the Go controller passes over in silence, by their spelling. */
export function ignoredByGo(service: ServiceIdentity): Notice[] {
  return Object.entries(readLeniently(service)).flatMap(([name, value]) => {
    const key = keyOf(name as keyof Annotations);
    const text = service.annotations[key] ?? "";
    const spelling = spellingForGo(name, value, text);
    if (spelling === text) return [];
    return {
      code: "ignored-by-go",
      message: `Service ${service.key} has ${key}: ${quote(text)}. The Go controller ignores that spelling, and Mooring reads it as ${quote(spelling)}.`,
      hint: "If that is meant, write it so. Otherwise remove the annotation.",
    };
  });
}

function spellingForGo(name: string, value: unknown, text: string): string {
  if (typeof value === "boolean") return String(value);
  if (typeof value === "number") return /^[-+]?\d+$/.test(text) ? text : String(value);
  // Go takes any other text for "off" too.
  return name !== "proxy-protocol" || value === "off" || text === "true" ? text : String(value);
}

export const settingIgnoredByGo = (where: string): Notice => ({
  code: "ignored-by-go",
  message: `${where} is ignored by the Go controller, and Mooring obeys it.`,
  hint: "Remove it, unless it is meant to take effect with the move.",
});
