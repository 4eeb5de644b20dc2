import { parseGoBoolean } from "@mooring/core/internal";
import { isRecord } from "../objects/fields.ts";

/** Where an object came from. */
export interface Origin {
  /** Where a word stands in it, such as `kubelet.env:3`. */
  locate(word: string): string;
}

export interface Flag {
  /** Without the dashes. */
  readonly name: string;
  readonly value: string | undefined;
}

export interface Gate {
  readonly name: string;
  /** `undefined` if the kubelet would not read it as a boolean. */
  readonly value: boolean | undefined;
}

/** What a kubelet's log gives as its reason not to start. */
export interface Refusal {
  readonly kind: "unknown-gate" | "locked-gate" | "invalid-gate" | "unknown-flag" | "provider" | "other";
  /** The gate, the flag or the provider. For any other reason, the kubelet's own words. */
  readonly name: string;
  /** What a locked gate was set to. */
  readonly value?: string | undefined;
}

/** The flags and feature gates that one file or object gives a kubelet. */
export interface KubeletSettings {
  readonly origin: Origin;
  readonly flags: readonly Flag[];
  readonly gates: readonly Gate[];
  readonly refusals?: readonly Refusal[];
}

export function settingsFromFlags(origin: Origin, flags: readonly Flag[]): KubeletSettings {
  const lists = flags.filter(({ name }) => name === "feature-gates").map(({ value }) => value ?? "");
  return { origin, flags, gates: lists.flatMap(readGateList) };
}

/** Reads `A=true,B=false`. An entry that a template or a variable fills in later is left out. */
export function readGateList(list: string): Gate[] {
  return list
    .split(",")
    .filter((entry) => entry.trim() !== "" && !isTemplate(entry))
    .map((entry) => {
      const [name = "", ...value] = entry.split("=");
      return { name: name.trim(), value: parseGoBoolean(value.join("=").trim()) };
    });
}

export const isTemplate = (text: string) => /[${}]/.test(text);

/** `--name`, `--name=value` or `--name value`, inside any quotes of a shell, systemd or an environment file. */
const FLAG =
  /(?<![\w-])--(\w[\w.-]*)(?:(?:=|[ \t]+(?![-\s]))(?:\\?(["'])([^\s"'\\][^"'\\\n]*|)\\?\2|([^\s"'\\`;]*)))?/g;
/** Two words of a list or a unit, each in its own quotes: `"--name", "value"`. */
const QUOTED_PAIR = /(?<=["'])(--[\w-]+)["'],?\s+(?=["'][^-])/g;

/** Reads the flags of one command. */
export function readArguments(command: string): Flag[] {
  return Array.from(command.replace(QUOTED_PAIR, "$1 ").matchAll(FLAG), ([, name = "", , quoted, plain]) => ({
    // Kubernetes' commands take an underscore for a dash.
    name: name.replaceAll("_", "-"),
    value: quoted ?? plain,
  }));
}

/** A list, a map or a single value, as `name=value` each. `- name: value` is seldom valid, but its meaning is plain. */
export function entriesOf(value: unknown): string[] {
  return [value ?? []].flat().flatMap((entry) => {
    if (!isRecord(entry)) return String(entry ?? "");
    if ("name" in entry && "value" in entry) return `${entry.name}=${entry.value ?? ""}`;
    return Object.entries(entry).map((pair) => pair.join("="));
  });
}

/** The kubelet reads YAML 1.1, in which these are booleans too. */
const OLD_BOOLEANS = [
  [/^(y|yes|on)$/i, true],
  [/^(n|no|off)$/i, false],
] as const;

/** Reads the `featureGates` of a KubeletConfiguration. */
export function readGateMap(gates: Readonly<Record<string, unknown>>): Gate[] {
  return Object.entries(gates).map(([name, value]) => ({
    name,
    value: typeof value === "boolean" ? value : OLD_BOOLEANS.find(([form]) => form.test(String(value)))?.[1],
  }));
}
