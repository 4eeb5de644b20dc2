import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { runCli } from "../../packages/cli/test/run-cli.ts";
import { lease, node, outline, subjectsOf, waitingNode } from "../../packages/doctor/test/support.ts";
import { labEnv, labScript, openLabAccount } from "../support/lab.ts";

const folder = mkdtempSync(join(tmpdir(), "doctor-lab-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const { KUBECTL, LAB_KUBE_BIN } = labEnv("kubernetes");

// The doctor reads a whole cluster, so it gets one that no other test writes to.
describe("a live run", () => {
  const lab = (verb) =>
    execFileSync(labScript("kubernetes"), [verb], {
      env: { ...process.env, LAB_DIR: folder, LAB_PORT: "26600", LAB_CONTROLLERS: "" },
      stdio: "pipe",
    });
  const kubeconfig = join(folder, "cluster", "kubeconfig");
  const kubectl = (words: string, input?) =>
    execFileSync(KUBECTL, [`--kubeconfig=${kubeconfig}`, ...words.split(" ")], {
      input: JSON.stringify(input),
      encoding: "utf8",
      stdio: "pipe",
    });
  const create = (...items) => kubectl("create -f -", { apiVersion: "v1", kind: "List", items });
  const doctor = async (args, options?) =>
    JSON.parse((await runCli(["doctor", "-o", "json", ...args], options)).stdout);

  const machineCRD = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "machines.cluster.x-k8s.io" },
    spec: {
      group: "cluster.x-k8s.io",
      scope: "Namespaced",
      names: { kind: "Machine", plural: "machines" },
      versions: [
        {
          name: "v1beta2",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  };

  beforeAll(() => {
    lab("up");
    create(machineCRD);
    kubectl("wait --for=condition=Established crd/machines.cluster.x-k8s.io");
  });
  afterAll(() => void lab("down"));

  it("finds the causes in a real cluster and cloud, and its command mends the Node", async () => {
    const account = await openLabAccount();
    onTestFinished(() => account.close());
    const [healthy, renamed] = await Promise.all(["cp-1", "prod-worker-1-x7"].map(account.addServer));
    const routes = [{ destination: "10.244.9.0/24", nexthop: "10.20.0.250" }];
    await account.call("network", "PUT", `/routers/${account.ids.router}`, { router: { routes } });
    const clusterID = kubectl("get namespace kube-system -o jsonpath={.metadata.uid}");
    const { floatingip } = await account.call("network", "POST", "/floatingips", {
      floatingip: {
        floating_network_id: account.ids.externalNetwork,
        description: `mooring:${clusterID}:gone`,
      },
    });
    onTestFinished(() => account.call("network", "DELETE", `/floatingips/${floatingip.id}`));
    const stale = {
      holderIdentity: "dead",
      leaseDurationSeconds: 15,
      renewTime: "2020-01-01T00:00:00.000000Z",
    };
    create(node("cp-1", healthy.providerID), waitingNode("worker-1", { systemUUID: renamed.id }), {
      ...lease(0),
      apiVersion: "coordination.k8s.io/v1",
      spec: stale,
    });
    writeFileSync(join(folder, "cloud.conf"), account.cloudConf());
    const args = [
      "--kubeconfig",
      kubeconfig,
      "--cloud-provider=openstack",
      "--cloud-config",
      join(folder, "cloud.conf"),
    ];

    const report = await doctor(args);
    expect(outline(report)).toEqual([
      "error controller-missing > lease-stale",
      "error node-name-differs > node-no-provider-id",
      "warning route-blackhole",
      "warning resource-orphaned",
    ]);
    expect(report.findings[3]).toMatchObject({ object: `floating-ip/${floatingip.id}`, commands: [] });

    execFileSync("sh", ["-c", report.findings[1].commands[0]], {
      env: { PATH: `${LAB_KUBE_BIN}:${process.env.PATH}`, HOME: folder },
    });
    expect(kubectl("get node worker-1 -o jsonpath={.spec.providerID}")).toBe(renamed.providerID);
  });

  it("says the same of Machines live as of kubectl's own dumps", async () => {
    create(node("robot-1", "hrobot://321"), {
      apiVersion: "cluster.x-k8s.io/v1beta2",
      kind: "Machine",
      metadata: { name: "robot-1" },
      spec: { providerID: "hcloud://bm-321" },
    });
    const spelling = ({ findings }) => findings.find(({ code }) => code === "machine-id-spelling")?.message;
    const live = spelling(await doctor(["--kubeconfig", kubeconfig, "--management-kubeconfig", kubeconfig]));
    expect(live).toContain("hrobot://321");
    for (const format of ["yaml", "json"]) {
      const report = await doctor(["-f", "-"], {
        stdin: kubectl(`get nodes,machines,services,leases -A -o ${format}`),
      });
      expect(spelling(report)).toBe(live.replace(/ It is only .*/, ""));
      expect(outline(report)).not.toContain("error input-unreadable");
    }
  });

  it("lists what a user may not read as not checked", async () => {
    kubectl("create serviceaccount nobody");
    const limited = join(folder, "limited");
    writeFileSync(
      limited,
      readFileSync(kubeconfig, "utf8").replace(
        /token: ".*"/,
        `token: "${kubectl("create token nobody").trim()}"`,
      ),
    );
    const report = await doctor(["--kubeconfig", limited]);
    expect(report.findings).toEqual([]);
    expect(subjectsOf(report)).toEqual(
      expect.arrayContaining(["Nodes", "Machines", "Services", "The controller's Pods"]),
    );
    expect(report.notChecked.find(({ subject }) => subject === "Nodes").reason).toMatch(
      /403.*cannot list resource "nodes"/,
    );
  });
});
