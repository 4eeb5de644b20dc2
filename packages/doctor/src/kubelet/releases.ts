import { GATE_TABLE } from "./gate-table.ts";

/** The newest minor release that the tables cover. */
export const NEWEST_RELEASE = 35;

export interface GateHistory {
  readonly first: number;
  /** The first release without it. */
  readonly goneIn: number | undefined;
  readonly lock: { readonly value: boolean; readonly from: number } | undefined;
}

export function readGateTable(): Map<string, GateHistory> {
  const rows = GATE_TABLE.matchAll(/(\w+):(\d+)-(\d*)(?::(true|false)@(\d+))?/g);
  return new Map(
    Array.from(rows, ([, name = "", first, last, value, from]) => [
      name,
      {
        first: Number(first),
        goneIn: last ? Number(last) + 1 : undefined,
        lock: value ? { value: value === "true", from: Number(from) } : undefined,
      },
    ]),
  );
}

/** The flags that each minor release no longer has. Those under 24 went in that release or an earlier one. */
const REMOVED_FLAGS: Readonly<Record<number, string>> = {
  24: `allow-privileged bootstrap-checkpoint-path cadvisor-port chaos-chance cni-bin-dir cni-cache-dir
    cni-conf-dir docker-endpoint dynamic-config-dir enable-cadvisor-json-endpoints
    experimental-bootstrap-kubeconfig experimental-check-node-capabilities-before-mount
    experimental-dockershim-root-directory image-pull-progress-deadline network-plugin network-plugin-mtu
    non-masquerade-cidr really-crash-for-testing redirect-container-streaming seccomp-profile-root`,
  25: "experimental-kernel-memcg-notification",
  26: `add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr
    one-output skip-headers skip-log-headers stderrthreshold`,
  27: "container-runtime master-service-namespace",
  30: "azure-container-registry-config",
  31: "iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes",
  34: "cloud-config register-schedulable",
  35: "pod-infra-container-image",
};

export function readFlagTable(): Map<string, number> {
  return new Map(
    Object.entries(REMOVED_FLAGS).flatMap(([release, names]) =>
      names.split(/\s+/).map((name) => [name, Number(release)]),
    ),
  );
}

/** The release from which the kubelet refuses each of its built-in providers. It never had any other. */
export const IN_TREE_PROVIDERS = new Map([
  ["openstack", 26],
  ["aws", 27],
  ["azure", 29],
  ["gce", 29],
  ["vsphere", 29],
]);

/** The minor release in `1.26`, `v1.26.3` or `v1.26.3+k3s1`. */
export function minorOf(version: string): number | undefined {
  const minor = /^v?1\.(\d{1,3})(?:$|[.+-])/i.exec(version.trim())?.[1];
  return minor === undefined ? undefined : Number(minor);
}
