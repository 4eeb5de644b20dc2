import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { balancerHarness, INTERNAL, webService } from "../openstack/balancer-harness.ts";
import { LAB, labScript, openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";
import { answerTo, plug, serve } from "../support/packets.ts";

const OVN = { provider: "ovn", manageSecurityGroups: true };
const internal = (name: string) => webService({ name, annotations: { [INTERNAL]: "true" } });

/** Servers whose own group lets nothing in, and the harness for the first two. */
async function openProject(names: string[]) {
  const account = await openLabAccount();
  await account.call("network", "POST", "/security-groups", { security_group: { name: "closed" } });
  const fields = { security_groups: [{ name: "closed" }] };
  const servers = await Promise.all(
    names.map((name) => account.bootServer(`${name}-${randomUUID()}`, fields)),
  );
  const h = balancerHarness(account, servers.slice(0, 2));
  onTestFinished(() => h.close().then(account.close));
  const groupsOn = async ({ id }) =>
    (await account.list("network", `/ports?device_id=${id}`))[0].security_groups;
  return { h, servers, groupsOn };
}

/** Runs a script in a plugged server until the test ends. */
function startIn(place: string, script: string) {
  const program = `process.stdin.on("end", process.exit).resume(); ${script}`;
  const child = spawn(labScript("openstack"), ["exec", place, process.execPath, "-e", program]);
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.stdin.end();
    await closed;
  });
  return child;
}

describe.runIf(LAB === "ovn" && RUNS_SLOW_TESTS)("managed security groups on OVN", () => {
  it("reach a new Node's port in fewer writes than there are Services", async () => {
    const { h, servers, groupsOn } = await openProject(["old", "new"]);
    const writes: number[] = [];
    const onRequest = ({ operation, status }) => operation.endsWith("update port") && writes.push(status);
    const balancers = await h.connect(OVN, { http: { onRequest } });
    const services = ["a", "b", "c", "d", "e"].map(internal);
    const follow = (nodes) => {
      writes.length = 0;
      return Promise.all(services.map((service) => balancers.ensure(service, nodes)));
    };
    await follow(h.nodes.slice(0, 1));
    await follow(h.nodes);
    expect(await groupsOn(servers[1])).toHaveLength(6);
    expect(writes.filter((status) => status === 200).length).toBeLessThan(services.length);
    await Promise.all(services.map((service) => balancers.delete(service)));
    expect([await groupsOn(servers[0]), await groupsOn(servers[1])]).toMatchObject([
      { length: 1 },
      { length: 1 },
    ]);
  });

  it("let an open connection outlast its member while the Node is drained", async () => {
    const { h, servers, groupsOn } = await openProject(["old", "new", "client"]);
    const [old, fresh, client] = servers;
    for (const { id } of servers) await plug(id);
    onTestFinished(await serve(fresh.id, "new", [30_080]));
    startIn(old.id, `net.createServer((socket) => socket.on("error", () => {}).pipe(socket)).listen(30080);`);
    const [balancers, service] = [await h.connect(OVN), internal("web")];
    const [{ ip }] = (await balancers.ensure(service, h.nodes.slice(0, 1))).status.ingress;
    const talk = startIn(client.id, `process.stdin.pipe(net.connect(80, "${ip}")).pipe(process.stdout);`);
    let heard = "";
    talk.stdout.on("data", (data) => (heard += data));
    async function isEchoed(word: string, timeout: number) {
      talk.stdin.write(word);
      for (let ms = 0; ms < timeout && !heard.includes(word); ms += 200) await setTimeout(200);
      return heard.includes(word);
    }
    expect(await isEchoed("member", 60_000)).toBe(true);

    const labels = { "node.kubernetes.io/exclude-from-external-load-balancers": "" };
    const drained = { ...h.nodes[0], metadata: { ...h.nodes[0].metadata, labels } };
    await balancers.update(service, [drained, h.nodes[1]]);
    expect(await answerTo(client.id, { address: ip, port: 80 })).toMatchObject({ name: "new" });
    await setTimeout(5_000);
    expect(await isEchoed("drained", 15_000)).toBe(true);

    await balancers.update(service, h.nodes.slice(1));
    expect(await groupsOn(old)).toHaveLength(1);
    await setTimeout(5_000);
    expect(await isEchoed("gone", 5_000)).toBe(false);
    await balancers.delete(service);
  });
});
