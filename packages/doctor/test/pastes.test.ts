import { describe, expect, it } from "vitest";
import { checkText, outline, subjectsOf } from "./support.ts";

const on130 = (text) => checkText(text, { kubernetesVersion: "1.30" });
const GATES = "feature-gates=AllBeta=true,CSIMigrationAWS=true";
const KUBELET = `/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --${GATES} --v=2`;
const PS = "root  812  2.1  1.3 1938 10704 ?  Ssl  08:00   4:11";
const JOURNAL = "Mar 03 08:00:01 pool-a-3";
const TALOS = `machine:\n  kubelet:\n    extraArgs:\n      ${GATES.replace("=", ": ")}`;
const indented = (text, by) => text.replace(/^/gm, " ".repeat(by));

it.each([
  ["k3s's list", `node-name: a\nkubelet-arg:\n- cloud-provider=external\n- "--${GATES}"`, 4],
  ["a k3s drop-in with one string", `kubelet-arg+: ${GATES}`, 1],
  [
    "k3s's unit",
    `[Service]\nExecStart=/usr/local/bin/k3s \\\n  agent \\\n\t'--kubelet-arg' \\\n\t'${GATES}' \\\n`,
    5,
  ],
  [
    "k3s's installer",
    `curl -sfL https://get.k3s.io | INSTALL_K3S_EXEC="server --log-dir=/x --kube-apiserver-arg=feature-gates=CSIMigration=true --kubelet-arg=\\"${GATES}\\"" sh -`,
    1,
  ],
  ["k3d", `k3d cluster create --k3s-arg '--kubelet-arg=${GATES}@server:*'`, 1],
  ["k0s", `k0s install worker --kubelet-extra-args="--v=2 --${GATES}"`, 1],
  ["RKE2's log", `${JOURNAL} rke2[61]: time="08:00" level=info msg="Running kubelet --v=2 --${GATES}"`, 1],
  [
    "Rancher's Cluster",
    `apiVersion: provisioning.cattle.io/v1\nkind: Cluster\nspec:\n  rkeConfig:\n    machineSelectorConfig:\n    - config: {kubelet-arg: ["${GATES}"]}`,
    6,
  ],
  ["cloud-init's command", `#cloud-config\nruncmd:\n- k3s agent --kubelet-arg ${GATES}`, 3],
  [
    "cloud-init's file",
    `write_files:\n- path: config.yaml\n  content: |\n    kubelet-arg:\n    - ${GATES}`,
    5,
  ],
  [
    "Talos",
    `version: v1alpha1\n${TALOS}\ncluster:\n  apiServer: {extraArgs: {feature-gates: CSIMigration=true}}`,
    5,
  ],
  [
    "Talos's extraConfig",
    "machine:\n  kubelet:\n    extraConfig:\n      featureGates: {CSIMigrationAWS: true}",
    4,
  ],
  [
    "a Talos patch",
    "- op: add\n  path: /machine/kubelet/extraArgs/feature-gates\n  value: CSIMigrationAWS=true",
    3,
  ],
  ["talosctl get", `node: 10.0.0.2\nmetadata: {id: v1alpha1}\nspec: |\n${indented(TALOS, 2)}`, 7],
  [
    "ps, beside other programs",
    `$ ps aux | grep kubelet\n${PS} kube-apiserver --logtostderr --kubelet-client-key=k\n${PS} csi --dir=/var/lib/kubelet --log-dir=/\n${PS} ${KUBELET}\n${PS} grep --color=auto kubelet`,
    4,
  ],
  [
    "systemctl status",
    `● kubelet.service - kubelet\n  Active: active\n  CGroup: /kubelet.service\n    └─812 ${KUBELET}`,
    4,
  ],
  [
    "a part of systemctl status",
    `  Process: 1 ExecStartPre=/bin/x --log-dir=/\n  Process: 2 ExecStart=${KUBELET} (code=exited)`,
    2,
  ],
  ["systemctl show", `ExecStart={ path=/usr/bin/kubelet ; argv[]=${KUBELET} ; pid=0 }`, 1],
  ["a unit with a comment inside", `ExecStart=/opt/kubelet \\\n# --log-dir=/ \\\n  --${GATES}`, 3],
  ["/proc/PID/cmdline", `${KUBELET.replaceAll(" ", "\0")}\0`, 1],
  ["the same on a terminal", KUBELET.replaceAll(" ", ""), 1],
  ["the same through tr", `/usr/bin/kubelet\n--v=2\n--${GATES.replace("=", "\n")}`, 4],
  ["a command with sudo", `ubuntu@a:~$ sudo ${KUBELET}`, 1],
  ["a file behind its cat", `[root@a ~]# cat config.yaml\nkubelet-arg: ["${GATES}"]\n[root@a ~]# `, 2],
  [
    "a host's second variable",
    "[all]\na kube_version=v1.30.1 kube_feature_gates=['CSIMigrationAWS=true']",
    2,
  ],
])("finds the gate, its line and nothing else in %s", async (_, text, line) => {
  for (const variant of [text, text.replaceAll("\n", "\r\n")]) {
    expect((await on130(variant)).findings).toMatchObject([
      { code: "kubelet-gate-removed", severity: "error", object: `file:${line}`, others: [] },
    ]);
  }
});

it.each([
  ["an INI inventory", "[kube_control_plane]\ncp-1\n\n[kube_node]\nw-1"],
  ["a YAML inventory", "all:\n  hosts:\n    cp-1: {ansible_host: 10.0.0.2}"],
  ["group variables", "kube_network_plugin: calico"],
  ["a file of comments", "# cloud_provider: openstack"],
  ["the same under a marker", "---\n# cloud_provider: openstack\n"],
  ["k3s's configuration", "server: https://10.0.0.2:6443\ntoken: secret"],
  ["k3s's unit", "[Service]\nExecStart=/usr/local/bin/k3s server --log-file=/x"],
  ["Talos's configuration", "machine:\n  type: worker"],
  ["the defaults that a kubelet logs", `${JOURNAL} kubelet[8]: I0303 flags.go:64] FLAG: --log-dir=""`],
])("has nothing to say of %s that sets nothing of interest", async (_, text) => {
  expect(outline(await on130(text))).toEqual([]);
});

it.each([
  [`  └─812 /usr/bin/kubelet --${GATES},Sidec>`, ["error kubelet-gate-removed"]],
  ["  └─812 /usr/bin/kubelet --cloud-provider=ext…", []],
  [`${PS} /usr/bin/kubelet --cloud-provider=exte`, []],
  [`${PS} /usr/bin/kubelet --feature-gates=AllBeta=tr`, []],
])("does not judge the end of %j, which is cut off", async (text, expected) => {
  const report = await on130(text);
  expect(outline(report)).toEqual(expected);
  expect(subjectsOf(report)).toContain("The end of the command in file:1");
});

it("takes the version from Talos's image", async () => {
  const report = await checkText(`${TALOS}\n    image: ghcr.io/siderolabs/kubelet:v1.30.1`);
  expect(outline(report)).toEqual(["error kubelet-gate-removed"]);
});

describe("a log that refuses a setting is an error, with no version given", () => {
  const forms = (err: string) => [
    `E0303 08:00:01.0 812 run.go:72] "command failed" err=${JSON.stringify(err)}`,
    `${JOURNAL} kubelet[812]: F0303 server.go:1] ${err}\n`.repeat(2),
    JSON.stringify({ ts: 1, msg: "command failed", err }),
    `Error: ${err}\nUsage:\n  kubelet [flags]\nFlags:\n      --cloud-provider string   The provider.\n      --log-dir string   Where.`,
  ];
  it.each([
    ["unrecognized feature gate: CSIMigrationAWS", "kubelet-gate-removed", "CSIMigrationAWS"],
    ["unrecognized feature gate: SidecarContainers", "kubelet-gate-too-new", "SidecarContainers"],
    ["unrecognized feature gate: Sidecars", "kubelet-gate-unknown", "Sidecars"],
    [
      "cannot set feature gate CPUManager to false, feature is locked to true",
      "kubelet-gate-locked",
      "CPUManager=false",
    ],
    [
      'invalid argument "A=b" for "--feature-gates" flag: invalid value of A: b',
      "kubelet-gate-invalid",
      "gate A",
    ],
    [
      "failed to parse kubelet flag: unknown flag: --network-plugin",
      "kubelet-flag-removed",
      "--network-plugin",
    ],
    ["unknown flag: --node-label", "kubelet-refused", "--node-label"],
    ['failed to run Kubelet: unknown cloud provider "openstack"', "kubelet-in-tree-provider", "=openstack"],
    ["failed to run Kubelet: running with swap on is not supported", "kubelet-refused", "swap on"],
  ])("%s", async (err, code, named) => {
    for (const text of forms(err)) {
      expect((await checkText(text)).findings, text).toMatchObject([
        { code, severity: "error", message: expect.stringContaining(named), others: [] },
      ]);
    }
  });

  it("unless it is another program's", async () => {
    const text = `${JOURNAL} kube-proxy[7]: unknown flag: --log-dir\n${JOURNAL} kubelet[8]: Started`;
    expect(outline(await checkText(text))).toEqual([]);
  });
});

it.each([
  ["Name:         a-3\nRoles:        <none>\nLabels:       a=b\n              c=d", "nodes a-3"],
  ["Name:         a\nRoles:        <none>\n\n\nName:         b\nRoles:        <none>", "nodes"],
  [
    "$ kubectl describe svc web\nName:       web\nNamespace:  shop\nType:       LoadBalancer",
    "services web -n shop",
  ],
  [
    "Name:         m\nNamespace:    c\nAPI Version:  cluster.x-k8s.io/v1beta1\nKind:         Machine",
    "machine.cluster.x-k8s.io m -n c",
  ],
  [
    "Events:\n  Type    Reason   Age  From                Message\n  Normal  Ensuring 1s   service-controller  x",
    "services -A",
  ],
  ["NAME   STATUS   ROLES    AGE   VERSION\na      Ready    <none>   4d    v1.30.1", "nodes"],
  ["a   NotReady   <none>   4d   v1.30.1", "nodes"],
  [
    "NAMESPACE   NAME   TYPE   CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE\n\nNAME   READY   STATUS   RESTARTS   AGE",
    "services,pods -A",
  ],
  ["NAME   CLUSTER   NODENAME   PROVIDERID   PHASE   AGE   VERSION", "machines -A"],
  ["LAST SEEN   TYPE   REASON   OBJECT   MESSAGE", "events -A"],
])("answers kubectl's %j with the command to run", async (text, what) => {
  const command = `kubectl get ${what} -o yaml`;
  expect((await checkText(text)).findings).toMatchObject([
    { code: "input-unreadable", fix: expect.stringContaining(command), commands: [command], others: [] },
  ]);
});
