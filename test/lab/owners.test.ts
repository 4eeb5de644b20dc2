import { execFileSync } from "node:child_process";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, it, onTestFinished } from "vitest";
import { runCli } from "../../packages/cli/test/run-cli.ts";
import { labEnv } from "../support/lab.ts";

const { KUBECTL, KUBECONFIG } = labEnv("kubernetes");

const get = (words: string) =>
  JSON.parse(
    execFileSync(KUBECTL, [`--kubeconfig=${KUBECONFIG}`, "get", "-o=json", ...words.split(" ")], {
      encoding: "utf8",
    }),
  );

it("the doctor finds the owners of servers through a real API server's discovery", async () => {
  const [namespace, priorityClass] = ["namespace kube-system", "priorityclass system-node-critical"].map(get);
  const gone = ({ apiVersion, kind }) => ({ apiVersion, kind, metadata: { name: "gone", uid: "gone" } });
  const owners = {
    "core-present": namespace,
    "group-present": priorityClass,
    "core-gone": gone(namespace),
    "group-gone": gone(priorityClass),
    "unknown-kind": gone({ apiVersion: "nowhere.example/v1", kind: "Pool" }),
  };
  const fake = await startFakeHetzner();
  onTestFinished(() => fake.close());
  const cloud = await connectHetzner({ env: fake.env, clock: fake.clock, clusterID: namespace.metadata.uid });
  onTestFinished(() => cloud.close());
  for (const [name, owner] of Object.entries(owners))
    await cloud.servers.ensure({ owner, name, type: "cx23", image: "debian-13" });

  const args = ["doctor", "-o", "json", "--kubeconfig", KUBECONFIG, "--cloud-provider=hcloud"];
  const { findings, notChecked } = JSON.parse((await runCli(args, { env: fake.env })).stdout);
  const orphans = findings
    .filter(({ code }) => code === "server-orphaned")
    .flatMap((first) => [first, ...first.others]);
  expect(orphans.map(({ message }) => /"(.+?)"/.exec(message)?.[1])).toEqual(["core-gone", "group-gone"]);
  expect(notChecked.map(({ subject }) => subject)).toContain(
    "Cloud resources whose owner is a Pool.nowhere.example",
  );
});
