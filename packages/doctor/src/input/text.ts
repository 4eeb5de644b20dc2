import { type CloudDefinition, type ConfigNotice, isCloudError } from "@mooring/core";
import type { Evidence } from "../evidence.ts";
import { isArgumentFile, readArguments } from "../kubelet/arguments.ts";
import { collectIniInventory, collectInventory } from "../kubelet/inventory.ts";
import { settingsFromFlags } from "../kubelet/settings.ts";
import { collect } from "../objects/collect.ts";
import { parseDocuments } from "./documents.ts";
import { originOf } from "./origin.ts";

/** The first line that says anything opens YAML or JSON. Manifests can hold any other format in a string. */
const FIRST_LINE = /^[ \t]*[^#;\s].*/m;
const STRUCTURED = /^\s*(---|%YAML|- |\{|\[\s*($|[{\]])|["']?[\w./-]+["']?\s*:(\s|$))/;
const KUBERNETES_KEY = /^(apiVersion|kind):/m;

/** Takes in one file, whose kind is told from its content. False if it is of no kind that we know. */
export async function collectText(
  evidence: Evidence,
  content: string,
  file: string,
  clouds: readonly CloudDefinition[],
): Promise<boolean> {
  // Text copied from an issue often comes with its fence.
  const text = /^\s*```/.test(content) ? content.replace(/^```.*$/gm, "") : content;
  if (STRUCTURED.test(FIRST_LINE.exec(text)?.[0] ?? "") || KUBERNETES_KEY.test(text)) {
    return collectDocuments(evidence, text, file);
  }
  const origin = originOf(file, { text, line: 1 });
  if (collectIniInventory(evidence, text, origin)) return true;
  for (const cloud of clouds) {
    if (await collectCloudConfig(evidence, cloud, text, file)) return true;
  }
  if (!isArgumentFile(text)) return false;
  evidence.kubelets.push(settingsFromFlags(origin, readArguments(text)));
  return true;
}

function collectDocuments(evidence: Evidence, text: string, file: string): boolean {
  let isKnown = false;
  const strangers: number[] = [];
  for (const parsed of parseDocuments(text, file)) {
    const origin = originOf(file, parsed);
    if ("error" in parsed) evidence.unreadable(parsed.error.problems?.[0]?.place ?? file, parsed.error);
    const isTaken =
      "error" in parsed ||
      collect(evidence, parsed.value, origin) ||
      collectInventory(evidence, parsed.value, origin);
    if (isTaken) isKnown = true;
    else strangers.push(parsed.line);
  }
  for (const line of isKnown ? strangers : []) {
    evidence.unreadable(`${file}:${line}`, {
      message: `${file}:${line}: this document has no kind, so it is not a Kubernetes object.`,
      hint: "Give it an apiVersion and a kind, or remove it. The file may have been cut short.",
    });
  }
  return isKnown;
}

async function collectCloudConfig(evidence: Evidence, cloud: CloudDefinition, text: string, file: string) {
  try {
    const loaded = await cloud.readConfigText?.(text, file);
    if (!loaded) return false;
    evidence.cloudConfigs.push({ cloud, config: loaded.config });
    for (const warning of loaded.warnings) evidence.warnOfSetting(warning, file);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    const problems: readonly ConfigNotice[] = error.problems ?? [error];
    for (const { message, hint: fix, place: object = file } of problems)
      evidence.troubles.push({
        code: "cloud-config-invalid",
        severity: "error",
        object,
        message,
        fix,
        variant: message,
      });
    evidence.cloudConfigs.push({ cloud, config: undefined });
  }
  return true;
}
