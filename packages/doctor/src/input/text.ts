import { type CloudDefinition, type CloudError, type ConfigNotice, isCloudError } from "@mooring/core";
import { collectInstallerConfig } from "../kubelet/installers.ts";
import { collectIniInventory, collectInventory } from "../kubelet/inventory.ts";
import { collectShellText } from "../kubelet/shell-text.ts";
import { collect } from "../objects/collect.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Chunk, countLines, originOf } from "./chunks.ts";
import { parseDocuments } from "./documents.ts";
import { recogniseKubectlOutput } from "./kubectl.ts";
import { MAX_FAULTS } from "./limits.ts";

/** What comes along when text is copied from an issue or a terminal: a fence, the command, and kubectl's warnings. */
const WRAPPING =
  /^(?:```.*|(?:[$❯➜] |\[?[\w.-]+@[^\n#$]{1,100}[#$] ) *(?:sudo )?(?:(?:kubectl|k3s kubectl|k|oc|talosctl|cat) .*)?|Warning: v1.* is deprecated .*)$/gm;
/** The first line that says anything opens YAML or JSON. Manifests can hold any other format in a string. */
const FIRST_LINE = /^[ \t]*(?!\/\/|---[ \t]*$)[^#;\s].*/m;
const STRUCTURED = /^\s*(---|%YAML|- |\{|\[\s*($|[{[\]])|["']?[\w./-]+\+?["']?\s*:(\s|$))/;
const KUBERNETES_KEY = /^(apiVersion|kind):/m;
const JSON_KEY = /"(apiVersion|kind)" ?:/;

/** Takes in one file, whose kind is told from its content. False if it is of no kind that we know. */
export async function collectText(
  snapshot: Snapshot,
  content: string,
  file: string,
  clouds: readonly CloudDefinition[],
): Promise<boolean> {
  const text = content.replace(WRAPPING, "");
  const whole = { text, line: 1 };
  const [firstLine] = FIRST_LINE.exec(text) ?? [];
  if (firstLine === undefined) {
    // Most of the files in Kubespray's sample inventory are like this.
    const hasComments = /^[ \t]*#/m.test(text);
    if (hasComments) snapshot.skip(file, "It holds only comments.");
    return hasComments;
  }
  if (STRUCTURED.test(firstLine) || text.startsWith("---\n") || KUBERNETES_KEY.test(text))
    return collectDocuments(snapshot, whole, file);
  for (const cloud of clouds) {
    if (await collectCloudConfig(snapshot, cloud, text, file)) return true;
  }
  return collectIniInventory(snapshot, text, originOf(file, whole)) || collectPaste(snapshot, whole, file);
}

/** One paste from a terminal can hold the output of several commands. */
function collectPaste(snapshot: Snapshot, chunk: Chunk, file: string): boolean {
  const isAnswered = answerKubectl(snapshot, chunk, file);
  return collectShellText(snapshot, chunk.text, originOf(file, chunk)) || isAnswered;
}

function answerKubectl(snapshot: Snapshot, { text, line }: Chunk, file: string): boolean {
  const output = recogniseKubectlOutput(text);
  if (!output) return false;
  const { offset, problem, command } = output;
  const place = `${file}:${line + countLines(text.slice(0, offset))}`;
  const hint = `Give the doctor the output of this instead: ${command.join(" ")}`;
  snapshot.unreadable(place, { message: `${place}: ${problem}.`, hint }, command);
  return true;
}

function collectDocuments(snapshot: Snapshot, whole: Chunk, file: string): boolean {
  const before = snapshot.diagnostics.length;
  const unread: (Chunk & { readonly error?: CloudError })[] = [];
  let isKnown = false;
  let stoppedAt: number | undefined;
  for (const parsed of parseDocuments(whole.text, file)) {
    if (unread.length + snapshot.diagnostics.length - before >= MAX_FAULTS) {
      stoppedAt = parsed.line;
      break;
    }
    const origin = originOf(file, parsed);
    if ("error" in parsed) unread.push(parsed);
    else if (
      collect(snapshot, parsed.value, origin) ||
      collectInventory(snapshot, parsed.value, origin, file) ||
      collectInstallerConfig(snapshot, parsed.value, origin)
    )
      isKnown = true;
    else unread.push({ text: parsed.text, line: parsed.line });
  }
  // Logs, `systemctl status` and `kubectl describe` can start like YAML or JSON.
  const hasObjects = isKnown || KUBERNETES_KEY.test(whole.text) || JSON_KEY.test(whole.text);
  if (!hasObjects && collectPaste(snapshot, whole, file)) return true;
  if (!isKnown && !unread.some(({ error }) => error)) return false;

  for (const { error, ...chunk } of unread) {
    if (answerKubectl(snapshot, chunk, file)) continue;
    const place = error?.problems?.[0]?.place ?? `${file}:${chunk.line}`;
    snapshot.unreadable(
      place,
      error ?? {
        message: `${place}: this document has no kind, so it is not a Kubernetes object.`,
        hint: "Give it an apiVersion and a kind, or remove it. The file may have been cut short.",
      },
    );
  }
  if (stoppedAt)
    snapshot.skip(`${file} from line ${stoppedAt}`, `Reading stopped after ${MAX_FAULTS} faults.`);
  return true;
}

async function collectCloudConfig(snapshot: Snapshot, cloud: CloudDefinition, text: string, file: string) {
  try {
    const loaded = await cloud.readConfigText?.(text, file);
    if (!loaded) return false;
    snapshot.cloudConfigs.push({ cloud, config: loaded.config });
    for (const warning of loaded.warnings) snapshot.warnOfSetting(warning, file);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    const problems: readonly ConfigNotice[] = error.problems ?? [error];
    for (const { message, hint: fix, place: object = file } of problems)
      snapshot.diagnostics.push({
        code: "cloud-config-invalid",
        severity: "error",
        object,
        message,
        fix,
        variant: message,
      });
    snapshot.cloudConfigs.push({ cloud, config: undefined });
  }
  return true;
}
