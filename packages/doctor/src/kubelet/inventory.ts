import { isRecord } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";
import { isTemplate, type Origin, readArguments, readGateList, settingsFromFlags } from "./settings.ts";

const GATE_VARIABLES = ["kube_feature_gates", "kubelet_feature_gates"];
const FLAG_VARIABLES = ["kubelet_custom_flags", "kubelet_node_custom_flags"];
const VARIABLES = [...GATE_VARIABLES, ...FLAG_VARIABLES, "kube_version", "cloud_provider"];
const INI_VARIABLE = new RegExp(
  `^[^#;\\n]*?\\b(${VARIABLES.join("|")})[ \\t]*=[ \\t]*(["']?\\[.*?\\]|\\S+)`,
  "gm",
);
/** Groups nest a few deep, and an alias can make a document endless. */
const MAX_DEPTH = 12;

/** Takes Kubespray's variables from a YAML inventory or a file of group variables. False if it has none. */
export function collectInventory(snapshot: Snapshot, document: unknown, origin: Origin): boolean {
  return collectVariables(snapshot, variablesIn(document, MAX_DEPTH, new Set()), origin);
}

/** The same for an inventory in INI form, where a list is written as in Python. */
export function collectIniInventory(snapshot: Snapshot, text: string, origin: Origin): boolean {
  const variables = Array.from(text.matchAll(INI_VARIABLE), ([, name = "", value = ""]): Variable => {
    return [name, value.replace(/["'[\]]/g, "").trim()];
  });
  return collectVariables(snapshot, variables, origin);
}

type Variable = [name: string, value: unknown];

function variablesIn(value: unknown, depth: number, seen: Set<unknown>): Variable[] {
  if (!isRecord(value) || depth === 0 || seen.has(value)) return [];
  seen.add(value);
  return Object.entries(value).flatMap(([name, inner]): Variable[] =>
    VARIABLES.includes(name) ? [[name, inner]] : variablesIn(inner, depth - 1, seen),
  );
}

function collectVariables(snapshot: Snapshot, variables: readonly Variable[], origin: Origin): boolean {
  for (const [name, value] of variables) {
    const entries = entriesOf(value);
    if (entries.some(isTemplate)) snapshot.skip(origin.locate(name), `Part of ${name} is a template.`);
    const known = entries.filter((entry) => !isTemplate(entry));
    if (name === "kube_version") snapshot.declaredVersions.push(...known);
    else if (GATE_VARIABLES.includes(name)) {
      snapshot.kubelets.push({ origin, flags: [], gates: known.flatMap(readGateList) });
    } else if (FLAG_VARIABLES.includes(name)) {
      snapshot.kubelets.push(settingsFromFlags(origin, readArguments(known.join("\n"))));
    } else {
      const flags = known.map((provider) => ({ name: "cloud-provider", value: provider }));
      snapshot.kubelets.push(settingsFromFlags({ locate: () => origin.locate(name) }, flags));
    }
  }
  return variables.length > 0;
}

/** `- Name: true` is not what Kubespray takes, but its meaning is plain. */
function entriesOf(value: unknown): string[] {
  return [value ?? []]
    .flat()
    .flatMap((entry) =>
      isRecord(entry) ? Object.entries(entry).map((pair) => pair.join("=")) : String(entry),
    );
}
