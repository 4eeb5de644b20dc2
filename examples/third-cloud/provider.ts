import { type CloudProvider, type ConnectOptions, parseProviderID } from "mooring/core";
import {
  connectProvider,
  type InstanceDriver,
  type RouteDriver,
  type Server,
  unlessNotFound,
  urlPath,
} from "mooring/core/driver";
import type { z } from "zod";
import { type Api, balancer, createApi, machine, route } from "./api.ts";
import { type BalancerApi, createBalancerDriver } from "./balancers.ts";
import { createServerDriver } from "./servers.ts";

export function connectPuddle(
  options: ConnectOptions & { url: string; token: string },
): Promise<CloudProvider> {
  return connectProvider(options, {
    warnings: [],
    async open(connection) {
      const api = createApi(connection, options.url, options.token);
      const parts = { instances: instanceDriver(api), routes: routeDriver(api) };
      const servers = createServerDriver(api, connection.clock);
      return { name: "puddle", ...parts, servers, loadBalancer: createBalancerDriver(balancerApi(api)) };
    },
  });
}

const STATES = { building: "transitioning", on: "running", off: "stopped" } as const;

function toServer({ id, name, ip, status, labels }: z.infer<typeof machine>): Server {
  const power = { state: STATES[status], cloudState: status };
  const addresses = [{ type: "InternalIP" as const, address: ip }];
  // `labels` are for the Node, and `details.labels` are the machine's own.
  const details = { labels, tags: [] };
  return { instance: { providerID: `puddle://${id}`, id, name, ...power, addresses, labels: {}, details } };
}

function instanceDriver(api: Api): InstanceDriver {
  const schema = machine.transform(toServer);
  return {
    schemes: ["puddle"],
    idOf: (providerID) => parseProviderID(providerID).path,
    list: async (signal) => ({ servers: await api.read("/machines", schema.array(), signal) }),
    get: (id, signal) => unlessNotFound(api.read(urlPath`/machines/${id}`, schema, signal)),
  };
}

function routeDriver(api: Api): RouteDriver {
  return {
    read: async (signal) => ({
      routes: await api.read("/routes", route.array(), signal),
      batches: true,
      nextHopsOf: ({ instance }) => instance.addresses.map(({ address }) => address),
      // In Puddle, nothing but a machine can hold an address.
      unused: async (nextHops) => nextHops,
      add: (body, stop) => api.write({ method: "POST", path: "/routes/add", body }, stop),
      remove: (body, stop) => api.write({ method: "POST", path: "/routes/remove", body }, stop),
    }),
  };
}

function balancerApi(api: Api): BalancerApi {
  return {
    list: (signal) => api.read("/balancers", balancer.array(), signal),
    create: (body, signal) => api.write({ method: "POST", path: "/balancers", body }, signal),
    update: (id, body, signal) => api.write({ method: "PUT", path: urlPath`/balancers/${id}`, body }, signal),
    delete: (id, signal) => api.write({ method: "DELETE", path: urlPath`/balancers/${id}` }, signal),
  };
}
