import { isCloudError } from "@mooring/core";
import { invalidConfig } from "@mooring/core/driver";
import { parseYamlDocuments } from "@mooring/core/internal";
import { z } from "zod";
import { at, isRecord, scalar, spelledRightly } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";
import { collectInstallerConfig, INSTALLER_APIS } from "./installers.ts";
import { type Origin, readGateMap, settingsFromFlags } from "./settings.ts";

const kubeletConfiguration = spelledRightly(
  z.object({ featureGates: z.record(z.string(), z.unknown()).nullish() }),
);

/** A map until kubeadm's v1beta3, and a list from v1beta4. */
const registration = z.object({
  nodeRegistration: z
    .object({
      kubeletExtraArgs: z
        .union([
          z.array(z.object({ name: z.string(), value: scalar.nullish() })),
          z.record(z.string(), scalar.nullable()),
        ])
        .nullish(),
    })
    .nullish(),
});

/** Where Cluster API's objects hold kubeadm's configuration. */
const KUBEADM_SPECS = new Map([
  ["KubeadmConfig", ["spec"]],
  ["KubeadmConfigTemplate", ["spec", "template", "spec"]],
  ["KubeadmControlPlane", ["spec", "kubeadmConfigSpec"]],
  ["KubeadmControlPlaneTemplate", ["spec", "template", "spec", "kubeadmConfigSpec"]],
]);

/** Takes the kubelet's settings, and the Kubernetes version, from an object. False if it holds neither. */
export function collectKubeletObject(
  snapshot: Snapshot,
  object: Readonly<Record<string, unknown>>,
  origin: Origin,
): boolean {
  const { kind } = object;
  if (kind === "ClusterConfiguration") {
    // Its own featureGates are kubeadm's, not the kubelet's.
    snapshot.declaredVersions.push(String(object.kubernetesVersion ?? ""));
    return true;
  }
  if (kind === "ConfigMap") return collectConfigMap(snapshot, object, origin);
  if (kind === "InitConfiguration" || kind === "JoinConfiguration") {
    snapshot.kubelets.push(readRegistration(object, origin));
    return true;
  }
  const path = KUBEADM_SPECS.get(String(kind));
  if (path) {
    const parts = ["initConfiguration", "joinConfiguration"].map((key) => at(object, ...path, key));
    snapshot.kubelets.push(...parts.filter(isRecord).map((part) => readRegistration(part, origin)));
    return true;
  }
  if (INSTALLER_APIS.test(String(object.apiVersion))) return collectInstallerConfig(snapshot, object, origin);
  // The kubelet's /configz wraps its configuration, and a drop-in or an excerpt may not say what it is.
  const isOwn = kind === "KubeletConfiguration" || (kind === undefined && "featureGates" in object);
  const configuration = isOwn ? object : object.kubeletconfig;
  if (!isRecord(configuration)) return false;
  const gates = readGateMap(kubeletConfiguration.parse(configuration).featureGates ?? {});
  snapshot.kubelets.push({ origin, flags: [], gates });
  return true;
}

function readRegistration(configuration: unknown, origin: Origin) {
  const written = registration.parse(configuration).nodeRegistration?.kubeletExtraArgs ?? [];
  const pairs = Array.isArray(written)
    ? written
    : Object.entries(written).map(([name, value]) => ({ name, value }));
  const flags = pairs.map(({ name, value }) => ({
    name: name.replace(/^--/, ""),
    value: String(value ?? ""),
  }));
  return settingsFromFlags(origin, flags);
}

/** kubeadm keeps both of its configurations in ConfigMaps, as YAML in a string. */
function collectConfigMap(snapshot: Snapshot, configMap: unknown, origin: Origin): boolean {
  const name = String(at(configMap, "metadata", "name"));
  const text = at(configMap, "data", "kubelet") ?? at(configMap, "data", "ClusterConfiguration");
  if (!/^kube(let|adm)-config/.test(name) || typeof text !== "string") return false;
  try {
    for (const { value } of parseYamlDocuments(text, `ConfigMap/${name}`)) {
      if (value === null || (isRecord(value) && collectKubeletObject(snapshot, value, origin))) continue;
      const hint = "Give the ConfigMap as kubectl get prints it.";
      throw invalidConfig(`ConfigMap ${name} holds no configuration of the kubelet or of kubeadm.`, hint);
    }
  } catch (error) {
    if (!isCloudError(error)) throw error;
    snapshot.unreadable(origin.locate(name), error);
  }
  return true;
}
