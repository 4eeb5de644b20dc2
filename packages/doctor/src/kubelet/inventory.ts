import { MAX_DEPTH } from "@mooring/core/internal";
import { isRecord } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";
import { collectInstallerConfig } from "./installers.ts";
import {
  entriesOf,
  isTemplate,
  type Origin,
  readArguments,
  readGateList,
  settingsFromFlags,
} from "./settings.ts";

const GATE_VARIABLES = ["kube_feature_gates", "kubelet_feature_gates"];
const FLAG_VARIABLES = ["kubelet_custom_flags", "kubelet_node_custom_flags"];
const VARIABLES = [...GATE_VARIABLES, ...FLAG_VARIABLES, "kube_version", "cloud_provider"];
/** A host's line can set several. */
const INI_VARIABLE = new RegExp(
  `\\b(${VARIABLES.join("|")})[ \\t]*=[ \\t]*(["']?\\[[^[\\]\\n]*\\]|\\S+)`,
  "g",
);
const INI_INVENTORY =
  /^[ \t]*\[(all|kube[_-]\w[\w-]*|k8s[_-]cluster|etcd|calico[_-]rr|bastion|[\w-]+(?=:))(:vars|:children)?\]|^[^#;\n]*\bansible_\w+=/im;
/** The groups of an inventory, and the families of Kubespray's variables. */
const ANSIBLE_KEY =
  /^(all$|(kube|kubelet|kubeadm|k8s|ansible|etcd|calico|cilium|flannel|containerd|container|docker|crio|cinder|external|upstream|loadbalancer|bin|dns)_)|_enabled$/;
const VARIABLES_FOLDER = /(^|[\\/])(group|host)_vars[\\/]/;

/** Takes Kubespray's variables from a YAML inventory or a file of variables. False if it is neither. */
export function collectInventory(snapshot: Snapshot, document: unknown, origin: Origin, file = ""): boolean {
  if (!isRecord(document)) return false;
  const variables = variablesIn(document, MAX_DEPTH, new Set());
  const isAnsible = VARIABLES_FOLDER.test(file) || Object.keys(document).some((key) => ANSIBLE_KEY.test(key));
  if (variables.length === 0 && !isAnsible) return false;
  collectVariables(snapshot, variables, origin);
  // Ansible installs k3s and RKE2 too.
  collectInstallerConfig(snapshot, document, origin);
  return true;
}

/** The same for an inventory in INI form, where a list is written as in Python. */
export function collectIniInventory(snapshot: Snapshot, text: string, origin: Origin): boolean {
  const lines = text.replace(/^[ \t]*[#;].*/gm, "");
  const variables = Array.from(lines.matchAll(INI_VARIABLE), ([, name = "", value = ""]): Variable => {
    return [name, value.replace(/["'[\]]/g, "").trim()];
  });
  collectVariables(snapshot, variables, origin);
  return variables.length > 0 || INI_INVENTORY.test(lines);
}

type Variable = [name: string, value: unknown];

function variablesIn(value: unknown, depth: number, seen: Set<unknown>): Variable[] {
  if (!isRecord(value) || depth === 0 || seen.has(value)) return [];
  seen.add(value);
  return Object.entries(value).flatMap(([name, inner]): Variable[] =>
    VARIABLES.includes(name) ? [[name, inner]] : variablesIn(inner, depth - 1, seen),
  );
}

function collectVariables(snapshot: Snapshot, variables: readonly Variable[], origin: Origin): void {
  for (const [name, value] of variables) {
    const entries = entriesOf(value);
    if (entries.some(isTemplate)) snapshot.skip(origin.locate(name), `Part of ${name} is a template.`);
    const known = entries.filter((entry) => !isTemplate(entry));
    if (name === "kube_version") snapshot.declaredVersions.push(known.join());
    else if (GATE_VARIABLES.includes(name)) {
      snapshot.kubelets.push({ origin, flags: [], gates: known.flatMap(readGateList) });
    } else if (FLAG_VARIABLES.includes(name)) {
      snapshot.kubelets.push(settingsFromFlags(origin, readArguments(known.join(" "))));
    } else {
      const flags = known.map((provider) => ({ name: "cloud-provider", value: provider }));
      snapshot.kubelets.push(settingsFromFlags({ locate: () => origin.locate(name) }, flags));
    }
  }
}
