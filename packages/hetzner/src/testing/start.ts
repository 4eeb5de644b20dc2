import { createFakeClock, type FakeBehaviour, type FakeClock, startFakeServer } from "@mooring/core/testing";
import { createApi } from "./api.ts";
import { Arranger } from "./arrange.ts";
import { storeCertificate } from "./certificates.ts";
import { addProject, type Cloud, createCloud, initialState, type Project } from "./cloud.ts";
import { controlOf } from "./control.ts";
import { explainingGaps, stagedErrorBody } from "./errors.ts";
import { addFirewall } from "./firewalls.ts";
import { addSnapshot } from "./images.ts";
import { createMetadataService, METADATA_PATH } from "./metadata.ts";
import { addPlacementGroup } from "./placement-groups.ts";
import type { FakeHetznerState } from "./records.ts";
import { createRobotApi, ROBOT_PATH, type RobotAccount, stagedRobotErrorBody } from "./robot.ts";
import { addSSHKey } from "./ssh-keys.ts";
import type { FakeHetzner, FakeHetznerOptions, FakeRobot } from "./types.ts";

/**
 * Serves a stateful fake of the Hetzner Cloud API, Robot and the metadata service on loopback.
 * Its methods arrange it from outside the API, and endpoints that it lacks answer 501.
 * docs/fake-hetzner.md lists where it differs from the real thing.
 *
 * @example
 * const fake = await startFakeHetzner();
 * const { id } = fake.addServer({ name: "worker-1" });
 * const headers = { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}` };
 * await fetch(`${fake.env.HCLOUD_ENDPOINT}/servers/${id}`, { headers });
 * await fake.close();
 */
export async function startFakeHetzner(options: FakeHetznerOptions = {}): Promise<FakeHetzner> {
  const clock = createFakeClock(options);
  let world = createWorld(clock, options);
  const control = controlOf({
    fake: () => fake,
    robotServers: () => world.cloud.robot.servers,
    reset() {
      world = createWorld(clock, options, world.cloud);
    },
  });
  const server = await startFakeServer(
    {
      clock,
      handle: (request) => world.services.handle(request),
      errorBody: (status, request) => world.services.errorBody(status, request),
      control,
    },
    options,
  );

  /** Actions that are already due must not see a change that comes after them. */
  function arrange(): Arranger {
    world.project.runner.settle();
    return world.arranger;
  }

  const fake: FakeHetzner = {
    ...server,
    env: {
      HCLOUD_TOKEN: world.project.token,
      HCLOUD_ENDPOINT: `${server.url}/v1`,
      HCLOUD_NETWORK: world.network.name,
    },
    otherToken: world.otherProject.token,
    network: world.network,
    initialServers: world.initialServers,
    state: liveState(() => world.project),
    robot: robotOf(() => world.cloud.robot, server.url),
    metadataURL: (serverID) => `${server.url}${METADATA_PATH}/${serverID}`,
    addCertificate: ({ name, domains = ["example.com"] }) =>
      storeCertificate(world.project, { name, type: "uploaded", labels: {}, domain_names: [...domains] }),
    addNetwork: (spec) => arrange().addNetwork(spec),
    addServer: (spec) => arrange().addServer(spec),
    setState: (id, state) => arrange().setState(id, state),
    setHealthy: (id, healthy) => arrange().setHealthy(id, healthy),
    updateServer: (id, changes) => arrange().updateServer(id, changes),
    removeServer: (id) => arrange().removeServer(id),
    failNextAction: (failure = {}) => world.project.runner.failNext(failure),
    failNextBuild: ({ code, message = "the server could not be created" } = {}) =>
      world.project.runner.failNext({
        command: "create_server",
        message,
        ...(code === "no-capacity" && { code: "resource_unavailable" }),
      }),
    addSSHKey: ({ name }) => addSSHKey(world.project, name),
    addFirewall: ({ name }) => addFirewall(world.project, { name }),
    addPlacementGroup: ({ name }) => addPlacementGroup(world.project, { name }),
    addSnapshot: (snapshot) => addSnapshot(world.project, snapshot),
    spendBudget: (requests) => world.project.budget.spend(requests),
    advance(ms) {
      server.advance(ms);
      world.project.runner.settle();
    },
  };
  return fake;
}

/** All that a fake knows at its start. IDs are counted, so they come out the same each time. */
function createWorld(clock: FakeClock, options: FakeHetznerOptions, previous?: Cloud) {
  const cloud = createCloud(clock, options);
  const project = addProject(cloud);
  const otherProject = addProject(cloud);
  if (previous) keepCredentials(previous, cloud);
  const arranger = new Arranger(project);
  const { network } = arranger;
  const initialServers = (options.initialServers ?? []).map((spec) => arranger.addServer(spec));
  return {
    cloud,
    project,
    otherProject,
    arranger,
    network,
    initialServers,
    services: createServices(project),
  };
}

function keepCredentials(from: Cloud, to: Cloud): void {
  Object.assign(to.robot, { password: from.robot.password });
  for (const [i, project] of to.projects.entries())
    Object.assign(project, { token: from.projects[i]?.token });
}

/** The three services share one port, and the start of the path tells them apart. */
function createServices(project: Project): Omit<FakeBehaviour, "clock"> {
  const { cloud } = project;
  const api = { handle: createApi(cloud), errorBody: stagedErrorBody };
  const robot = {
    handle: explainingGaps(createRobotApi(cloud.robot, cloud.clock), (message) => ({
      error: { status: 501, code: "NOT_IMPLEMENTED", message },
    })),
    errorBody: stagedRobotErrorBody,
  };
  const metadata = {
    handle: createMetadataService(project),
    errorBody: (status: number) => `Error ${status}`,
  };
  function serviceAt(path: string) {
    if (path.startsWith(`${ROBOT_PATH}/`)) return robot;
    return path.startsWith(`${METADATA_PATH}/`) ? metadata : api;
  }
  return {
    handle: (request) => serviceAt(request.path).handle(request),
    errorBody: (status, { path }) => serviceAt(path).errorBody(status),
  };
}

function robotOf(account: () => RobotAccount, url: string): FakeRobot {
  return {
    env: {
      ROBOT_ENABLED: "true",
      ROBOT_ENDPOINT: url + ROBOT_PATH,
      ROBOT_USER: account().user,
      ROBOT_PASSWORD: account().password,
      HCLOUD_NETWORK_ROUTES_ENABLED: "false",
    },
    addServer: (spec) => account().add(spec),
    updateServer: (id, changes) => account().update(id, changes),
    removeServer: (id) => account().remove(id),
  };
}

/** Shows a test what the next request would see. */
function liveState(current: () => Project): FakeHetznerState {
  const state = {} as FakeHetznerState;
  for (const name of Object.keys(initialState()) as (keyof FakeHetznerState)[]) {
    function get() {
      const project = current();
      project.runner.settle();
      return project[name];
    }
    Object.defineProperty(state, name, { enumerable: true, get });
  }
  return state;
}
