import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { labEnv } from "../../../test/support/lab.ts";
import { readFlagTable, readGateTable } from "../src/kubelet/releases.ts";
import { check, checkText } from "./support.ts";

const folder = mkdtempSync(join(tmpdir(), "kubelet-lab-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const kubelets = process.env.MOORING_KUBELETS?.split(delimiter) ?? [
  join(labEnv("kubernetes").LAB_KUBE_BIN, "kubelet"),
];

describe.each(kubelets)("the tables, against %s", (kubelet) => {
  const missing = join(folder, "missing");
  const run = (...args) => {
    const { stdout, stderr } = spawnSync(kubelet, args, { encoding: "utf8", timeout: 60_000 });
    return stdout + stderr;
  };
  // Each run ends at a missing file, before the kubelet touches the machine or the network.
  const start = (...args) =>
    run(
      `--root-dir=${folder}/root`,
      `--cert-dir=${folder}/pki`,
      `--container-runtime-endpoint=unix://${missing}`,
      ...args,
    );
  const kubernetesVersion = /v1\.\d+/.exec(run("--version"))?.[0];
  const hasError = ({ findings }) => findings.some(({ severity }) => severity === "error");

  it.each([true, false])("agree on the gates that are set to %s", (value) => {
    const table = readGateTable();
    const featureGates = Object.fromEntries([...table.keys()].map((name) => [name, value]));
    const { findings } = check([{ kind: "KubeletConfiguration", featureGates }], { kubernetesVersion });
    const refused = findings
      .filter(({ severity }) => severity === "error")
      .map(({ message }) => message.split(" ")[3]);
    const refusalOf = (names) => {
      const said = start(`--config=${missing}`, `--feature-gates=${names.map((name) => `${name}=${value}`)}`);
      return /(?:unrecognized feature gate:|cannot set feature gate) (\w+)/.exec(said)?.[1];
    };
    expect(refusalOf([...table.keys()].filter((name) => !refused.includes(name)))).toBeUndefined();
    // A kubelet names one bad gate a run, so only those at the edge of their range are tried.
    const minor = Number(kubernetesVersion.split(".")[1]);
    const atEdge = refused.filter((name) => {
      const { first, goneIn, lock } = table.get(name);
      return (goneIn ?? first - 1) === minor || lock?.from === minor;
    });
    expect(atEdge.length).toBeGreaterThan(0);
    expect(atEdge.map((name) => refusalOf([name]))).toEqual(atEdge);
  });

  it("know every gate that its help lists", () => {
    const listed = Array.from(run("--help").matchAll(/(\w+)=true\|false/g), ([, name]) => name);
    const table = readGateTable();
    expect(listed.length).toBeGreaterThan(50);
    expect(listed.filter((name) => !table.has(name))).toEqual([]);
  });

  it("refuse exactly the flags that it refuses", async () => {
    for (const name of readFlagTable().keys()) {
      const isUnknown = run(`--${name}=1`, "--version").includes("unknown flag");
      expect(hasError(await checkText(`--${name}=1`, { kubernetesVersion })), name).toBe(isUnknown);
    }
  });

  it.each([
    ["--feature-gates=CSIMigrationOpenStack=true,NoSuchGate=true", /kubelet-gate-(removed|unknown)/],
    ["--feature-gates=AllBeta=maybe", /kubelet-gate-invalid/],
    ["--network-plugin=cni", /kubelet-flag-removed/],
    ["--max-pods=many", /kubelet-refused/],
    [`--config=${folder}/gate.yaml`, /kubelet-gate-unknown/],
  ])("explain the log that it writes for %s", async (flag, code) => {
    const config =
      "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfeatureGates: {NoSuchGate: true}";
    writeFileSync(join(folder, "gate.yaml"), config);
    const { findings } = await checkText(start(flag, `--kubeconfig=${missing}`));
    const errors = findings.filter(({ severity }) => severity === "error");
    expect(errors.map((error) => error.code)).toEqual(errors.map(() => expect.stringMatching(code)));
    expect(errors).not.toEqual([]);
  });

  it.each(["CSIMigrationOpenStack: true", "SidecarContainers: false", "AllBeta: yes", 'AllBeta: "true"'])(
    "say whether it gets past a configuration with %s",
    async (gate) => {
      const text = `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfeatureGates:\n  ${gate}\n`;
      writeFileSync(join(folder, "kubelet.yaml"), text);
      const passed = start(`--config=${folder}/kubelet.yaml`, `--kubeconfig=${missing}`).includes(
        "invalid kubeconfig",
      );
      expect(hasError(await checkText(text, { kubernetesVersion }))).toBe(!passed);
    },
  );
});
