import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { startCli } from "../../packages/cli/test/run-cli.ts";
import { bearer, certify, fetchFrom, freePort } from "../../packages/cli/test/support.ts";
import { startOwnCluster } from "../support/own-cluster.ts";

let lab: Awaited<ReturnType<typeof startOwnCluster>>;
beforeAll(async () => {
  lab = await startOwnCluster(26_540);
  return lab.stop;
});

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });
const kubectl = (line) => lab.kubectl(...line.split(" "));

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
  const state = join(dirname(lab.kubeconfig), "../cluster");
  const authority = { certFile: join(state, "tls.crt"), keyFile: join(state, "tls.key") };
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

it("runs with metrics shut under a role that lacks the port's rules, and says what is missing", async () => {
  const { rules } = JSON.parse(await kubectl("get clusterrole mooring -o json"));
  const fewer = rules.filter(({ resources }) => !resources[0].endsWith("reviews"));
  await kubectl(`patch clusterrole mooring -p ${JSON.stringify({ rules: fewer })}`);
  await kubectl("-n kube-system delete rolebinding mooring-client-ca");
  const { status, output } = await startRun();
  const admin = readFileSync(join(dirname(lab.kubeconfig), "../cluster/tokens.csv"), "utf8").split(",")[0];
  expect([await status(bearer(admin)), await status(), await status({}, "/healthz")]).toEqual([
    401, 403, 200,
  ]);
  expect(output.stderr).toMatch(/deploy\/rbac.yaml.*tokenreviews/);
  expect(output.stderr).toMatch(/deploy\/rbac.yaml.*extension-apiserver-authentication/);
});
