import { readdir, realpath, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { Readable } from "node:stream";
import { type CloudDefinition, type ConfigNotice, isCloudError } from "@mooring/core";
import { compareText, listSome, readTextFile } from "@mooring/core/driver";
import { readText } from "@mooring/core/internal";
import { collectIniInventory, collectInventory } from "../kubelet/inventory.ts";
import { isArgumentFile, readArguments, settingsFromFlags } from "../kubelet/settings.ts";
import { collect } from "../objects/collect.ts";
import type { Snapshot } from "../snapshot.ts";
import { originOf, parseDocuments } from "./documents.ts";

/** A path of a file or a folder, or the content of a file under a name. */
export type Input = string | { readonly name: string; readonly content: string | AsyncIterable<Uint8Array> };

/** V8 holds no longer string. */
const MAX_BYTES = 500 * 2 ** 20;
/** In a folder, any other file is taken for prose, a program or a backup. */
const EXTENSIONS = [
  "",
  ".yaml",
  ".yml",
  ".json",
  ".jsonl",
  ".env",
  ".conf",
  ".config",
  ".ini",
  ".service",
  ".txt",
];

const KINDS =
  "Give the output of kubectl get -o yaml or -o json, a kubelet or kubeadm configuration, a file of kubelet arguments, a Kubespray inventory or a cloud.conf.";

interface InputOptions {
  readonly snapshot: Snapshot;
  readonly clouds: readonly CloudDefinition[];
  readonly onProgress: (step: string) => void;
  readonly signal: AbortSignal | undefined;
}

/** Takes in one input. What cannot be read is noted in the snapshot. */
export async function collectInput(input: Input, options: InputOptions): Promise<void> {
  const { snapshot } = options;
  const name = typeof input === "string" ? input : input.name;
  if (typeof input === "string" && (await isFolder(input))) return collectFolder(input, options);
  const read = () => (typeof input === "string" ? readFile(input) : readContent(input));
  await noting(snapshot, name, async () => {
    options.onProgress(`Reading ${name}`);
    const text = await read();
    if (await collectText(snapshot, text, name, options.clouds)) return;
    const problem = text.trim() === "" ? "it is empty" : "this is no kind of file that the doctor reads";
    snapshot.unreadable(`${name}:1`, { message: `${name}:1: ${problem}.`, hint: KINDS });
  });
}

async function collectFolder(
  folder: string,
  { snapshot, clouds, onProgress, signal }: InputOptions,
): Promise<void> {
  const paths = await filesIn(folder, snapshot, new Set());
  const passedOver: string[] = [];
  for (const path of paths) {
    signal?.throwIfAborted();
    await noting(snapshot, path, async () => {
      onProgress(`Reading ${path}`);
      const isTaken =
        EXTENSIONS.includes(extname(path).toLowerCase()) &&
        (await collectText(snapshot, await readFile(path), path, clouds));
      if (!isTaken) passedOver.push(path);
    });
  }
  if (passedOver.length === paths.length) {
    snapshot.unreadable(folder, {
      message: `The folder ${folder} has no file that the doctor reads.`,
      hint: KINDS,
    });
  } else if (passedOver.length > 0) {
    snapshot.skip(listSome(passedOver), "Of no kind that the doctor reads.");
  }
}

/** Follows links, as a mounted ConfigMap is made of them, and leaves out hidden entries such as `.git`. */
async function filesIn(folder: string, snapshot: Snapshot, seen: Set<string>): Promise<string[]> {
  const files: string[] = [];
  try {
    const real = await realpath(folder);
    if (seen.has(real)) return [];
    seen.add(real);
    for (const name of (await readdir(folder)).filter((entry) => !entry.startsWith(".")).sort(compareText)) {
      const path = join(folder, name);
      const found = await stat(path).catch(() => undefined);
      if (found?.isDirectory()) files.push(...(await filesIn(path, snapshot, seen)));
      else if (!found || found.isFile()) files.push(path);
    }
  } catch (error) {
    const message = `Cannot list the folder ${folder}: ${Object(error).code}.`;
    snapshot.unreadable(folder, { message, hint: "Let this user read it." });
  }
  return files;
}

const isFolder = (path: string) =>
  stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

const readFile = (path: string) => readTextFile(path, "the file", MAX_BYTES);

const readContent = ({ name, content }: Exclude<Input, string>) =>
  readText(Readable.from(typeof content === "string" ? Buffer.from(content) : content), name, MAX_BYTES);

async function noting(snapshot: Snapshot, name: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!isCloudError(error)) throw error;
    snapshot.unreadable(name, error);
  }
}

/** The first line that says anything opens YAML or JSON. Manifests can hold any other format in a string. */
const FIRST_LINE = /^[ \t]*(?!\/\/)[^#;\s].*/m;
const STRUCTURED = /^\s*(---|%YAML|- |\{|\[\s*($|[{\]])|["']?[\w./-]+["']?\s*:(\s|$))/;
const KUBERNETES_KEY = /^(apiVersion|kind):/m;

/** Takes in one file, whose kind is told from its content. False if it is of no kind that we know. */
async function collectText(
  snapshot: Snapshot,
  content: string,
  file: string,
  clouds: readonly CloudDefinition[],
): Promise<boolean> {
  // Text copied from an issue often comes with its fence.
  const text = /^\s*```/.test(content) ? content.replace(/^```.*$/gm, "") : content;
  if (STRUCTURED.test(FIRST_LINE.exec(text)?.[0] ?? "") || KUBERNETES_KEY.test(text)) {
    return collectDocuments(snapshot, text, file);
  }
  const origin = originOf(file, { text, line: 1 });
  if (collectIniInventory(snapshot, text, origin)) return true;
  for (const cloud of clouds) {
    if (await collectCloudConfig(snapshot, cloud, text, file)) return true;
  }
  if (!isArgumentFile(text)) return false;
  snapshot.kubelets.push(settingsFromFlags(origin, readArguments(text)));
  return true;
}

function collectDocuments(snapshot: Snapshot, text: string, file: string): boolean {
  let isKnown = false;
  const kindless: number[] = [];
  for (const parsed of parseDocuments(text, file)) {
    const origin = originOf(file, parsed);
    if ("error" in parsed) snapshot.unreadable(parsed.error.problems?.[0]?.place ?? file, parsed.error);
    const isTaken =
      "error" in parsed ||
      collect(snapshot, parsed.value, origin) ||
      collectInventory(snapshot, parsed.value, origin);
    if (isTaken) isKnown = true;
    else kindless.push(parsed.line);
  }
  for (const line of isKnown ? kindless : []) {
    snapshot.unreadable(`${file}:${line}`, {
      message: `${file}:${line}: this document has no kind, so it is not a Kubernetes object.`,
      hint: "Give it an apiVersion and a kind, or remove it. The file may have been cut short.",
    });
  }
  return isKnown;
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
