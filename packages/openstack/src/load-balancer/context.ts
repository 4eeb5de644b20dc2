import type { Clock } from "@mooring/core";
import { SharedRead } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WireBalancer } from "../api/octavia.ts";
import type { Apis } from "./apis.ts";
import { Failures } from "./failures.ts";
import { subnetCache } from "./observe/subnets.ts";
import { Refusals } from "./refusals.ts";

/** What the calls of one provider share. */
export interface Context {
  readonly apis: Apis;
  readonly failures: Failures;
  readonly refusals: Refusals;
  readonly subnets: ReturnType<typeof subnetCache>;
  version(signal: Signal): Promise<number>;
  /** All of the project's, for the rare searches that Octavia has no filter for. */
  allBalancers(maxAgeMs: number, signal: Signal): Promise<readonly WireBalancer[]>;
}

export function createContext(apis: Apis, clock: Clock): Context {
  const version = new SharedRead(apis.octavia.version, clock);
  const query = { project_id: apis.neutron.projectID };
  const balancers = new SharedRead((signal) => apis.octavia.balancers.list(query, signal), clock);
  return {
    apis,
    allBalancers: (maxAgeMs, signal) => balancers.get(maxAgeMs, signal),
    failures: new Failures(clock),
    refusals: new Refusals(clock),
    subnets: subnetCache(apis.neutron, clock),
    version: (signal) => version.get(Number.POSITIVE_INFINITY, signal),
  };
}
