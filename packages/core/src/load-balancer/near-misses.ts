import { distance } from "fastest-levenshtein";
import type { Notice } from "../contract/plan.ts";
import { type ServiceIdentity, SOURCE_RANGES } from "../kubernetes/service.ts";
import { quote } from "../text/format.ts";
import { nearMatches } from "../text/similar.ts";

const PREFIX_EDITS = 3;
const KEY_EDITS = 2;
/** A prefix that has no other words than these and the cloud's name is no other product's. */
const COMMON_WORD =
  /^(|lb|load|(load)?balancers?|service|alpha|beta|kubernetes|k8s|cloud|io|org|com|net|de)$/;

const squash = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
const prefixOf = (key: string) => key.slice(0, key.lastIndexOf("/") + 1);
const nameOf = (key: string) => key.slice(key.lastIndexOf("/") + 1);

function isWithin(edits: number, first: string, second: string): boolean {
  const [a, b] = [squash(first), squash(second)];
  return Math.abs(a.length - b.length) <= edits && distance(a, b) <= edits;
}

interface Vocabulary {
  readonly prefix: string;
  readonly alias: string | undefined;
  readonly keys: readonly string[];
  readonly ignored: readonly string[];
}

/** Warns of each annotation that is not among a cloud's `keys`, and was plainly meant to be. */
export function nearMisses(service: ServiceIdentity, { prefix, alias, keys, ignored }: Vocabulary): Notice[] {
  const real = [...keys, SOURCE_RANGES];
  return Object.keys(service.annotations).flatMap((key) => {
    if (real.includes(key) || ignored.includes(key)) return [];
    const isUnderPrefix = isWithin(PREFIX_EDITS, prefixOf(key), prefix);
    const meant = isUnderPrefix ? nearestByName(key, real) : misplaced(key, { prefix, alias }, real);
    if (!isUnderPrefix && !meant) return [];
    const shown = key.startsWith(prefix) && meant?.startsWith(prefix) ? nameOf(meant) : meant;
    const guess = shown ? `Did you mean "${shown}"? ` : "";
    const ofPrefix = meant || key.startsWith(prefix) ? "" : `The prefix is "${prefix}". `;
    return {
      code: "unknown-annotation",
      message: `Service ${service.key} has the annotation ${quote(key)}, which does not exist.`,
      hint: `${guess}${ofPrefix}It has no effect, so correct or remove it.`,
    };
  });
}

function nearestByName(key: string, real: readonly string[]): string | undefined {
  const [name] = nearMatches(nameOf(key).replaceAll("_", "-"), real.map(nameOf), 1);
  return real.find((each) => nameOf(each) === name);
}

/** The real key that one under another prefix, or under none, stands for. */
function misplaced(
  key: string,
  { prefix, alias }: Pick<Vocabulary, "prefix" | "alias">,
  real: readonly string[],
): string | undefined {
  const misspelt = real.find((each) => isWithin(KEY_EDITS, key, each));
  if (misspelt) return misspelt;
  const cloud = prefix.split(".").at(-2) ?? prefix;
  const isCloud = (word: string) => word === alias || isWithin(1, word, cloud);
  const words = prefixOf(key)
    .toLowerCase()
    .split(/[^a-z0-9]+/);
  const isNobodys = words.every((word) => COMMON_WORD.test(word) || isCloud(word));
  const [name, parts] = [nameOf(key), nameOf(key).toLowerCase().split(/[-_]/)];
  return real.find((each) => {
    const wanted = nameOf(each);
    // Such as "openstack-load-balancer-internal", which is the order of other clouds.
    if (wanted.includes(cloud))
      return (
        isWithin(KEY_EDITS, name, wanted) ||
        isWithin(0, parts.toSorted().join(""), wanted.split("-").sort().join(""))
      );
    if (!isNobodys) return false;
    // A single word, such as "name" or "hostname", may mean anything.
    const isTelling = words.some(isCloud) || wanted.includes("-");
    return (isTelling && isWithin(0, name, wanted)) || isWithin(0, name, cloud + wanted);
  });
}
