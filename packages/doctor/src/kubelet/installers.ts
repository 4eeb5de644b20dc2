import { isCloudError } from "@mooring/core";
import { MAX_DEPTH, parseYamlDocuments } from "@mooring/core/internal";
import { at, isRecord } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";
import { readCommands } from "./commands.ts";
import {
  entriesOf,
  type Flag,
  type Origin,
  readArguments,
  readGateMap,
  settingsFromFlags,
} from "./settings.ts";

// k3s, RKE2 and Talos each have one place for the kubelet's settings. Rancher, Cluster API, Ansible, talhelper and
// cloud-init wrap that place in their own documents, as a map, a patch or a string, so it is looked for at any depth.

/** `kubelet-arg+` adds to the list of an earlier file. */
const ARGUMENTS_KEY = /^kubelet[-_]?(extra[-_]?)?args?\+?$/i;
const K3S_KEYS =
  /^(write-kubeconfig(-mode)?|node-(name|ip|external-ip|label|taint)|tls-san|cluster-(init|cidr|dns)|service-cidr|disable(-cloud-controller)?|cloud-provider-(name|config)|flannel-\w+|cni|(agent-)?token-file|kube-[a-z-]+-arg|data-dir|advertise-address)\+?$/i;
const TALOS_PATH = /^\/(machine|cluster)\//;
/** Objects that wrap an installer's configuration. */
export const INSTALLER_APIS =
  /^([\w.-]+\.)?(cluster\.x-k8s\.io|cattle\.io|k3d\.io|talos\.dev|k0sproject\.io)\//;

/** Takes the kubelet's settings from the configuration of k3s, RKE2 or Talos. False if the document is none of them. */
export function collectInstallerConfig(snapshot: Snapshot, document: unknown, origin: Origin): boolean {
  const before = snapshot.kubelets.length;
  new Search(snapshot, origin).visit(document, MAX_DEPTH);
  if (snapshot.kubelets.length > before) return true;
  if (![document].flat().some(isInstallerConfig)) return false;
  snapshot.kubelets.push(settingsFromFlags(origin, []));
  return true;
}

function isInstallerConfig(document: unknown): boolean {
  if (!isRecord(document)) return false;
  const isTalos =
    isRecord(document.machine) || isRecord(document.cluster) || TALOS_PATH.test(String(document.path));
  const joins = "token" in document && ("server" in document || Object.keys(document).length === 1);
  return isTalos || joins || Object.keys(document).some((key) => K3S_KEYS.test(key));
}

class Search {
  readonly #snapshot: Snapshot;
  readonly #origin: Origin;
  /** An alias puts one value in many places. */
  readonly #seen = new Set<unknown>();

  constructor(snapshot: Snapshot, origin: Origin) {
    this.#snapshot = snapshot;
    this.#origin = origin;
  }

  visit(value: unknown, depth: number): void {
    const isPromising = typeof value === "string" ? /kubelet/i.test(value) : typeof value === "object";
    if (!value || !isPromising || depth === 0 || this.#seen.has(value)) return;
    this.#seen.add(value);
    if (typeof value === "string") return void this.#visitText(value, depth);
    for (const [key, inner] of Object.entries(patchedBy(value) ?? value)) {
      if (ARGUMENTS_KEY.test(key)) this.#addArguments(key, inner);
      else if (key.toLowerCase() === "kubelet" && isRecord(inner)) this.#addSection(inner);
      else if (key !== "inlineManifests") this.visit(inner, depth - 1);
    }
  }

  /** A script, or YAML in a string. Each level of that is one more pass over the text, so few are followed. */
  #visitText(text: string, depth: number): void {
    const { flags } = readCommands(text);
    if (flags.length > 0) return void this.#snapshot.kubelets.push(settingsFromFlags(this.#origin, flags));
    const key = /^[\s-]*(kubelet(-arg\+?)?|path):|^[\s[]*\{/;
    if (!text.split("\n").some((line) => key.test(line))) return;
    try {
      for (const { value } of parseYamlDocuments(text, "The text inside it"))
        this.visit(value, Math.floor(depth / 2));
    } catch (error) {
      if (!isCloudError(error)) throw error;
      this.#snapshot.skip(
        `Kubelet settings in a string at ${this.#origin.locate("kubelet")}`,
        "It is a template, or not valid YAML.",
      );
    }
  }

  /** Talos's `machine.kubelet`, whose keys are read in any case. */
  #addSection(section: Readonly<Record<string, unknown>>): void {
    for (const [key, value] of Object.entries(section)) {
      if (/^extra_?args$/i.test(key)) this.#addArguments(key, value);
      else if (/^extraConfig$/i.test(key)) {
        const gates = at(value, "featureGates") ?? {};
        if (isRecord(gates))
          this.#snapshot.kubelets.push({ origin: this.#origin, flags: [], gates: readGateMap(gates) });
        else this.#refuse("featureGates", "a map of names to true or false");
      } else if (key === "image")
        this.#snapshot.declaredVersions.push(/:(v1\.\d+)/.exec(String(value))?.[1] ?? "");
    }
  }

  #addArguments(key: string, value: unknown): void {
    const entries = entriesOf(value);
    const flags = entries.flatMap((entry) => toFlag(entry) ?? []);
    if (entries.some((entry) => /[${]/.test(entry)))
      this.#snapshot.skip(this.#origin.locate(key), `Part of ${key} is a template.`);
    else if (entries.some((entry) => !toFlag(entry))) this.#refuse(key, "name=value for each flag");
    this.#snapshot.kubelets.push(settingsFromFlags(this.#origin, flags));
  }

  #refuse(key: string, expected: string): void {
    const place = this.#origin.locate(key);
    this.#snapshot.unreadable(place, {
      message: `${place}: ${key} cannot be read in full.`,
      hint: `Write ${expected}.`,
    });
  }
}

/** What a JSON patch of Talos's configuration adds, as a document. */
function patchedBy(operation: unknown): object | undefined {
  if (!isRecord(operation) || !/^(add|replace)$/.test(String(operation.op))) return undefined;
  const keys = String(operation.path).split("/", MAX_DEPTH).slice(1);
  return Object(keys.reduceRight((inner, key) => ({ [key]: inner }), operation.value));
}

/** An entry is `name=value`, with or without dashes. Some installers take a whole command line in one. */
function toFlag(entry: string): Flag[] | undefined {
  if (/^\s*--\S+\s+\S/.test(entry) && !entry.includes(", ")) return readArguments(entry);
  const [, name, value] = /^\s*-*(\w[\w.-]*)\s*(?:=(.*))?$/s.exec(entry) ?? [];
  if (!name) return entry.trim() === "" ? [] : undefined;
  return [{ name: name.replaceAll("_", "-"), value: value?.trim().replace(/^(["'])(.*)\1$/, "$2") }];
}
