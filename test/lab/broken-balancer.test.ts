import { buildNode, buildService } from "@mooring/core/testing";
import { examine } from "@mooring/doctor";
import { connectOpenStack, openstack } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { clouds, outline } from "../../packages/doctor/test/support.ts";
import { LAB, openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";
import { plug } from "../support/packets.ts";
import { scratchFile } from "../support/scratch.ts";

it.runIf(LAB === "ovn")(
  "the doctor passes a real balancer, and reports it once it is broken",
  async () => {
    const account = await openLabAccount();
    onTestFinished(() => account.close());
    const server = await account.addServer(`patient-${account.ids.project.slice(0, 6)}`);
    const [worker, service] = [buildNode(server), buildService()];
    const settings = "lb-provider=ovn\ncreate-monitor=true\nmonitor-delay=2s\nmonitor-timeout=1s\n";
    const cloudConfig = scratchFile("cloud.conf", account.cloudConf(settings));
    await using provider = await connectOpenStack({ cloudConf: cloudConfig, clusterID: "c1" });
    service.status = { loadBalancer: (await provider.loadBalancer.ensure(service, [worker])).status };
    const look = (file = cloudConfig) =>
      examine({
        clouds,
        inputs: [{ name: "dump", content: JSON.stringify([worker, service]) }],
        cloud: { definition: openstack, cloudConfig: file, clusterID: "c1" },
      });
    const [balancer] = await account.balancers();
    expect(outline(await look()).filter((finding) => finding.includes("balancer"))).toEqual([]);

    if (RUNS_SLOW_TESTS) {
      // Nothing listens on the node port, and OVN probes only a port that is plugged in.
      await plug(server.id);
      await until(
        "a failed probe",
        async () => outline(await look()).includes("error backends-unhealthy"),
        60_000,
      );
    }
    service.spec.ports[0].nodePort = 31999;
    const misnamed = account.cloudConf(`${settings}flavor-id=nothing\navailability-zone=nothing`);
    const said = (await look(scratchFile("cloud.conf", misnamed))).findings
      .map(({ message }) => message)
      .join("\n");
    expect(said).toMatch(/node port 30000 in place of 31999/);
    expect(said).toMatch(/^flavor-id in \[LoadBalancer\]/m);
    expect(JSON.stringify(await look(scratchFile("cloud.conf", misnamed)))).toContain(
      "availability-zone in [LoadBalancer]",
    );

    await account.removeBalancer(balancer.id);
    const [{ id }] = await account.list("network", `/floatingips?project_id=${account.ids.project}`);
    onTestFinished(() => account.call("network", "DELETE", `/floatingips/${id}`));
    expect(outline(await look())).toContain("error balancer-not-found");
  },
  600_000,
);
