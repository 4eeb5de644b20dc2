import type { ControllerName } from "@mooring/controllers";
import { didYouMean, parseCIDR, quote } from "@mooring/core/driver";
import { parseGoBoolean, parseGoDuration, parseLabelSelector } from "@mooring/core/internal";
import { InvalidArgumentError, Option } from "commander";

function reading<T>(read: (text: string) => T | undefined, expected: string): (text: string) => T {
  return (text) => {
    const value = read(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const duration = reading((text) => {
  const ms = parseGoDuration(text) ?? 0;
  return ms > 0 ? ms : undefined;
}, "a positive duration such as 30s or 5m");

export const durationOrZero = reading((text) => {
  const ms = parseGoDuration(text) ?? -1;
  return ms >= 0 ? ms : undefined;
}, "a duration such as 10s, or 0");

export const integer = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  reading(
    (text) =>
      /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
    most === Number.MAX_SAFE_INTEGER
      ? `a whole number from ${least} up`
      : `a number from ${least} to ${most}`,
  );

export const selector = reading(
  (text) => parseLabelSelector(text) && text,
  "a label selector such as pool=cloud,!edge",
);

/** As in Go, a list is split at commas, and a repeated flag adds to it. */
export const list = (text: string, earlier: readonly string[] = []) => [
  ...earlier,
  ...text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean),
];

export const cidrs = reading(
  (text) => (list(text).every(parseCIDR) ? list(text) : undefined),
  "ranges such as 10.244.0.0/16,fd00:10::/56",
);

/** A Go boolean: `--flag`, `--flag=true` or `--flag=false`. */
export const toggle = (flag: string, description: string) =>
  new Option(`${flag} [true|false]`, description)
    .preset("true")
    .argParser(reading(parseGoBoolean, "true or false"));

const GO_NAMES: Readonly<Record<ControllerName, readonly string[]>> = {
  node: ["cloud-node", "cloud-node-controller"],
  lifecycle: ["cloud-node-lifecycle", "cloud-node-lifecycle-controller"],
  service: ["service-lb-controller"],
  route: ["node-route-controller"],
};
const CONTROLLERS = Object.keys(GO_NAMES) as ControllerName[];
const namesOf = (controller: ControllerName) => [controller, ...GO_NAMES[controller]];

export function controllerList(text: string, earlier?: readonly string[]): string[] {
  const known = CONTROLLERS.flatMap(namesOf);
  const unknown = list(text)
    .map(nameIn)
    .find((name) => name !== "*" && !known.includes(name));
  if (unknown === undefined) return list(text, earlier);
  const advice = `${didYouMean(unknown, known)}There are ${CONTROLLERS.join(", ")}.`;
  throw new InvalidArgumentError(`There is no controller ${quote(unknown)}. ${advice}`);
}

/** The first entry that names a controller decides, and `*` stands for those that none names. */
export function chosenControllers(entries: readonly string[]): ControllerName[] {
  return CONTROLLERS.filter((controller) => {
    const entry = entries.find((text) => namesOf(controller).includes(nameIn(text)));
    return entry === undefined ? entries.includes("*") : !entry.startsWith("-");
  });
}

const nameIn = (entry: string) => entry.replace(/^-(?!\*)/, "");
