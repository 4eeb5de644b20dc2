import { readdir, realpath, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { Readable } from "node:stream";
import { type CloudDefinition, isCloudError } from "@mooring/core";
import { compareText, listSome, readText, readTextFile } from "@mooring/core/internal";
import type { Evidence } from "../evidence.ts";
import { collectText } from "./text.ts";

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

interface Reading {
  readonly evidence: Evidence;
  readonly clouds: readonly CloudDefinition[];
  readonly onProgress: (step: string) => void;
  readonly signal: AbortSignal | undefined;
}

/** Takes in one input. What cannot be read is noted in the evidence. */
export async function collectInput(input: Input, reading: Reading): Promise<void> {
  const { evidence } = reading;
  const name = typeof input === "string" ? input : input.name;
  if (typeof input === "string" && (await isFolder(input))) return collectFolder(input, reading);
  const read = () => (typeof input === "string" ? readFile(input) : readContent(input));
  await noting(evidence, name, async () => {
    reading.onProgress(`Reading ${name}`);
    const text = await read();
    if (await collectText(evidence, text, name, reading.clouds)) return;
    const problem = text.trim() === "" ? "it is empty" : "this is no kind of file that the doctor reads";
    evidence.unreadable(`${name}:1`, { message: `${name}:1: ${problem}.`, hint: KINDS });
  });
}

async function collectFolder(
  folder: string,
  { evidence, clouds, onProgress, signal }: Reading,
): Promise<void> {
  const paths = await filesIn(folder, evidence, new Set());
  const passedOver: string[] = [];
  for (const path of paths) {
    signal?.throwIfAborted();
    await noting(evidence, path, async () => {
      onProgress(`Reading ${path}`);
      const isTaken =
        EXTENSIONS.includes(extname(path).toLowerCase()) &&
        (await collectText(evidence, await readFile(path), path, clouds));
      if (!isTaken) passedOver.push(path);
    });
  }
  if (passedOver.length === paths.length) {
    evidence.unreadable(folder, {
      message: `The folder ${folder} has no file that the doctor reads.`,
      hint: KINDS,
    });
  } else if (passedOver.length > 0) {
    evidence.skip(listSome(passedOver), "Of no kind that the doctor reads.");
  }
}

/** Follows links, as a mounted ConfigMap is made of them, and leaves out hidden entries such as `.git`. */
async function filesIn(folder: string, evidence: Evidence, seen: Set<string>): Promise<string[]> {
  const files: string[] = [];
  try {
    const real = await realpath(folder);
    if (seen.has(real)) return [];
    seen.add(real);
    for (const name of (await readdir(folder)).filter((entry) => !entry.startsWith(".")).sort(compareText)) {
      const path = join(folder, name);
      const found = await stat(path).catch(() => undefined);
      if (found?.isDirectory()) files.push(...(await filesIn(path, evidence, seen)));
      else if (!found || found.isFile()) files.push(path);
    }
  } catch (error) {
    const message = `Cannot list the folder ${folder}: ${Object(error).code}.`;
    evidence.unreadable(folder, { message, hint: "Let this user read it." });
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

async function noting(evidence: Evidence, name: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!isCloudError(error)) throw error;
    evidence.unreadable(name, error);
  }
}
