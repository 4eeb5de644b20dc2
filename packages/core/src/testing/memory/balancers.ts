import type { Clock } from "../../async/clock.ts";
import type { LoadBalancerStatus } from "../../contract/load-balancer.ts";
import type { BalancerDriver, BalancerJob } from "../../load-balancer/driver.ts";
import { markedFor } from "../../load-balancer/owners.ts";
import {
  type Claimant,
  isOwned,
  judgeOwnership,
  markOf,
  noBalancerToUpdate,
  notOwned,
} from "../../load-balancer/ownership.ts";
import { type BalancerSettings, type BalancerStep, changeOf, planBalancer } from "./balancer-plan.ts";
import type { MemoryServer } from "./servers.ts";
import type { FakeBalancer, FakeCloudState } from "./types.ts";
import type { Send } from "./wire.ts";

type Signal = AbortSignal | undefined;

/** The balancers of the in-memory cloud. */
export class Balancers {
  readonly #state: FakeCloudState;
  readonly #clock: Clock;
  readonly #provisionMs: number;
  #serial: number;

  constructor(state: FakeCloudState, clock: Clock, provisionMs: number, earlierFakes = 0) {
    this.#serial = (earlierFakes % 32) * 2_000;
    this.#state = state;
    this.#clock = clock;
    this.#provisionMs = provisionMs;
  }

  driver(send: Send): BalancerDriver<MemoryServer> {
    const find = (claimant: Claimant, signal: Signal) =>
      send("GET", "/balancers", signal, () => this.#find(claimant));
    const applyFor = (claimant: Claimant) => async (step: BalancerStep, signal: Signal) => {
      const path = step.method === "POST" ? "/balancers" : `/balancers/${step.id}`;
      return void (await send(step.method, path, signal, () => this.#write(step, claimant)));
    };
    const provisioning = (claimant: Claimant) => ({
      subject: `the balancer of Service ${claimant.service.key}`,
      isDone: async (signal: Signal) => !this.#isPending(await find(claimant, signal)),
    });

    return {
      nodeSelectorOf: () => undefined,
      listMarked: (clusterID, signal) =>
        send("GET", "/balancers", signal, () =>
          this.#state.balancers
            .filter(({ mark }) => mark.clusterID === clusterID)
            .map(({ id, ip, mark }) => ({
              resource: "load-balancer",
              id,
              name: `${mark.namespace}/${mark.name}`,
              ...markedFor([mark]),
              addresses: [ip],
              deleteCommand: ["fake", "load-balancer", "delete", id],
            })),
        ),
      get: async (claimant, signal) => statusOf(await find(claimant, signal)),
      ensure: (request): BalancerJob<BalancerStep> => ({
        apply: applyFor(request),
        survey: async (signal) => {
          const actual = await find(request, signal);
          if (this.#isPending(actual)) return { steps: [], pending: provisioning(request) };
          if (!actual && request.backendsOnly) throw noBalancerToUpdate(request);
          const backends = await request.backends.resolve(undefined, signal);
          const frozen = backends.freeze && actual?.backends.length ? [backends.freeze] : [];
          return {
            steps: planBalancer(request, backends, actual),
            later: actual ? undefined : [],
            skipped: [...backends.skipped, ...frozen],
            status: statusOf(actual),
          };
        },
      }),
      delete: (claimant): BalancerJob<BalancerStep> => ({
        apply: applyFor(claimant),
        async survey(signal) {
          const actual = await find(claimant, signal);
          if (!actual) return { steps: [] };
          const change = changeOf("delete", "load-balancer", claimant.service.key, `at ${actual.ip}`);
          return { steps: [{ change, method: "DELETE", id: actual.id }] };
        },
      }),
    };
  }

  #isPending(balancer: FakeBalancer | undefined): boolean {
    return balancer !== undefined && this.#clock.now() < balancer.readyAt;
  }

  #find(claimant: Claimant): FakeBalancer | undefined {
    const balancer = this.#state.balancers.find(({ mark }) => mark.uid === claimant.service.uid);
    if (!balancer) return undefined;
    const evidence = { marks: [balancer.mark], hasGoMark: false, hasServiceUID: false, addresses: [] };
    const ownership = judgeOwnership(evidence, claimant);
    if (isOwned(ownership)) return balancer;
    throw notOwned(`The balancer ${balancer.id}`, ownership, claimant);
  }

  #write(step: BalancerStep, claimant: Claimant): void {
    const state = this.#state;
    if (step.method === "POST") state.balancers.push(this.#create(step.settings, claimant));
    else if (step.method === "DELETE") state.balancers = state.balancers.filter(({ id }) => id !== step.id);
    else Object.assign(state.balancers.find(({ id }) => id === step.id) ?? {}, step.settings);
  }

  #create(settings: BalancerSettings, claimant: Claimant): FakeBalancer {
    const serial = ++this.#serial;
    return {
      id: `lb-${serial}`,
      ip: `198.18.${serial >> 8}.${serial & 255}`,
      mark: markOf(claimant),
      readyAt: this.#clock.now() + this.#provisionMs,
      ...settings,
    };
  }
}

function statusOf(balancer: FakeBalancer | undefined): LoadBalancerStatus | undefined {
  return balancer && { ingress: [{ ip: balancer.ip, ipMode: "VIP" }] };
}
