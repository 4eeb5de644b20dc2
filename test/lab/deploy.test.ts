// The chart, the plain manifests that come from it, and the image.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildNode } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { fetchFrom, freePort } from "../../packages/cli/test/support.ts";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";
import { buildImage, runPod } from "../support/container.ts";
import { labEnv } from "../support/lab.ts";
import { ROOT, run } from "../support/processes.ts";
import { scratchFile, scratchFolder } from "../support/scratch.ts";

const { LAB_HELM } = labEnv("kubernetes");
const IMAGE = { repository: "registry.example.com/mooring" };

let cluster: Awaited<ReturnType<typeof startOwnCluster>>;
beforeAll(async () => {
  cluster = await startOwnCluster(26_740);
  return cluster.stop;
});

function helm(verb: string, values: object, ...more: string[]) {
  const file = scratchFile("values.json", JSON.stringify(values));
  const args = [verb, "mooring", "deploy/chart", "--namespace=kube-system", `--values=${file}`, ...more];
  return run(LAB_HELM, args, { env: { HOME: scratchFolder(), KUBECONFIG: cluster.adminKubeconfig } });
}
const get = async (...what) =>
  JSON.parse(await cluster.kubectl("-n", "kube-system", "get", ...what, "-o", "json"));

// To write them again: npm run manifests
it.for([
  ["rbac", "rbac", "hcloud", ""],
  [
    "openstack",
    "deployment",
    "openstack",
    " It needs rbac.yaml, and the Secret cloud-config with the key cloud.conf.",
  ],
  [
    "hcloud",
    "deployment",
    "hcloud",
    " It needs rbac.yaml, and the Secret hcloud with the key token and perhaps network.",
  ],
])("the manifest %s is what the chart gives", async ([name, template, cloudProvider, needs]) => {
  const { stdout, stderr } = await helm(
    "template",
    { cloudProvider, image: IMAGE },
    `--show-only=templates/${template}.yaml`,
  );
  expect(stderr).toBe("");
  const body = stdout
    .replaceAll(/^# Source: .*\n/gm, "")
    .replace("---\n", "")
    .replaceAll(/\n\n+/g, "\n");
  await expect(`# Generated from deploy/chart.${needs}\n${body}`).toMatchFileSnapshot(
    join(ROOT, `deploy/${name}.yaml`),
  );
});

it("the chart has the version of the package", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(readFileSync(join(ROOT, "deploy/chart/Chart.yaml"), "utf8")).toContain(
    `\nversion: ${version}\nappVersion: ${version}\n`,
  );
});

it.for([
  [{ image: IMAGE }, /cloudProvider.*'openstack', 'hcloud'/],
  [{ cloudProvider: "hcloud" }, /Set image.repository/],
  [{ cloudProvider: "hcloud", image: IMAGE, clusterId: "prod" }, /clusterId/],
])("the chart refuses bad values, and names them (%#)", async ([values, message]) => {
  expect(await helm("template", values)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

it("Helm installs the chart, and the image serves as its Pod", {
  timeout: 900_000,
}, async () => {
  await cluster.kubectl("delete", "-f", "deploy/rbac.yaml");
  await cluster.kubectl("apply", "-f", "test/lab/service-monitor-crd.yaml");
  await cluster.kubectl("wait", "--for=condition=Established", "crd/servicemonitors.monitoring.coreos.com");
  await cluster.kubectl("create", "serviceaccount", "prometheus");
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  const port = await freePort();
  const values = {
    cloudProvider: "hcloud",
    image: IMAGE,
    port,
    clusterID: "prod",
    extraArgs: ["--bind-address=127.0.0.1"],
    extraEnv: [{ name: "HCLOUD_ENDPOINT", value: fake.env.HCLOUD_ENDPOINT }],
    serviceMonitor: { enabled: true, scraper: { namespace: "default", name: "prometheus" } },
  };
  expect(await helm("install", values)).toMatchObject({ code: 0, stderr: "" });
  const { metadata, spec: pod } = (await get("deployment", "mooring-hcloud")).spec.template;
  const service = await get("service", "mooring-hcloud");
  expect((await get("servicemonitor", "mooring-hcloud")).spec.selector.matchLabels).toEqual(metadata.labels);
  expect([service.spec.selector, service.metadata.labels]).toMatchObject([metadata.labels, metadata.labels]);

  const secret = { token: fake.env.HCLOUD_TOKEN, network: fake.env.HCLOUD_NETWORK };
  const account = {
    token: await cluster.kubectl("-n", "kube-system", "create", "token", "mooring"),
    "ca.crt": readFileSync(join(dirname(cluster.adminKubeconfig), "tls.crt")),
  };
  const [{ env, volumeMounts, readinessProbe }] = pod.containers;
  const running = runPod(
    await buildImage(),
    pod,
    {
      ...Object.fromEntries(
        env.map(({ name, value, valueFrom }) => [name, value ?? secret[valueFrom.secretKeyRef.key]]),
      ),
      KUBERNETES_SERVICE_HOST: "127.0.0.1",
      KUBERNETES_SERVICE_PORT: String(cluster.port),
    },
    {
      [volumeMounts[0].mountPath]: volumeOf(secret),
      "/var/run/secrets/kubernetes.io/serviceaccount": volumeOf(account),
    },
  );

  const server = fake.addServer({ name: "worker-1" });
  const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized", effect: "NoSchedule" }];
  await cluster.kubectl(
    "create",
    "-f",
    scratchFile(
      "node.json",
      JSON.stringify(buildNode({ name: "worker-1", taints, podCIDRs: ["10.244.1.0/24"] })),
    ),
  );
  const authorization = `Bearer ${(await cluster.kubectl("create", "token", "prometheus")).trim()}`;
  await vi.waitFor(
    async () => {
      expect((await get("node", "worker-1")).spec.providerID, running.output).toBe(server.providerID);
      expect(fake.state.networks.get(fake.network.id).routes).toHaveLength(1);
      expect(await fetchFrom(port, readinessProbe.httpGet.path)).toMatch(/^200/);
      expect(await fetchFrom(port, "/metrics", { headers: { authorization } })).toMatch(/^200/);
    },
    { timeout: 120_000, interval: 500 },
  );
  await running.stop();
  expect(await running.exited, running.output).toEqual([0, null]);
});

/** A folder that any user can read, as a mounted Secret is for the Pod's. */
function volumeOf(files: object) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, name), content, { mode: 0o444 });
  return folder;
}
