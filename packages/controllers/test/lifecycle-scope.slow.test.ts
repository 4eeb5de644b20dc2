import { kinds } from "@mooring/controllers";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { inProcess } from "../../../test/support/in-process.ts";
import { configFor } from "../../openstack/test/setup.ts";
import { createStage, createWorld, HOUR, MINUTE, SECOND, UNINITIALIZED } from "./world.ts";

const MARK = "mooring.server-seen";
const REGION = "topology.kubernetes.io/region";
const NODES_ONLY = { controllers: ["node", "lifecycle"] };

async function started(starting) {
  const fake = await starting;
  onTestFinished(fake.close);
  return fake;
}

let lastID = 100;

async function hetznerProject(clock, env = {}) {
  const fake = await started(startFakeHetzner({ clock }));
  const authorization = `Bearer ${fake.env.HCLOUD_TOKEN}`;
  const direct = inProcess(fake);
  // The fake has one token for each project, so any other is exchanged for it.
  const dispatcher = {
    request: (request) =>
      direct.request(
        request.path.startsWith("/v1")
          ? { ...request, headers: { ...request.headers, authorization } }
          : request,
      ),
  };
  const project = {
    fake,
    token: fake.env.HCLOUD_TOKEN,
    add: (name) => fake.addServer({ name, id: ++lastID }),
    remove: ({ id }) => fake.removeServer(id),
    connect(options) {
      const own = { HCLOUD_TOKEN: project.token, HCLOUD_ENDPOINT: "http://127.0.0.1:1/v1" };
      return connectHetzner({ env: { ...own, ...env }, clock, dispatcher, ...options });
    },
  };
  return project;
}

function openStackProject(fake, clock, project = "demo") {
  const config = { auth: configFor(fake, {}, project === "demo" ? fake.env : fake.otherEnv).auth };
  return {
    fake,
    add: (name) => fake.addServer({ name, project }),
    remove: ({ id }) => fake.removeServer(id),
    connect: (options) =>
      connectOpenStack({ env: {}, config, clock, dispatcher: inProcess(fake), ...options }),
  };
}

/** A provider that tells nothing of its scope. */
function thirdPartyProject(clock) {
  const fake = createFakeProvider({ clock });
  return {
    fake,
    add: (name) => fake.addServer({ name, id: String(++lastID) }),
    remove: ({ id }) => fake.removeServer(id),
    connect(options) {
      const cloud = fake.connect(options);
      return { ...cloud, instances: { ...cloud.instances, scopeOf: undefined } };
    },
  };
}

const openStack = (clock, region?) => started(startFakeOpenStack({ clock, region }));

/** Two scopes of one cloud. */
const CLOUDS = {
  "OpenStack's projects": async (clock) => {
    const fake = await openStack(clock);
    return ["demo", "other"].map((project) => openStackProject(fake, clock, project));
  },
  "OpenStack's regions": async (clock) => [
    openStackProject(await openStack(clock, "east"), clock),
    openStackProject(await openStack(clock, "west"), clock),
  ],
  "Hetzner's projects": async (clock) => [await hetznerProject(clock), await hetznerProject(clock)],
  "a third party's projects": async (clock) => [thirdPartyProject(clock), thirdPartyProject(clock)],
};

function stageOfProjects() {
  const stage = createStage();
  const { cluster } = stage;
  return {
    ...stage,
    names: () => cluster.list(kinds.Node).map(({ metadata }) => metadata.name),
    start: async (project, { trustScope, ...options } = {}) =>
      stage.startOn(await stage.clock.finish(Promise.resolve(project.connect({ trustScope }))), {
        ...NODES_ONLY,
        trustScope,
        ...options,
      }),
    join(project, name, node = {}) {
      const server = project.add(name);
      cluster.create(buildNode({ name, providerID: server.providerID, ...node }));
      return server;
    },
    lose(project, server) {
      project.remove(server);
      cluster.setReady(server.name, false);
    },
  };
}

describe.each(Object.entries(CLOUDS))("with %s", (_, open) => {
  async function arrange() {
    const world = stageOfProjects();
    const [here, there] = await open(world.clock);
    return { ...world, here, there };
  }

  it.each([false, true])(
    "each set of controllers deletes only its own, trustScope %s",
    async (trustScope) => {
      const { here, there, ...world } = await arrange();
      const [ours, theirs] = Object.entries({ here, there }).map(([prefix, project]) =>
        Array.from({ length: 8 }, (_, i) => world.join(project, `${prefix}-${i}`)),
      );
      const startBoth = async () => [
        await world.start(here, { trustScope }),
        await world.start(there, { trustScope }),
      ];
      const first = await startBoth();
      await world.pass(MINUTE);
      for (const controllers of first) await controllers.stop();

      world.cluster.requests.length = 0;
      for (const name of world.names()) world.cluster.setReady(name, false);
      here.remove(ours[0]);
      there.remove(theirs[0]);
      const second = await startBoth();
      await world.pass(3 * MINUTE);
      expect(second.map(({ status }) => status().deletionHalted)).toEqual([undefined, undefined]);
      await world.pass(2 * HOUR);
      expect(
        world
          .writes("nodes")
          .map(({ verb, key }) => `${verb} ${key}`)
          .sort(),
      ).toEqual(["delete here-0", "delete there-0"]);
    },
  );

  it("unmarked Nodes of the other stay, halt nothing, and are read by ID a few at a time", async () => {
    const { here, there, ...world } = await arrange();
    const [leaving] = ["leaving", "witness"].map((name) => world.join(here, name));
    for (let i = 0; i < 50; i++) world.join(there, `there-${i}`, { ready: false });
    await world.start(here);
    await world.pass(MINUTE);
    world.cluster.heartbeat("there-0");
    world.lose(here, leaving);
    await world.pass(2 * MINUTE);
    expect(world.node("leaving")).toBeUndefined();
    here.fake.requests.length = 0;
    await world.pass(HOUR);
    expect(
      here.fake.requests.filter(({ path }) => /servers\/[\da-f-]+$/.test(path)).length,
    ).toBeLessThanOrEqual(60);
    expect(world.names()).toHaveLength(51);
    expect(world.messagesOf("there-0")).toContain("(never-seen)");
  });

  it("every Node can be replaced in turn, with a restart each time", async () => {
    const { here, ...world } = await arrange();
    let server = world.join(here, "n0");
    for (let i = 1; i <= 4; i++) {
      const next = world.join(here, `n${i}`);
      const marking = await world.start(here);
      await world.pass(10 * SECOND);
      await marking.stop();
      world.lose(here, server);
      here.token = `${i}`.repeat(64);
      const deleting = await world.start(here);
      await world.pass(2 * MINUTE);
      await deleting.stop();
      expect(world.names()).toEqual([`n${i}`]);
      expect(JSON.parse(world.node(`n${i}`).metadata.annotations[MARK]).scopes.length).toBeLessThanOrEqual(2);
      server = next;
    }
  });

  it("the only Node goes once its successor has joined", async () => {
    const { here, ...world } = await arrange();
    const server = world.join(here, "old");
    await world.start(here);
    await world.pass(MINUTE);
    world.lose(here, server);
    await world.pass(20 * MINUTE);
    expect(world.names()).toEqual(["old"]);
    world.join(here, "new");
    await world.pass(7 * MINUTE);
    expect(world.names()).toEqual(["new"]);
  });

  it("the only Node goes after a restart with trustScope", async () => {
    const { here, ...world } = await arrange();
    const server = world.join(here, "only");
    const first = await world.start(here);
    await world.pass(MINUTE);
    await first.stop();
    world.lose(here, server);
    await world.start(here, { trustScope: true });
    await world.pass(2 * MINUTE);
    expect(world.names()).toEqual([]);
  });
});

describe("on Hetzner", () => {
  it("the network vouches when the token and every server have changed together", async () => {
    const world = stageOfProjects();
    const env = {};
    const project = await hetznerProject(world.clock, env);
    env.HCLOUD_NETWORK = project.fake.env.HCLOUD_NETWORK;
    const server = world.join(project, "old");
    const first = await world.start(project);
    await world.pass(MINUTE);
    await first.stop();
    world.lose(project, server);
    world.join(project, "new");
    project.token = "b".repeat(64);
    await world.start(project);
    await world.pass(2 * MINUTE);
    expect(world.names()).toEqual(["new"]);
  });

  it("a Robot account that two projects share does not make them one", async () => {
    const world = stageOfProjects();
    const env = {};
    const [here, there] = [await hetznerProject(world.clock, env), await hetznerProject(world.clock)];
    Object.assign(env, here.fake.robot.env);
    const robot = {
      add: (name) => here.fake.robot.addServer({ name }),
      remove: ({ id }) => here.fake.robot.removeServer(id),
    };
    const [cancelled] = ["cancelled", "shared"].map((name) => world.join(robot, name));
    world.join(here, "here");
    world.join(there, "there", { ready: false });
    await world.start(there);
    await world.start(here);
    await world.pass(MINUTE);
    // As if the other set had handed the ID of its project to this dedicated server.
    const [shared, theirs] = ["shared", "there"].map((name) =>
      JSON.parse(world.node(name).metadata.annotations[MARK]),
    );
    const mark = JSON.stringify({ ...shared, scopes: [...shared.scopes, ...theirs.scopes] });
    world.cluster.patch(kinds.Node, "shared", { metadata: { annotations: { [MARK]: mark } } });
    world.lose(robot, cancelled);
    await world.pass(HOUR);
    expect(world.names()).toEqual(["here", "shared", "there"]);
  });
});

it("a third party's credentials that turn to another project delete nothing there or here", async () => {
  const world = stageOfProjects();
  const projects = [thirdPartyProject(world.clock), thirdPartyProject(world.clock)];
  for (const [i, project] of projects.entries()) world.join(project, `n${i}`, { ready: false });
  const clouds = projects.map((project) => project.connect());
  const instances = { ...clouds[0].instances };
  await world.startOn({ ...clouds[0], instances }, NODES_ONLY);
  await world.pass(MINUTE);
  Object.assign(instances, clouds[1].instances);
  await world.pass(HOUR);
  expect(world.names()).toEqual(["n0", "n1"]);
});

it("a Node of another region is initialised once its wrong label is removed", async () => {
  const world = stageOfProjects();
  const project = openStackProject(await openStack(world.clock, "east"), world.clock);
  world.join(project, "a", { providerID: undefined, labels: { [REGION]: "west" }, taints: [UNINITIALIZED] });
  await world.start(project);
  await world.pass(MINUTE);
  expect(world.writes("nodes")).toEqual([]);
  expect(world.messagesOf("a")).toContain("remove its region labels");
  world.cluster.patch(kinds.Node, "a", { metadata: { labels: { [REGION]: null } } });
  await world.pass(5 * SECOND);
  expect(world.taintsOf("a")).toEqual([]);
});

it("a Node of another region is not called replaced because a server here has its name", async () => {
  const world = stageOfProjects();
  const [here, there] = await CLOUDS["OpenStack's regions"](world.clock);
  world.join(here, "witness");
  here.add("worker");
  const { providerID, id } = there.add("worker");
  world.cluster.create(buildNode({ name: "worker", providerID, systemUUID: id.toUpperCase() }));
  await world.start(here);
  await world.pass(MINUTE);
  expect(world.reasonsOf("worker")).toEqual(["NodeSkipped"]);
});

describe("the mark", () => {
  it.each([[["node"]], [["lifecycle"]], [["node", "lifecycle"]]])(
    "costs an existing Node one write and a restart none, with the controllers %j",
    async (controllers) => {
      const world = createWorld();
      world.addNodes(3);
      await (await world.start({ controllers: ["node"] })).stop();
      for (const name of ["n0", "n1", "n2"])
        world.cluster.patch(kinds.Node, name, { metadata: { annotations: { [MARK]: null } } });
      world.cluster.requests.length = 0;
      for (let run = 0; run < 2; run++) {
        const running = await world.start({ controllers });
        await world.pass(HOUR);
        await running.stop();
        expect(world.writes("nodes").map(({ key }) => key)).toEqual(["n0", "n1", "n2"]);
      }
    },
  );

  it("keeps its format, and is understood as stored", async () => {
    const world = stageOfProjects();
    const fake = createFakeProvider({ clock: world.clock });
    const project = {
      add: (name) => fake.addServer({ name, id: name }),
      connect: () => ({ ...fake, instances: { ...fake.instances, scopeOf: undefined } }),
    };
    world.join(project, "a", { systemUUID: "AB-12" });
    const annotations = {
      [MARK]: '{"providerID":"fake://b","scopes":["0000000000000000","c77a2cc14117f1d8"],"later":1}',
    };
    world.cluster.create(buildNode({ name: "b", providerID: "fake://b", ready: false, annotations }));
    await world.start(project);
    await world.pass(10 * MINUTE);
    expect(world.node("a").metadata.annotations[MARK]).toBe(
      '{"providerID":"fake://a","systemUUID":"ab-12","scopes":["c77a2cc14117f1d8"]}',
    );
    expect(world.names()).toEqual(["a"]);
  });

  it.each([
    ["copied from another Node", (world) => world.node("witness").metadata.annotations[MARK]],
    ["that is not JSON", () => "true,"],
    ["without a scope", () => '{"providerID":"fake://9","scopes":[]}'],
  ])("proves nothing if it is one %s", async (_, markIn) => {
    const world = createWorld();
    world.addNode("witness");
    await world.start(NODES_ONLY);
    const annotations = { [MARK]: markIn(world) };
    world.cluster.create(buildNode({ name: "x", providerID: "fake://9", ready: false, annotations }));
    await world.pass(2 * HOUR);
    expect(world.messagesOf("x")).toMatch(/kubectl delete node x.*\(never-seen\)/);
    expect(world.node("x")).toBeDefined();
  });

  it("is not waived by the annotation that exempts from halts", async () => {
    const world = createWorld();
    world.addNode("witness");
    const annotations = { "mooring.allow-deletion": "true" };
    world.cloud.removeServer(world.addNode("x", { ready: false, annotations }).id);
    await world.start(NODES_ONLY);
    await world.pass(HOUR);
    expect(world.node("x")).toBeDefined();
  });
});
