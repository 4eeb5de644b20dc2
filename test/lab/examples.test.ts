// The two smaller examples on the real OpenStack, with Kubernetes in memory.
import { kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { buildNode } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { floatingIPController } from "../../examples/floating-ip/controller.ts";
import { remediationController } from "../../examples/remediation/controller.ts";
import { openLabAccount } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";

it("a Node that is not Ready loses its floating IP, and is rebooted once", async () => {
  const account = await openLabAccount();
  onTestFinished(account.close, 300_000);
  const [a, b] = await Promise.all(["a", "b"].map(account.addServer));
  const { floatingip } = await account.call("network", "POST", "/floatingips", {
    floatingip: { floating_network_id: account.ids.externalNetwork },
  });
  const isOn = async ({ portID }) =>
    (await account.list("network", `/floatingips/${floatingip.id}`)).port_id === portID;
  const actionsOf = async ({ id }) =>
    (await account.list("compute", `/servers/${id}/os-instance-actions`)).map(({ action }) => action).sort();

  const kubernetes = createFakeCluster();
  for (const server of [a, b]) kubernetes.join(server);
  kubernetes.create({
    apiVersion: "example.com/v1",
    kind: "FloatingIP",
    metadata: { name: "ingress" },
    spec: { address: floatingip.floating_ip_address },
  });
  const cloud = await connectOpenStack({ config: account.config(), env: {}, clusterID: "examples" });
  const stopping = new AbortController();
  const controllers = [
    floatingIPController({ kubernetes, cloud }),
    remediationController({ kubernetes, servers: cloud.servers }),
  ];
  const running = Promise.all(controllers.map(({ run }) => run(stopping.signal)));
  onTestFinished(async () => {
    stopping.abort();
    await running;
    await cloud.close();
  });
  await until("the address to reach a", () => isOn(a));

  const { conditions } = buildNode({ name: "a", ready: false, since: Date.now() - 6 * 60_000 }).status;
  kubernetes.patch(kinds.Node, "a", { status: { conditions } });
  await until("the address to reach b", () => isOn(b));
  await until("the reboot", async () => kubernetes.events.some(({ reason }) => reason === "Rebooted"));
  expect([await actionsOf(a), await actionsOf(b)]).toEqual([["create", "reboot"], ["create"]]);
});
