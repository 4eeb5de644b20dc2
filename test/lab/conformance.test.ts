import { describeProvider } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { afterAll, beforeAll, describe, it } from "vitest";
import { faultyDispatcher } from "../conformance/faulty-dispatcher.ts";
import { openStackViews } from "../conformance/harnesses.ts";
import { openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";
import { type Account, until } from "../support/openstack-account.ts";

const isDue = (title) => /^(creates a balancer|writes nothing)/.test(title) || RUNS_SLOW_TESTS;

/** `servers` holds them by name. One serves every check, until a check stops or deletes it. */
function start(account: Account, servers) {
  const wire = faultyDispatcher();
  const stopped = [];
  async function removeServer(id) {
    for (const [name, server] of servers) if ((await server).id === id) servers.delete(name);
    await account.removeServer(id);
  }
  return {
    ...wire,
    ...openStackViews(account),
    secrets: [account.env.OS_PASSWORD],
    connect: (options) =>
      connectOpenStack({
        ...options,
        config: account.config(),
        env: {},
        dispatcher: wire.dispatcher,
        http: { maxAttempts: 1 },
      }),
    addServer({ name }) {
      if (!servers.has(name)) servers.set(name, account.addServer(name));
      return servers.get(name);
    },
    async setState(id) {
      stopped.push(id);
      await account.call("compute", "POST", `/servers/${id}/action`, { "os-stop": null });
      const read = async () => (await account.call("compute", "GET", `/servers/${id}`)).server;
      await until("the server to stop", async () => (await read()).status === "SHUTOFF");
    },
    removeServer,
    async close() {
      await wire.dispatcher.close();
      await account.call("network", "PUT", `/routers/${account.ids.router}`, { router: { routes: [] } });
      const balancers = await account.balancers();
      for (const { vip_port_id } of balancers) {
        for (const { id } of await account.list("network", `/floatingips?port_id=${vip_port_id}`))
          await account.call("network", "DELETE", `/floatingips/${id}`);
      }
      await Promise.all([
        ...balancers.map(({ id }) => account.removeBalancer(id)),
        ...stopped.map(removeServer),
      ]);
    },
  };
}

/** Runs some parts of the suite in one project, beside the other parts in another. */
function lane(title: string, runs: (part: string) => boolean, runner = it) {
  const servers = new Map();
  let account: Account;
  const name = `OpenStack on the lab, ${title}`;
  describe.concurrent(title, () => {
    beforeAll(async () => {
      account = await openLabAccount();
    });
    afterAll(() => account?.close());
    const describePart = (part, body) =>
      (part === name || runs(part)) && describe(part, { concurrent: false }, body);
    describeProvider({ describe: describePart, it: runner }, { name, start: () => start(account, servers) });
  });
}

lane("servers and routes", (part) => part !== "loadBalancer");
lane(
  "balancers",
  (part) => part === "loadBalancer",
  (title, check) => it.skipIf(!isDue(title))(title, check),
);
