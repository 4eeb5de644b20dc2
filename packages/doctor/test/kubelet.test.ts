import { describe, expect, it } from "vitest";
import { readSpec, skipWithoutSpecs } from "../../../test/support/specs.ts";
import { NEWEST_RELEASE, readGateTable } from "../src/kubelet/releases.ts";
import { check, checkText, node, outline, subjectsOf } from "./support.ts";

const gates = (featureGates) => ({ kind: "KubeletConfiguration", featureGates });

describe("feature gates", () => {
  it.each([
    [{ CSIMigration: true }, "1.26", "warning kubelet-gate-removed"],
    [{ CSIMigration: true }, "v1.27.0+k3s1", "error kubelet-gate-removed"],
    [{ CSIMigration: true }, undefined, "warning kubelet-gate-removed"],
    [{ CSIMigration: false }, "1.24", "warning kubelet-gate-locked"],
    [{ CSIMigration: false }, "1.25", "error kubelet-gate-locked"],
    [{ CSIMigration: false }, "1.27", "error kubelet-gate-removed"],
    [{ SidecarContainers: true }, "1.27", "error kubelet-gate-too-new"],
    [{ SidecarContainers: "true" }, "1.30", "error kubelet-gate-invalid"],
    [{ SidecarContainers: "yes" }, "1.30", undefined],
    [{ AllBeta: false }, "1.30", undefined],
    [{ constructor: true }, "1.30", "warning kubelet-gate-unknown"],
    [{ FromTheFuture: true }, "1.40", "info kubelet-gate-unknown"],
  ])("%j on %s", (featureGates, kubernetesVersion, expected) => {
    expect(outline(check([gates(featureGates)], { kubernetesVersion }))).toEqual(expected ? [expected] : []);
  });

  it("suggests the name that was meant", () => {
    expect(check([gates({ SidecarContainer: true })]).findings[0].fix).toContain('"SidecarContainers"');
  });

  it("takes the version from the newest Node, and says so when it has none or is out of date", () => {
    const nodes = ["v1.26.1", "v1.27.3"].map((kubeletVersion, i) => ({
      ...node(`n${i}`, `hcloud://${i + 1}`),
      status: { nodeInfo: { kubeletVersion } },
    }));
    expect(outline(check([gates({ CSIMigration: true }), ...nodes]))).toEqual(["error kubelet-gate-removed"]);
    expect(subjectsOf(check([gates({})]))).toContain("Whether the kubelet starts");
    expect(subjectsOf(check([gates({})], { kubernetesVersion: "1.40" }))).toContain(
      "Changes to the kubelet after 1.35",
    );
  });
});

it.each([
  ["--cloud-provider=openstack", "1.25", "warning kubelet-in-tree-provider"],
  ["--cloud-provider openstack", "1.26", "error kubelet-in-tree-provider"],
  ["--cloud-provider=hcloud", undefined, "error kubelet-in-tree-provider"],
  ["--cloud-provider=external --container-runtime-endpoint=unix:///a.sock", "1.35", undefined],
  ["--cloud-provider=$PROVIDER --feature-gates=$GATES", "1.35", undefined],
  ["--cloud-provider= --v=2", "1.35", undefined],
  ["--network_plugin=cni", "1.24", "error kubelet-flag-removed"],
  ["--pod-infra-container-image=pause", "1.34", "warning kubelet-flag-removed"],
])("the flags %s on %s", async (flags, kubernetesVersion, expected) => {
  const report = await checkText(`KUBELET_EXTRA_ARGS="${flags}"`, { kubernetesVersion });
  expect(outline(report)).toEqual(expected ? [expected] : []);
});

const LIST = "AllBeta=true,CSIMigrationOpenStack=true";
const KUBEADM =
  "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n";

it.each([
  [
    "an environment file",
    `# --feature-gates=CSIMigrationOpenStack=true\nKUBELET_ARGS="--v=2 \\\n--feature-gates=${LIST}"`,
    3,
  ],
  [
    "quotes inside quotes",
    `KUBELET_ARGS="--feature-gates=\\"AllBeta=true, CSIMigrationOpenStack=true\\""`,
    1,
  ],
  ["an exported variable", `export KUBELET_EXTRA_ARGS='--feature-gates ${LIST}' # --log-dir=/x`, 1],
  [
    "a drop-in",
    `[Service]\nExecStartPre=/bin/x --log-dir=/\nEnvironment="KUBELET_EXTRA_ARGS=--feature-gates=${LIST}"`,
    3,
  ],
  ["a unit", `[Service]\nExecStart=/usr/bin/kubelet \\\n  --feature-gates='${LIST}'`, 3],
  ["one flag a line", `--v=2\n--feature-gates=${LIST}`, 2],
  ["kubeadm's map", `${KUBEADM}    feature-gates: ${LIST}`, 5],
  ["kubeadm's list", `${KUBEADM}  - name: feature-gates\n    value: ${LIST}`, 6],
  [
    "kubeadm's own gates beside",
    "kind: ClusterConfiguration\nfeatureGates: {EtcdLearnerMode: true}\n---\nkind: KubeletConfiguration\nfeatureGates:\n  CSIMigrationOpenStack: true",
    6,
  ],
  [
    "a ConfigMap",
    "kind: ConfigMap\nmetadata: {name: kubelet-config}\ndata:\n  kubelet: |\n    kind: KubeletConfiguration\n    featureGates: {CSIMigrationOpenStack: true}",
    6,
  ],
  [
    "a Cluster API template",
    `kind: KubeadmConfigTemplate\nspec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {feature-gates: "${LIST}"}}}}}}`,
    2,
  ],
  ["/configz", '{"kubeletconfig":{"featureGates":{"CSIMigrationOpenStack":true}}}', 1],
  [
    "a YAML inventory",
    "all:\n  vars:\n    token: !vault |\n      $ANSIBLE_VAULT\n    kube_feature_gates: ['CSIMigrationOpenStack=True', 'A={{ a }}']",
    5,
  ],
  [
    "an INI inventory",
    '[all]\nnode1 ip=10.0.0.1\n[all:vars]\nkube_feature_gates=["AllBeta=true", "CSIMigrationOpenStack=true"]',
    4,
  ],
])("finds the gate, and its line, in %s", async (_, text, line) => {
  const { findings } = await checkText(text, { kubernetesVersion: "1.26" });
  expect(findings).toMatchObject([
    { code: "kubelet-gate-removed", severity: "error", object: `file:${line}`, others: [] },
  ]);
});

/** Where a real kubelet contradicts the documentation. kubelet.lab.ts holds the table to the kubelets. */
const CORRECTED = `AllowInsecureBackendProxy CSIVolumeFSGroupPolicy ConfigurableFSGroupPolicy ConsistentHTTPGetHandlers
  DRAControlPlaneController DynamicProvisioningScheduling DynamicResourceAllocation ElasticIndexedJob
  HugePageStorageMediumSize ImmutableEphemeralVolumes LoggingAlphaOptions LoggingBetaOptions
  NewVolumeManagerReconstruction OrderedNamespaceDeletion PodDisruptionBudget RuntimeClass SelectorIndex
  SetHostnameAsFQDN StatefulSetStartOrdinal StreamingProxyRedirects StrictCostEnforcementForWebhooks
  ValidateProxyRedirects VolumeSubpathEnvExpansion WarningHeaders WatchFromStorageWithoutResourceVersion`;

it("has every documented gate with its documented releases, the corrected ones aside", (context) => {
  skipWithoutSpecs(context);
  const table = readGateTable();
  const documented = Object.entries(readSpec("kubernetes/feature-gates.json"));
  const differing = documented.filter(([name, { since, removedAfter }]) => {
    const { first, goneIn } = table.get(name);
    return `1.${first}` !== since || (goneIn ? `1.${goneIn - 1}` : null) !== removedAfter;
  });
  expect(differing.map(([name]) => name).sort()).toEqual(CORRECTED.split(/\s+/).sort());
  expect(Math.max(...[...table.values()].map(({ first }) => first))).toBe(NEWEST_RELEASE);
});
