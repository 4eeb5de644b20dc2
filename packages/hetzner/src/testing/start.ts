import { randomBytes } from "node:crypto";
import {
  createFakeClock,
  createRouter,
  type FakeBehaviour,
  type FakeReply,
  type FakeRequest,
  startFakeServer,
} from "@mooring/core/testing";
import { actionEndpoints } from "./actions.ts";
import { Arranger } from "./arrange.ts";
import { balancerEndpoints } from "./balancers/endpoints.ts";
import { catalogEndpoints } from "./catalog.ts";
import { certificateEndpoints, storeCertificate } from "./certificates.ts";
import { type Budget, type Cloud, createBudget, createCloud, createProject, type Project } from "./cloud.ts";
import { ApiError, stagedErrorBody } from "./errors.ts";
import { floatingIPEndpoints } from "./floating-ips.ts";
import { createMetadataService, METADATA_PATH } from "./metadata.ts";
import { networkEndpoints } from "./networks.ts";
import type { FakeHetznerState } from "./records.ts";
import { createRobotApi, ROBOT_PATH, type RobotAccount, stagedRobotErrorBody } from "./robot.ts";
import { addNamed, addSnapshot, serverCatalogEndpoints } from "./server-catalog.ts";
import { serverWriteEndpoints } from "./server-writes.ts";
import { serverEndpoints } from "./servers.ts";
import type { FakeHetzner, FakeHetznerOptions, FakeRobot } from "./types.ts";

const STATE: readonly (keyof FakeHetznerState)[] = [
  "servers",
  "serverTypes",
  "images",
  "sshKeys",
  "firewalls",
  "placementGroups",
  "loadBalancers",
  "networks",
  "certificates",
  "floatingIPs",
];

/**
 * Serves a stateful fake of the Hetzner Cloud API, Robot and the metadata service on a free loopback port.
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
  const cloud = createCloud(clock, options);
  const project = createProject(cloud);
  const otherProject = createProject(cloud);
  const arranger = new Arranger(project);
  const arrangers = new Map([
    [project, arranger],
    [otherProject, new Arranger(otherProject)],
  ]);
  const server = await startFakeServer({ clock, ...createServices(project, arrangers) });

  /** Actions that are already due must not see a change that comes after them. */
  function arrange(): Arranger {
    project.actions.settle();
    return arranger;
  }

  return {
    ...server,
    env: {
      HCLOUD_TOKEN: project.token,
      HCLOUD_ENDPOINT: `${server.url}/v1`,
      HCLOUD_NETWORK: arranger.network.name,
    },
    otherToken: otherProject.token,
    network: arranger.network,
    state: liveState(project),
    robot: robotOf(cloud.robot, server.url),
    metadataURL: (serverID) => `${server.url}${METADATA_PATH}/${serverID}`,
    addCertificate: ({ name, domains = ["example.com"] }) =>
      storeCertificate(project, { name, type: "uploaded", labels: {}, domain_names: [...domains] }),
    addNetwork: (spec) => arrange().addNetwork(spec),
    addServer: (spec) => arrange().addServer(spec),
    setState: (id, state) => arrange().setState(id, state),
    updateServer: (id, changes) => arrange().updateServer(id, changes),
    removeServer: (id) => arrange().removeServer(id),
    failNextAction: (failure = {}) => project.actions.failNext(failure),
    failNextBuild: ({ code, message = "the server could not be created" } = {}) =>
      project.actions.failNext({
        command: "create_server",
        message,
        ...(code === "no-capacity" && { code: "resource_unavailable" }),
      }),
    addSSHKey: ({ name }) => addNamed(project, project.sshKeys, name),
    addFirewall: ({ name }) => addNamed(project, project.firewalls, name),
    addPlacementGroup: ({ name }) => addNamed(project, project.placementGroups, name),
    addSnapshot: (snapshot) => addSnapshot(project, snapshot),
    spendBudget: (requests) => project.budget.spend(requests),
    advance(ms) {
      server.advance(ms);
      project.actions.settle();
    },
  };
}

/** The three services share one port, and the start of the path tells them apart. */
function createServices(
  project: Project,
  arrangers: ReadonlyMap<Project, Arranger>,
): Omit<FakeBehaviour, "clock"> {
  const { cloud } = project;
  const api = { handle: createApi(cloud, arrangers), errorBody: stagedErrorBody };
  const robot = { handle: createRobotApi(cloud.robot, cloud.clock), errorBody: stagedRobotErrorBody };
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

function robotOf(account: RobotAccount, url: string): FakeRobot {
  return {
    env: {
      ROBOT_ENABLED: "true",
      ROBOT_ENDPOINT: url + ROBOT_PATH,
      ROBOT_USER: account.user,
      ROBOT_PASSWORD: account.password,
      HCLOUD_NETWORK_ROUTES_ENABLED: "false",
    },
    addServer: (spec) => account.add(spec),
    updateServer: (id, changes) => account.update(id, changes),
    removeServer: (id) => account.remove(id),
  };
}

/** Shows a test what the next request would see. */
function liveState(project: Project): FakeHetznerState {
  const state = {} as FakeHetznerState;
  for (const name of STATE) {
    function get() {
      project.actions.settle();
      return project[name];
    }
    Object.defineProperty(state, name, { enumerable: true, get });
  }
  return state;
}

/** What every request passes through: the token, the rate limit and the common headers. */
function createApi(
  cloud: Cloud,
  arrangers: ReadonlyMap<Project, Arranger>,
): (request: FakeRequest) => FakeReply {
  const projects = [...arrangers.keys()];
  const route = createRouter({
    ...actionEndpoints,
    ...balancerEndpoints,
    ...catalogEndpoints,
    ...certificateEndpoints,
    ...floatingIPEndpoints,
    ...networkEndpoints,
    ...serverCatalogEndpoints,
    ...serverEndpoints,
    ...serverWriteEndpoints((project) => arrangers.get(project) as Arranger),
  });
  // Hetzner limits requests with a bad token too.
  const strangersBudget = createBudget(cloud);

  function answer(request: FakeRequest, project: Project | undefined, budget: Budget): FakeReply {
    try {
      if (!budget.take()) throw new ApiError("rate_limit_exceeded", "limit of requests per hour reached");
      if (!project) throw new ApiError("unauthorized", "unable to authenticate");
      project.actions.settle();
      return route({ ...request, project });
    } catch (error) {
      if (error instanceof ApiError) return error.reply;
      throw error;
    }
  }

  return (request) => {
    const project = projects.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
    const ownBudget = request.path.includes("/actions") ? project?.actionBudget : project?.budget;
    const budget = ownBudget ?? strangersBudget;
    const reply = answer(request, project, budget);
    return { ...reply, headers: { ...budget.headers(), "X-Correlation-Id": randomBytes(8).toString("hex") } };
  };
}
