const TIME = "2026-03-02T10:00:00Z";
const IMAGES_PER_NODE = 10;

const uuid = (i: number) => `7b9c4f1e-52d3-4a86-9e07-${i.toString(16).padStart(12, "0")}`;
const addressesOf = (i: number) => [
  { type: "InternalIP", address: `10.0.${i >> 8}.${i & 255}` },
  { type: "Hostname", address: `worker-${i}` },
];
const resources = { cpu: "4", "ephemeral-storage": "81106868Ki", memory: "8137520Ki", pods: "110" };

function nodeOf(i: number, stuck: boolean) {
  const condition = (type: string, status: string, reason: string) => ({
    lastHeartbeatTime: TIME,
    lastTransitionTime: TIME,
    message: `the kubelet reports ${reason}`,
    reason,
    status,
    type,
  });
  const taint = {
    effect: "NoSchedule",
    key: "node.cloudprovider.kubernetes.io/uninitialized",
    value: "true",
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      annotations: { "node.alpha.kubernetes.io/ttl": "0" },
      creationTimestamp: TIME,
      labels: {
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": `worker-${i}`,
        "kubernetes.io/os": "linux",
      },
      name: `worker-${i}`,
      resourceVersion: String(1_000_000 + i),
      uid: uuid(100_000 + i),
    },
    spec: {
      podCIDRs: [`10.${128 + (i >> 8)}.${i & 255}.0/24`],
      ...(stuck ? { taints: [taint] } : { providerID: `openstack:///${uuid(i)}` }),
    },
    status: {
      addresses: addressesOf(i),
      allocatable: resources,
      capacity: resources,
      conditions: [
        condition("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        condition("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        condition("PIDPressure", "False", "KubeletHasSufficientPID"),
        condition("Ready", "True", "KubeletReady"),
      ],
      images: Array.from({ length: IMAGES_PER_NODE }, (_, n) => ({
        names: [`images.example.com/app-${n}@sha256:${"5d".repeat(32)}`, `images.example.com/app-${n}:v1`],
        sizeBytes: 50_000_000 + n,
      })),
      nodeInfo: {
        architecture: "amd64",
        kubeletVersion: "v1.33.4",
        operatingSystem: "linux",
        systemUUID: uuid(i),
      },
    },
  };
}

function machineOf(i: number, stuck: boolean) {
  const name = `worker-${i}`;
  const met = (type: string) => ({ lastTransitionTime: TIME, status: "True", type });
  const unmet = { ...met("NodeHealthy"), status: "False", reason: "WaitingForNodeRef" };
  return {
    apiVersion: "cluster.x-k8s.io/v1beta1",
    kind: "Machine",
    metadata: {
      creationTimestamp: TIME,
      labels: { "cluster.x-k8s.io/cluster-name": "prod" },
      name,
      namespace: "clusters",
      uid: uuid(200_000 + i),
    },
    spec: {
      bootstrap: { dataSecretName: name },
      clusterName: "prod",
      infrastructureRef: { kind: "OpenStackMachine", name },
      providerID: `openstack:///${uuid(i)}`,
    },
    status: {
      addresses: addressesOf(i),
      conditions: [met("BootstrapReady"), met("InfrastructureReady"), stuck ? unmet : met("NodeHealthy")],
      ...(stuck ? { phase: "Provisioned" } : { nodeRef: { kind: "Node", name }, phase: "Running" }),
    },
  };
}

/** What `kubectl get nodes,machines` gives for a cluster of this size. If `stuck`, no Node has a providerID. */
export function dumpOf(size: number, stuck: boolean) {
  const many = <T>(make: (i: number, stuck: boolean) => T) =>
    Array.from({ length: size }, (_, i) => make(i, stuck));
  return { apiVersion: "v1", items: [...many(nodeOf), ...many(machineOf)], kind: "List" };
}
