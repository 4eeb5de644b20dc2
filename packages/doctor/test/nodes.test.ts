import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { dumpOf } from "../../../bench/doctor-dump.ts";
import { shellCommand } from "../src/report.ts";
import { check, lease, node, outline, pod, subjectsOf, TAINT, waitingNode } from "./support.ts";

const provided = (ip) => ({ annotations: { "alpha.kubernetes.io/provided-node-ip": ip } });

describe("Nodes", () => {
  it.each([
    ["no ID and no taint", node("a"), ["error node-not-external"]],
    ["no ID and the taint", waitingNode("a"), ["error node-no-provider-id"]],
    [
      "no ID, and a taint removed by hand",
      node("a", undefined, provided("10.0.0.1")),
      ["error node-no-provider-id"],
    ],
    ["an ID and the taint", node("a", "hcloud://1", { taints: [TAINT] }), ["error node-uninitialized"]],
    ["two slashes", node("a", "openstack://7b9c"), ["error node-invalid-provider-id"]],
    ["a line break", node("a", "hcloud://1\n"), ["error node-invalid-provider-id"]],
    ["a scheme in capitals", node("a", "HCLOUD://1"), ["error node-invalid-provider-id"]],
    ["RKE2's ID", node("a", "rke2://a"), ["error node-distribution-id"]],
    ["another cloud's ID", node("a", "aws:///eu-west-1a/i-0abc"), ["info node-foreign"]],
    [
      "two IPv4 node IPs",
      waitingNode("a", provided("10.0.0.1,10.0.0.2")),
      ["error node-ip-invalid > node-no-provider-id"],
    ],
    ["a dual-stack node IP", node("a", "hcloud://1", provided("10.0.0.1,2001:db8::1")), []],
  ])("%s", (_, object, expected) => expect(outline(check([object]))).toEqual(expected));

  it("advises on a bare ID for the cluster's cloud, or for each if that is not known", () => {
    const fixOf = (nodes) => check(nodes).findings[0].fix;
    expect(fixOf([node("a", 4711), node("b", "hcloud://1")])).toMatch(/^Write hcloud:\/\/4711/);
    expect(fixOf([node("a", "4711")])).toMatch(/openstack:\/\/\/4711.*hcloud:\/\/4711/);
  });

  it("sees one server behind two spellings, and offers to delete only the Node that is down", () => {
    const twins = [
      node("new", "hrobot://7"),
      node("old", "hcloud://bm-7", { ready: false }),
      node("c", "hcloud://7"),
    ];
    expect(check(twins).findings).toMatchObject([
      { code: "node-duplicate-provider-id", commands: ["kubectl delete node/old"], others: [] },
    ]);
    expect(check([node("a", "hcloud://7"), node("b", "hcloud://7")]).findings[0].commands).toEqual([]);
  });

  it("counts a Node that is given twice once", () => {
    expect(check([node("a", "hcloud://7"), node("a", "hcloud://7")])).toMatchObject({
      findings: [],
      checked: { nodes: 1 },
    });
  });

  it("makes one finding of 200 with the same trouble", () => {
    const [finding, ...rest] = check([dumpOf(200, true)]).findings;
    expect(rest).toEqual([]);
    expect([finding.others.length, finding.commands.length]).toEqual([199, 200]);
    expect(finding.consequences.map(({ others }) => others.length)).toEqual([199]);
  });
});

describe("the controller", () => {
  const NAME = "openstack-cloud-controller-manager-x5f2k";
  const tainted = node("a", "hcloud://1", { taints: [TAINT] });
  const unscheduled = {
    phase: "Pending",
    conditions: [{ type: "PodScheduled", status: "False", message: "taints" }],
  };
  const crashing = { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] };
  const dns = (status) => pod("coredns-1", { metadata: { labels: { "k8s-app": "kube-dns" } }, status });
  const owned = { ownerReferences: [{ kind: "ReplicaSet", name: "hcloud-ccm-6d8f" }] };

  it.each([
    [
      "no Pod and a stale Lease",
      [pod("etcd"), lease(600)],
      "error controller-missing > lease-stale > node-uninitialized",
    ],
    [
      "only its operator",
      [pod("cloud-controller-manager-operator-1")],
      "error controller-missing > node-uninitialized",
    ],
    [
      "a crashing Pod",
      [pod(NAME, { status: crashing })],
      "error controller-not-running > node-uninitialized",
    ],
    ["a stale Lease", [lease(600)], "error lease-stale > node-uninitialized"],
    ["a released Lease", [lease(1, "")], "error lease-stale > node-uninitialized"],
    ["a fresh Lease held from outside", [pod("etcd"), lease(5)], "error node-uninitialized"],
    [
      "one replica of two running",
      [pod(NAME), pod(`${NAME}b`, { status: unscheduled })],
      "error node-uninitialized",
    ],
  ])("with %s", (_, objects, expected) => expect(outline(check([tainted, ...objects]))).toEqual([expected]));

  it("only warns of a Lease that a running controller leaves alone, or that has no clock beside it", () => {
    expect(outline(check([node("a", "hcloud://1"), pod(NAME), lease(600)]))).toEqual(["warning lease-stale"]);
    const ancient = { ...lease(0), spec: { holderIdentity: "a", renewTime: "2001-01-01T00:00:00.000000Z" } };
    expect(outline(check([ancient]))).toEqual(["warning lease-stale"]);
  });

  it("names the DNS deadlock, and the patch that ends it", () => {
    const controller = pod(NAME, { metadata: owned, spec: { dnsPolicy: "ClusterFirst" }, status: crashing });
    const report = check([waitingNode("a"), controller, dns(unscheduled)]);
    expect(outline(report)).toEqual(["error dns-deadlock > controller-not-running > node-no-provider-id"]);
    expect(report.findings[0].commands[0]).toMatch(
      /^kubectl patch deployment\/hcloud-ccm .*"dnsPolicy":"Default"/,
    );
  });

  it.each([
    ["the host's resolver", { dnsPolicy: "ClusterFirst", hostNetwork: true }, unscheduled],
    ["DNS that runs", { dnsPolicy: "ClusterFirstWithHostNet" }, {}],
  ])("sees no deadlock with %s", (_, spec, status) => {
    expect(outline(check([tainted, pod(NAME, { spec }), dns(status)]))).toEqual(["error node-uninitialized"]);
  });

  it("takes the cluster CIDR from the controller's Pod, through its variables", () => {
    const containers = [
      { args: ["--cluster-cidr=$(PODS)"], env: [{ name: "PODS", value: "10.244.0.0/16" }] },
    ];
    const withRanges = (podCIDRs) =>
      check([node("a", "hcloud://1", { podCIDRs }), pod(NAME, { spec: { containers } })]);
    expect(outline(withRanges(["10.42.1.0/24"]))).toEqual(["warning cluster-cidr-wrong"]);
    expect(outline(withRanges(["10.244.1.0/24", "fd00::/64"]))).toEqual([]);
  });

  it("is listed as not checked when nothing shows it", () => {
    expect(subjectsOf(check([tainted]))).toEqual(
      expect.arrayContaining([
        "The controller's Pods",
        "The controller's Lease",
        "Servers",
        "Routes",
        "Machines",
      ]),
    );
  });
});

describe("someone else's text", () => {
  it.each(["a b", "$(id)", "`id`", "it's", "a;b", "*", "", "=x", "~", "é"])(
    "%j stays one word in a shell",
    (word) => {
      expect(execFileSync("sh", ["-c", shellCommand(["printf", "[%s]", word])], { encoding: "utf8" })).toBe(
        `[${word}]`,
      );
    },
  );

  it("never carries a control character into a finding, or into a command", () => {
    const [finding] = check([
      node("a\u001b[2J\nerror\u009b\u202e", "hcloud://1", { taints: [TAINT] }),
    ]).findings;
    expect(finding.object).toBe("Node/a\\u{1b}[2J\\u{a}error\\u{9b}\\u{202e}");
    expect(finding.message).toMatch(/^[ -~]+$/);
    expect(finding.commands).toEqual([]);
  });
});

it.each([
  [{ kubernetesVersion: "latest" }, /not a Kubernetes version/],
  [{ kubernetesVersion: 1.3 }, /not a Kubernetes version/],
  [{ clusterCIDRs: ["10.244.0.0"] }, /not a range/],
  [{ clouds: undefined }, /must be arrays/],
])("refuses the options %j", (options, message) => expect(() => check([], options)).toThrow(message));
