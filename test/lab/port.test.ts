import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { startCli } from "../../packages/cli/test/run-cli.ts";
import { bearer, certify, fetchFrom, freePort } from "../../packages/cli/test/support.ts";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";

let lab: Awaited<ReturnType<typeof startOwnCluster>>;
beforeAll(async () => {
  lab = await startOwnCluster(26_540);
  return lab.stop;
});

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });
const kubectl = (line) => lab.kubectl(...line.split(" "));
const stateFile = (name) => join(dirname(lab.kubeconfig), "../cluster", name);
const clusterAuthority = () => ({ certFile: stateFile("tls.crt"), keyFile: stateFile("tls.key") });

async function tokenOfNew(account) {
  await kubectl(`create serviceaccount ${account}`);
  return (await kubectl(`create token ${account}`)).trim();
}

/** Runs as the service account of deploy/rbac.yaml. */
async function startRun(...args) {
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  const port = await freePort();
  const flags = [
    `--kubeconfig=${lab.kubeconfig}`,
    "--bind-address=127.0.0.1",
    `--secure-port=${port}`,
    "-v=4",
  ];
  const cli = startCli(["run", "--cloud-provider=hcloud", ...flags, ...args], { env: fake.env });
  onTestFinished(() => cli.interrupt() ?? cli.finished);
  await eventually(() => expect(cli.output.stderr).toContain("The controllers have started."));
  const status = async (options = {}, path = "/metrics") =>
    Number.parseInt(await fetchFrom(port, path, options), 10);
  return { status, output: cli.output };
}

it("shows metrics to those who are bound to the reader's role, by token or by certificate", async () => {
  const [scraper, other] = [await tokenOfNew("scraper"), await tokenOfNew("other")];
  await kubectl(
    "create clusterrolebinding scrapers --clusterrole=mooring-metrics-reader --serviceaccount=default:scraper --group=scrapers",
  );
  const { status, output } = await startRun("--authentication-tolerate-lookup-failure=false");
  const authority = clusterAuthority();
  expect({
    health: await status({}, "/healthz"),
    nobody: await status(),
    badToken: await status(bearer(`${scraper}x`)),
    otherAccount: await status(bearer(other)),
    itself: await status(bearer(lab.token)),
    scraper: await status(bearer(scraper)),
    scraperPosting: await status({ ...bearer(scraper), method: "POST" }),
    certificate: await status(certify("/O=scrapers/CN=ann", authority)),
    otherCertificate: await status(certify("/CN=ann", authority)),
    selfSigned: await status(certify("/O=scrapers/CN=ann")),
  }).toEqual({
    health: 200,
    nobody: 403,
    badToken: 401,
    otherAccount: 403,
    itself: 403,
    scraper: 200,
    scraperPosting: 403,
    certificate: 200,
    otherCertificate: 403,
    selfSigned: 401,
  });
  expect(output.stderr).not.toContain("forbidden");
  for (const token of [scraper, other, lab.token]) expect(output.stderr).not.toContain(token);
  await expect(
    kubectl("-n kube-system --as=system:serviceaccount:kube-system:mooring get configmaps"),
  ).rejects.toThrow("Forbidden");
});

it("goes by the flags that tighten TLS, and lets the shipped probes through", async () => {
  const own = certify("/CN=monitoring");
  await kubectl("create clusterrolebinding bob --clusterrole=mooring-metrics-reader --user=bob");
  const { status } = await startRun(`--client-ca-file=${own.certFile}`, "--tls-min-version=VersionTLS13");
  expect([
    await status(certify("/CN=bob", own)),
    await status(certify("/CN=eve", own)),
    await status(certify("/CN=bob", clusterAuthority())),
  ]).toEqual([200, 403, 401]);
  await expect(status({ maxVersion: "TLSv1.2" }, "/healthz")).rejects.toThrow(/protocol version/);
  for (const manifest of ["deploy/hcloud.yaml", "deploy/openstack.yaml"]) {
    const paths = await kubectl(`create --dry-run=server -f ${manifest} -o jsonpath={..httpGet.path}`);
    await eventually(async () =>
      expect(await Promise.all(paths.split(" ").map((path) => status({}, path)))).toEqual([200, 200]),
    );
  }
});

it("runs with metrics shut under a role that lacks the port's rules, and says what is missing", async () => {
  const { rules } = JSON.parse(await kubectl("get clusterrole mooring -o json"));
  const fewer = rules.filter(({ resources }) => !resources[0].endsWith("reviews"));
  await kubectl(`patch clusterrole mooring -p ${JSON.stringify({ rules: fewer })}`);
  await kubectl("-n kube-system delete rolebinding mooring-client-ca");
  const { status, output } = await startRun();
  const admin = readFileSync(stateFile("tokens.csv"), "utf8").split(",")[0];
  expect([await status(bearer(admin)), await status(), await status({}, "/healthz")]).toEqual([
    401, 403, 200,
  ]);
  expect(output.stderr).toMatch(/deploy\/rbac.yaml.*tokenreviews/);
  expect(output.stderr).toMatch(/deploy\/rbac.yaml.*extension-apiserver-authentication/);
});
