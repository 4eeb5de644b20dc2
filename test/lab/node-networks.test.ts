import { examine } from "@mooring/doctor";
import { connectOpenStack, openstack } from "@mooring/openstack";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { LAB, openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";
import { nodeOf } from "../support/objects.ts";
import { answerTo, ask, plug, runIn, serve } from "../support/packets.ts";
import { scratchFile } from "../support/scratch.ts";

const clusterCIDRs = ["10.244.0.0/16"];

describe.skipIf(LAB === "zed")("two servers with two cards each", () => {
  let account, cloud, backup, servers;
  const create = async (kind: string, fields: object) =>
    (await account.call("network", "POST", `/${kind.replaceAll("_", "-")}s`, { [kind]: fields }))[kind];
  const remove = (path: string) => account.call("network", "DELETE", path);

  beforeAll(async () => {
    account = await openLabAccount();
    // Its name and its range both sort before those of the first card.
    backup = await create("network", { name: "backup" });
    await create("subnet", { network_id: backup.id, ip_version: 4, cidr: "10.1.0.0/24", gateway_ip: null });
    const networks = [{ uuid: account.ids.network }, { uuid: backup.id }];
    servers = await Promise.all(["a", "b"].map((name) => account.bootServer(name, { networks })));
    cloud = await connectOpenStack({ config: account.config({ enabled: false }), env: {}, clusterCIDRs });
  });

  afterAll(async () => {
    await cloud?.close();
    await account?.close();
    if (backup) await remove(`/networks/${backup.id}`);
  });

  it("lead with the first card's address, and list a trunk's subports last", async () => {
    const [parent] = await account.list(
      "network",
      `/ports?device_id=${servers[0].id}&network_id=${account.ids.network}`,
    );
    const subport = await create("port", {
      network_id: backup.id,
      fixed_ips: [{ ip_address: "10.1.0.250" }],
    });
    const sub_ports = [{ port_id: subport.id, segmentation_type: "vlan", segmentation_id: 7 }];
    const trunk = await create("trunk", { port_id: parent.id, sub_ports });
    onTestFinished(() => remove(`/trunks/${trunk.id}`).then(() => remove(`/ports/${subport.id}`)));

    const lookups = await cloud.instances.lookupAll(
      servers.map((server) => nodeOf(server)),
      { maxAgeMs: 0 },
    );
    const [first, second] = [/^10\.20\.0\./, /^10\.1\.0\./].map((range) => expect.stringMatching(range));
    expect(lookups.map(({ instance }) => instance.addresses.map(({ address }) => address))).toEqual([
      [first, second, "10.1.0.250"],
      [first, second],
    ]);
    expect(await cloud.instances.lookup(nodeOf(servers[0]), { maxAgeMs: 0 })).toEqual(lookups[0]);
  });

  it("pass pod traffic once the doctor's fix is followed, and not before", async () => {
    const nodes = servers.map((server, i) => ({
      kind: "Node",
      ...nodeOf(server, { podCIDR: `10.244.${i}.0/24` }),
    }));
    await cloud.routes.sync(nodes);
    for (const [i, { id }] of servers.entries()) {
      await plug(id);
      await runIn(id, "ip", "address", "add", `10.244.${i}.1/32`, "dev", "lo");
    }
    onTestFinished(await serve(servers[1].id, "pod", [8080]));
    const pod = { address: "10.244.1.1", port: 8080 };
    const fromPod = { ...pod, from: "10.244.0.1" };
    // The route and the address pair work, since the Node itself gets through.
    await answerTo(servers[0].id, pod);
    expect(await ask(servers[0].id, { ...fromPod, timeoutMs: 3_000 })).toMatchObject({ error: "no answer" });

    const cloudConfig = scratchFile("cloud.conf", account.cloudConf());
    async function fixes() {
      const inputs = [{ name: "nodes", content: JSON.stringify(nodes) }];
      const access = { definition: openstack, cloudConfig, env: {} };
      const { findings } = await examine({ inputs, clouds: [openstack], cloud: access, clusterCIDRs });
      return findings.filter(({ code }) => code === "pod-traffic-blocked").map(({ fix }) => fix);
    }
    const [fix, ...others] = await fixes();
    expect(others).toEqual([]);
    const login = Object.entries(account.env).map(([name, value]) => `${name}=${value}`);
    await runIn("lab", "env", ...login, "sh", "-c", fix.slice(fix.indexOf("openstack ")));
    expect(await answerTo(servers[0].id, fromPod)).toMatchObject({ name: "pod", peer: "10.244.0.1" });
    expect(await fixes()).toEqual([]);
  });

  it.runIf(RUNS_SLOW_TESTS)("get no warning for a rule whose address group holds the pod range", async () => {
    const nodes = servers.map((server, i) => nodeOf(server, { podCIDR: `10.245.${i}.0/24` }));
    const isBlocked = async () =>
      (await cloud.routes.plan(nodes, { checkTraffic: true })).warnings.some(
        ({ code }) => code === "pod-traffic-blocked",
      );
    const { port } = await account.call("network", "GET", `/ports/${servers[0].portID}`);
    const { id } = await create("address_group", { addresses: ["192.0.2.0/24"] });
    const rule = {
      security_group_id: port.security_groups[0],
      direction: "ingress",
      remote_address_group_id: id,
    };
    const { id: ruleID } = await create("security_group_rule", rule);
    onTestFinished(() =>
      remove(`/security-group-rules/${ruleID}`).then(() => remove(`/address-groups/${id}`)),
    );
    expect(await isBlocked()).toBe(true);
    await account.call("network", "PUT", `/address-groups/${id}/add_addresses`, {
      addresses: ["10.245.0.0/16"],
    });
    expect(await isBlocked()).toBe(false);
  });
});
