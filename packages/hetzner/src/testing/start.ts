import { createFakeClock, startFakeServer } from "@mooring/core/testing";
import { createApi } from "./api.ts";
import { Arranger } from "./arranger.ts";
import { stagedErrorBody } from "./errors.ts";
import { createCloud, createProject, type Project } from "./project.ts";
import type { FakeHetznerState } from "./records.ts";
import type { FakeHetzner, FakeHetznerOptions } from "./types.ts";

/**
 * Serves a stateful fake of the Hetzner Cloud API on a free loopback port.
 *
 * It differs from the real one in these ways:
 * - Servers and networks are arranged through its methods. Endpoints that it lacks answer 501.
 * - There is no Robot, metadata service or certificate store: a public `ip` target is never the project's,
 *   and certificate IDs are kept unchecked.
 * - No traffic flows. A target is healthy while its server is running.
 * - A project may hold any number of balancers, and a network any number of members.
 *
 * @example
 * const fake = await startFakeHetzner();
 * const { id } = fake.addServer({ name: "worker-1" });
 * const headers = { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}` };
 * await fetch(`${fake.env.HCLOUD_ENDPOINT}/servers/${id}`, { headers });
 * await fake.close();
 */
export async function startFakeHetzner(options: FakeHetznerOptions = {}): Promise<FakeHetzner> {
  const clock = createFakeClock({ realTime: options.realTime });
  const cloud = createCloud(clock, options);
  const project = createProject(cloud);
  const otherProject = createProject(cloud);
  const arranger = new Arranger(project);
  const handle = createApi(cloud, [project, otherProject]);
  const server = await startFakeServer({ clock, handle, errorBody: stagedErrorBody });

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
    addNetwork: (spec) => arrange().addNetwork(spec),
    addServer: (spec) => arrange().addServer(spec),
    setState: (id, state) => arrange().setState(id, state),
    updateServer: (id, changes) => arrange().updateServer(id, changes),
    removeServer: (id) => arrange().removeServer(id),
    failNextAction: (failure = {}) => project.actions.failNext(failure),
    spendBudget: (requests) => project.budget.spend(requests),
    advance(ms) {
      server.advance(ms);
      project.actions.settle();
    },
  };
}

/** Shows a test what the next request would see. */
function liveState({ actions, loadBalancers, networks }: Project): FakeHetznerState {
  return {
    get loadBalancers() {
      actions.settle();
      return loadBalancers;
    },
    get networks() {
      actions.settle();
      return networks;
    },
  };
}
