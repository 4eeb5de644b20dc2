import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { dirname } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { Connection, systemClock } from "@mooring/core/internal";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { labEnv } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";
import { startProxy } from "../support/proxy.ts";
import { failureOf, scratchFile } from "../support/scratch.ts";

const WHOAMI = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const env = labEnv("kubernetes");
const name = `client-${randomUUID().slice(0, 8)}`;
const kubectl = (args: string, input = "") =>
  execFileSync(env.KUBECTL, args.split(" "), {
    env: { ...env, HOME: dirname(env.KUBECONFIG) },
    input,
    encoding: "utf8",
  });

const admin = new KubeConfig();
admin.loadFromFile(env.KUBECONFIG);
let token: string;

beforeAll(() => {
  kubectl(`create serviceaccount ${name} -n default`);
  token = kubectl(`create token ${name} -n default`);
});
afterAll(() => void kubectl(`delete serviceaccount ${name} -n default`));

function connectAs(user: object, cluster = {}, clock = systemClock) {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ ...admin.getCurrentCluster(), ...cluster }, { name, ...user });
  const connection = new Connection(config, clock);
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  const call = { label: "whoami", method: "POST", path: WHOAMI, body };
  return async () => (await connection.request(call, undefined)).status.userInfo.username;
}

it("asks a plugin again once its token is refused, through a proxy", async () => {
  const answerWith = (text: string) => JSON.stringify({ kind: "ExecCredential", status: { token: text } });
  const answer = scratchFile("answer", answerWith("revoked"));
  const proxy = await startProxy(Number(new URL(env.LAB_KUBE_URL).port));
  const whoami = connectAs(
    { exec: { command: "cat", args: [answer] } },
    { proxyUrl: `http://${proxy.address}` },
  );
  expect((await failureOf(whoami())).code).toBe("unauthorized");
  writeFileSync(answer, answerWith(token));
  expect(await whoami()).toBe(`system:serviceaccount:default:${name}`);
  writeFileSync(answer, "");
  expect([await whoami(), proxy.seen.length]).toEqual([`system:serviceaccount:default:${name}`, 1]);
});

it("waits out the plain 429 of priority and fairness", async () => {
  const common = { apiVersion: "flowcontrol.apiserver.k8s.io/v1", metadata: { name } };
  const limited = {
    nominalConcurrencyShares: 0,
    borrowingLimitPercent: 0,
    limitResponse: { type: "Reject" },
  };
  const rule = {
    subjects: [{ kind: "ServiceAccount", serviceAccount: { namespace: "default", name } }],
    resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], clusterScope: true }],
  };
  const items = [
    { ...common, kind: "PriorityLevelConfiguration", spec: { type: "Limited", limited } },
    {
      ...common,
      kind: "FlowSchema",
      spec: { matchingPrecedence: 2, priorityLevelConfiguration: { name }, rules: [rule] },
    },
  ];
  kubectl("create -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const lift = () => void kubectl(`delete flowschema,prioritylevelconfiguration ${name} --ignore-not-found`);
  onTestFinished(lift);

  // The level serves one request at a time, so one whose body never ends takes its only seat.
  const holders = [];
  function holdSeat() {
    const headers = { authorization: `Bearer ${token.trim()}`, "content-type": "application/json" };
    const ca = readFileSync(admin.getCurrentCluster().caFile);
    const holder = request(env.LAB_KUBE_URL + WHOAMI, { method: "POST", headers, ca, agent: false });
    holder.on("error", () => {}).write("{");
    holders.push(holder);
  }
  const release = () => {
    for (const holder of holders.splice(0)) holder.destroy();
  };
  onTestFinished(release);

  const waits = [];
  async function sleep(ms: number) {
    waits.push(ms);
    release();
    await systemClock.sleep(ms);
  }
  const authProvider = { name: "tokenFile", config: { tokenFile: scratchFile("token", `${token}\n`) } };
  const whoami = connectAs({ authProvider }, {}, { ...systemClock, sleep });
  await until(
    "a 429",
    async () => {
      holdSeat();
      expect(await whoami()).toBe(`system:serviceaccount:default:${name}`);
      return waits.length > 0;
    },
    30_000,
  );
  expect(waits[0]).toBeGreaterThanOrEqual(1_000);
});
