import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, onTestFinished } from "vitest";
import { nodeOf, prefixed, serviceOf } from "../../../../test/support/objects.ts";
import { checkedDispatcher } from "./api-document.ts";

export { changesOf, codesOf, nodeOf } from "../../../../test/support/objects.ts";

export const PREFIX = "load-balancer.hetzner.cloud/";
export const UID = "0f5a1c52-7b1e-4c0e-9d57-3a8e2b6c41d9";
export const DEFAULT_NAME = "a0f5a1c527b1e4c0e9d573a8e2b6c41d";

/** The Service `default/web`, always with the same UID. Annotations are given without their prefix. */
export const web = (annotations = {}, more = {}) =>
  serviceOf({ uid: UID, annotations: prefixed(PREFIX, annotations), ...more });

export const GO_LABEL = "hcloud-ccm/service-uid";

/** A fault that has Hetzner refuse one of a balancer's actions. */
export const refusing = (command: string, more = {}) => ({
  path: `/actions/${command}`,
  status: 422,
  body: { error: { code: "invalid_input", message: "refused" } },
  ...more,
});

/** Builds a balancer with the requests that the Go controller sends, defaults left out as it leaves them. */
export async function buildAsGo(
  { api, fake, servers, balancer },
  { name = DEFAULT_NAME, uid = UID, service = {}, target = {} } = {},
) {
  const labels = { ...(uid && { [GO_LABEL]: uid }), team: "shop" };
  const { load_balancer } = await api("POST", "/load_balancers", {
    name,
    labels,
    load_balancer_type: 1,
    location: "fsn1",
  });
  const act = (command, body) => api("POST", `/load_balancers/${load_balancer.id}/actions/${command}`, body);
  await act("attach_to_network", { network: fake.network.id });
  const health_check = { protocol: "tcp", port: 30_080 };
  await act("add_service", {
    protocol: "tcp",
    listen_port: 80,
    destination_port: 30_080,
    health_check,
    ...service,
  });
  for (const { id } of servers) await act("add_target", { type: "server", server: { id }, ...target });
  return structuredClone(balancer());
}

/**
 * A fake with some servers, their Nodes, and a provider whose waits take no time.
 * Every exchange between the two is checked against Hetzner's API document.
 */
export async function startCluster({
  size = 2,
  env = {},
  robot = false,
  fake: behaviour = {},
  ...options
} = {}) {
  const fake = await startFakeHetzner({ realTime: false, ...behaviour });
  onTestFinished(() => fake.close());
  const dispatcher = checkedDispatcher(fake);
  const servers = Array.from({ length: size }, (_, i) => fake.addServer({ name: `worker-${i + 1}` }));
  const nodes = servers.map((server, i) => nodeOf(server, { podCIDR: `10.244.${(i + 1) % 256}.0/24` }));

  async function connect({ env: moreEnv = {}, ...more } = {}) {
    const provider = await connectHetzner({
      env: { ...fake.env, ...(robot && fake.robot.env), ...env, ...moreEnv },
      clusterID: "cluster-a",
      clusterCIDRs: ["10.244.0.0/16"],
      clock: fake.clock,
      dispatcher,
      ...options,
      ...more,
    });
    onTestFinished(() => provider.close());
    return provider;
  }

  /** Calls the API as Terraform or the Go controller would. */
  async function api(method: string, path: string, body?: object) {
    const response = await dispatcher.request({
      origin: fake.url,
      path: `/v1${path}`,
      method,
      lenient: true,
      headers: { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}` },
      body: JSON.stringify(body),
    });
    const text = response.body.join("");
    expect(response.statusCode, text).toBeLessThan(300);
    return JSON.parse(text || "{}");
  }

  /** The requests that reach the fake during `work`, with IDs as `N`. */
  async function requestsOf(work: () => Promise<unknown>): Promise<string[]> {
    const before = fake.requests.length;
    await work();
    return fake.requests
      .slice(before)
      .map(({ method, path }) => `${method} ${path.replace("/v1", "").replace(/\d+/g, "N")}`);
  }

  const cloud = await connect();
  const balancers = () => [...fake.state.loadBalancers.values()];

  function balancer() {
    expect(balancers()).toHaveLength(1);
    return balancers()[0];
  }

  return {
    fake,
    cloud,
    servers,
    nodes,
    connect,
    api,
    requestsOf,
    writesOf: async (work) => (await requestsOf(work)).filter((request) => !request.startsWith("GET")),
    balancers,
    balancer,
    /** Acts on the only balancer, as someone at the console would. */
    act: (command: string, body = {}) =>
      api("POST", `/load_balancers/${balancer().id}/actions/${command}`, body),
    targets: () => balancer().targets.map((target) => target.server?.id ?? target.ip?.ip),
    ports: () => balancer().services.map(({ listen_port }) => listen_port),
    certificates: () => [...fake.state.certificates.values()],
    network: fake.state.networks.get(fake.network.id),
    /** Adds a server, and gives its Node. */
    join: (name: string, spec = {}, node = {}) => nodeOf(fake.addServer({ name, ...spec }), node),
    /** Ensures, and checks that nothing is left to do. */
    async ensure(service = web(), backends = nodes, provider = cloud) {
      const result = await provider.loadBalancer.ensure(service, backends);
      expect(result.done).toBe(true);
      expect((await provider.loadBalancer.plan(service, backends)).changes).toEqual([]);
      return result;
    },
  };
}
