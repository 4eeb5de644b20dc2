import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { onTestFinished } from "vitest";
import { nodeOf } from "../../../test/support/objects.ts";
import { shortcutTo } from "../../../test/support/shortcut.ts";

export const UNUSED_ID = "00000000-0000-4000-8000-000000000000";

export function configFor(fake, { loadBalancer = {}, ...rest } = {}, env = fake.env) {
  return {
    auth: {
      url: env.OS_AUTH_URL,
      username: env.OS_USERNAME,
      password: env.OS_PASSWORD,
      projectName: env.OS_PROJECT_NAME,
    },
    routes: { routerID: fake.ids.router },
    loadBalancer: { subnetID: fake.ids.subnet, floatingNetworkID: fake.ids.externalNetwork, ...loadBalancer },
    ...rest,
  };
}

/** A fake with `servers` servers, their Nodes, and a provider. Everything is closed when the test ends. */
export async function setUp({ servers = 2, fake: fakeOptions = {}, config = {}, ...options } = {}) {
  const fake = await startFakeOpenStack({ realTime: false, ...fakeOptions });
  onTestFinished(fake.close);
  const dispatcher = shortcutTo(fake);
  const added = Array.from({ length: servers }, (_, i) => fake.addServer({ name: `node-${i}` }));
  const nodes = added.map((server, i) => nodeOf(server, { podCIDR: `10.${244 + (i >> 8)}.${i & 255}.0/24` }));

  async function connect({ config: ownConfig = config, login = fake.env, ...own } = {}) {
    const common = { env: {}, clock: fake.clock, clusterID: "cluster-1", clusterCIDRs: ["10.244.0.0/14"] };
    const cloud = await connectOpenStack({
      ...common,
      dispatcher,
      config: configFor(fake, ownConfig, login),
      ...options,
      ...own,
    });
    onTestFinished(cloud.close);
    fake.requests.length = 0;
    return cloud;
  }

  const writes = () => fake.requests.filter(({ method }) => method !== "GET");
  const all = (kind: string) => [...fake.state[kind].values()];
  const cloud = await connect();
  return { fake, servers: added, nodes, cloud, balancers: cloud.loadBalancer, connect, writes, all };
}
