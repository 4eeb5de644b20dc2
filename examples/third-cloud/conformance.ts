// Run it with: npx tsx examples/third-cloud/conformance.ts
import { describe, it } from "node:test";
import { describeProvider, type ProviderHarness } from "mooring/core/testing";
import { startFakePuddle } from "./fake.ts";
import { connectPuddle } from "./provider.ts";

async function start(): Promise<ProviderHarness<string>> {
  const fake = await startFakePuddle();
  const { url, token, clock, network, balancers } = fake;
  return {
    ...fake,
    connect: (options) => connectPuddle({ ...options, url, token, clock }),
    secrets: [token],
    routes: { list: () => network.routes, add: (route) => void network.routes.push(route) },
    balancers: {
      list: () =>
        [...balancers.values()].map(({ ports, backends }) => ({
          ports: ports.map(({ port }) => port),
          backends,
        })),
    },
  };
}

describeProvider({ describe, it }, { name: "Puddle", start, servers: { type: "drop", image: "debian" } });
