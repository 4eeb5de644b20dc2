import type { Zone } from "../contract/instances.ts";
import type { CallOptions, ConfigNotice } from "../contract/plan.ts";
import type { CloudProvider, ProviderOptions } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { InstanceDriver, Server } from "../instances/driver.ts";
import { createInstances, createZones } from "../instances/instances.ts";
import { Resolver } from "../instances/resolver.ts";
import type { BalancerDriver } from "../load-balancer/driver.ts";
import { createLoadBalancer } from "../load-balancer/load-balancer.ts";
import type { RouteDriver } from "../routes/driver.ts";
import { createRoutes } from "../routes/routes.ts";
import type { ServerDriver } from "../servers/driver.ts";
import { createServers } from "../servers/servers.ts";
import { readCallOptions } from "./call-options.ts";
import { readSettings } from "./settings.ts";

/** The plain reads and writes of one cloud. `S` is its servers, with whatever else it needs to know of them. */
export interface CloudDriver<S extends Server = Server, Own = unknown> {
  readonly name: string;
  readonly instances: InstanceDriver<S>;
  readonly routes?: RouteDriver<S> | undefined;
  readonly loadBalancer?: BalancerDriver<S> | undefined;
  readonly servers?: ServerDriver<S> | undefined;
  /** Where this machine is, from local metadata. */
  currentZone?(signal: AbortSignal | undefined): Promise<Zone>;
  checkSettings?(signal: AbortSignal | undefined): Promise<ConfigNotice[]>;
  /** Members that only this cloud's provider has, such as `api`. They call `outdated` when they change a server. */
  extend?(outdated: () => void): Own;
  close?(): Promise<void>;
}

/** Builds a provider from a driver. Matching, caching, planning and the safety rules are added here. */
export function createProvider<S extends Server, Own = unknown>(
  driver: CloudDriver<S, Own>,
  options: ProviderOptions = {},
): CloudProvider & Own {
  const settings = readSettings(options);
  const resolver = new Resolver(driver.instances, settings);
  const instances = createInstances(resolver, driver.instances);
  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    resolver.close(closedError());
    closing ??= Promise.resolve(driver.close?.());
    return closing;
  }
  return {
    ...(driver.extend?.(() => resolver.invalidate()) as Own),
    name: driver.name,
    instances,
    zones: createZones(instances, driver),
    ...(driver.routes && { routes: createRoutes(driver.routes, resolver, settings) }),
    ...(driver.loadBalancer && { loadBalancer: createLoadBalancer(driver.loadBalancer, resolver, settings) }),
    ...(driver.servers && { servers: createServers(driver.servers, resolver, settings) }),
    ...(driver.checkSettings && {
      checkSettings: async (call?: CallOptions) =>
        (await driver.checkSettings?.(readCallOptions(call).signal)) ?? [],
    }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

export function closedError(): CloudError {
  return new CloudError("The provider has been closed.", {
    code: "closed",
    hint: "Await every call before close(), or connect again.",
  });
}
