import { invalidConfig } from "./problems.ts";

/** A path passed bare, or `cloudconf` for `cloudConf`, would silently fall back on the environment's cloud. */
export function refuseStraySources(sources: unknown, known: readonly string[]): void {
  if (typeof sources !== "object" || sources === null)
    throw invalidConfig("The options are not an object.", `Pass an object with any of ${known.join(", ")}.`);
  for (const key of Object.keys(sources).filter((name) => !known.includes(name))) {
    const plain = key.toLowerCase().replace(/[-_]/g, "");
    const meant = known.find((name) => name.toLowerCase() === plain);
    if (meant) throw invalidConfig(`There is no option "${key}".`, `Write "${meant}".`);
  }
}
