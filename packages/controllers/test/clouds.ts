import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { onTestFinished } from "vitest";
import { inProcess } from "../../../test/support/in-process.ts";
import { configFor } from "../../openstack/test/setup.ts";
import { createStage, SECOND, UNINITIALIZED } from "./world.ts";

/** The real provider and the controllers, against an HTTP fake that counts the requests. */
async function stageOn(startFake, connect) {
  const stage = createStage();
  const fake = await startFake(stage.clock);
  onTestFinished(fake.close);
  let intercept = (_request, answer) => answer();
  const common = {
    clock: stage.clock,
    dispatcher: inProcess(fake, (request, answer) => intercept(request, answer)),
    clusterID: "c",
    clusterCIDRs: ["10.244.0.0/14"],
  };
  let joined = 0;

  function joinOne() {
    const server = fake.addServer({ name: `n${joined}` });
    const podCIDRs = [`10.${244 + (joined >> 8)}.${joined++ & 255}.0/24`];
    stage.cluster.create(buildNode({ name: server.name, podCIDRs, taints: [UNINITIALIZED] }));
    return server;
  }

  return {
    ...stage,
    fake,
    connect: () => stage.clock.finish(connect(fake, common)),
    async start(cloudOptions = {}, options = {}) {
      const cloud = await stage.clock.finish(connect(fake, { ...common, ...cloudOptions }));
      const controllers = await stage.startOn(cloud, options);
      const stop = () => controllers.stop().then(cloud.close);
      onTestFinished(stop);
      return { ...controllers, stop };
    },
    join: (amount) => Array.from({ length: amount }, joinOne),
    leave({ id, name }) {
      fake.removeServer(id);
      stage.cluster.delete(kinds.Node, name);
    },
    intercept(handler) {
      intercept = handler;
    },
    /** Requests to such a path get no answer, and time out as they would in the transport. */
    hang(part, timeoutMs) {
      intercept = async ({ path, signal }, answer) => {
        if (!path.includes(part)) return answer();
        await stage.clock.sleep(timeoutMs, signal);
        throw Object.assign(new Error("timeout"), { code: "ETIMEDOUT" });
      };
    },
    async secondsUntil(holds, limit = 900) {
      let seconds = 0;
      for (; !holds() && seconds < limit; seconds++) await stage.pass(SECOND);
      return seconds;
    },
    async cost(action, ms) {
      fake.requests.length = 0;
      await action();
      await stage.pass(ms);
      return fake.requests.length;
    },
    warnings: () => stage.logs.filter(({ level }) => level === "warn"),
  };
}

export const onOpenStack = (options = {}, settings = {}) =>
  stageOn(
    (clock) => startFakeOpenStack({ clock, maxRoutes: 2_000, ...options }),
    (fake, common) => {
      const loadBalancer = { createMonitor: true, manageSecurityGroups: true, ...settings };
      return connectOpenStack({ ...common, env: {}, config: configFor(fake, { loadBalancer }) });
    },
  );

/** `envOf` gives further variables for the fake. */
export const onHetzner = (envOf = (_fake) => ({})) =>
  stageOn(
    (clock) => startFakeHetzner({ clock }),
    (fake, common) =>
      connectHetzner({
        ...common,
        env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1", ...envOf(fake) },
      }),
  );
