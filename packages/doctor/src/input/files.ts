import { readdir, realpath, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { Readable } from "node:stream";
import { type CloudDefinition, isCloudError } from "@mooring/core";
import { compareText, listSome, readTextFile } from "@mooring/core/driver";
import { readText, type TextLimits } from "@mooring/core/internal";
import type { Snapshot } from "../snapshot.ts";
import { MAX_FILE_BYTES, TOO_LARGE_HINT } from "./limits.ts";
import { collectText } from "./text.ts";

/** A path of a file or a folder, or the content of a file under a name. */
export type Input = string | { readonly name: string; readonly content: string | AsyncIterable<Uint8Array> };

const LIMITS: TextLimits = {
  maxBytes: MAX_FILE_BYTES,
  hint: TOO_LARGE_HINT,
  // As in /proc/PID/cmdline.
  nulSeparated: /^[\w./-]{0,200}(kubelet|kubelite|k3s|rke2)[\w .-]{0,20}\0/,
};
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
  ".log",
  ".sh",
];

const KINDS =
  "Give the output of kubectl get -o yaml or -o json, the configuration of a kubelet, kubeadm, k3s, RKE2 or Talos, a kubelet's command line or log, a Kubespray inventory or a cloud.conf.";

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

const readFile = (path: string) => readTextFile(path, "the file", LIMITS);

const readContent = ({ name, content }: Exclude<Input, string>) =>
  readText(Readable.from(typeof content === "string" ? Buffer.from(content) : content), name, LIMITS);

async function noting(snapshot: Snapshot, name: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!isCloudError(error)) throw error;
    snapshot.unreadable(name, error);
  }
}
