import { buildService } from "@mooring/core/testing";
import { examine } from "@mooring/doctor";
import { expect, it } from "vitest";
import { clouds, clusterOf, lease, node, pod, waitingNode } from "./support.ts";

const DEEP_VALUES = [
  `${"[".repeat(9_900)}${"]".repeat(9_900)}`,
  `${'{"a":'.repeat(9_900)}1${"}".repeat(9_900)}`,
].map((text) => JSON.parse(text));

const conditions = [{ type: "Ready", status: "False", reason: "WaitingForBootstrapData" }];
const SAMPLES = [
  {
    apiVersion: "cluster.x-k8s.io/v1beta2",
    kind: "Machine",
    metadata: { name: "m", namespace: "default", labels: { "cluster.x-k8s.io/cluster-name": "c" } },
    spec: { providerID: "hcloud://1", providerSpec: { value: {} }, infrastructureRef: { name: "m" } },
    status: { conditions, addresses: [{ type: "InternalIP", address: "10.0.0.2" }] },
  },
  node("a", "hcloud://1", {
    labels: { a: "b" },
    annotations: { "alpha.kubernetes.io/provided-node-ip": "10.0.0.2" },
  }),
  buildService({ annotations: { "load-balancer.hetzner.cloud/location": "fsn1" } }),
  pod("mooring-1", { spec: { containers: [{ args: ["run"] }] }, status: { conditions } }),
  lease(2),
];

/** The object once for each of its fields, with `deep` in that field's place. */
function* withEachField(value, deep, path = "") {
  for (const [key, inner] of typeof value === "object" ? Object.entries(value ?? {}) : []) {
    const put = (part) => Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: part });
    if (path || !["kind", "metadata"].includes(key)) yield [`${path}.${key}`, put(deep)];
    for (const [where, part] of withEachField(inner, deep, `${path}.${key}`)) yield [where, put(part)];
  }
}

it.each(SAMPLES)(
  "a $kind that nests as deep as the API server allows hides no other finding",
  async (sample) => {
    const failed = [];
    for (const [where, object] of DEEP_VALUES.flatMap((deep) => [...withEachField(sample, deep)])) {
      const report = await examine({ clouds, cluster: clusterOf([object, waitingNode("other")]) }).catch(
        () => undefined,
      );
      if (!JSON.stringify(report ?? {}).includes("Node/other")) failed.push(where);
    }
    expect(failed).toEqual([]);
  },
);
