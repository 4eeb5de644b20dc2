import { randomBytes } from "node:crypto";
import type { FakeClock, FakeRequest } from "@mooring/core/testing";
import { ActionRunner } from "./actions.ts";
import { createPools } from "./addresses.ts";
import { seedImages, seedServerTypes } from "./catalog.ts";
import type { FakeAttachment, FakeHetznerState } from "./records.ts";
import { RobotAccount } from "./robot.ts";
import type { FakeHetznerOptions } from "./types.ts";

/** Real IDs no longer fit in 32 bits, so a client that assumes they do should fail here too. */
const FIRST_ID = 5_000_000_001;
const IDS_OF_ONE_FAKE = 10_000_000;
const FIRST_PRIMARY_IP_ID = 6_000_000_001;

/** What the projects share, so that no ID or public address means something in both. */
export interface Cloud {
  readonly clock: FakeClock;
  readonly options: FakeHetznerOptions;
  readonly robot: RobotAccount;
  readonly nextID: () => number;
  readonly nextPrimaryIPID: () => number;
  readonly pools: ReturnType<typeof createPools>;
  readonly projects: Project[];
}

/** Everything that one token reaches. */
export interface Project extends FakeHetznerState {
  readonly cloud: Cloud;
  readonly token: string;
  readonly runner: ActionRunner;
  /** Each private address that was ever given out, as `network ID/address`. `addServer` uses none of them. */
  readonly claimedAddresses: Set<string>;
  /** By balancer: the attachments that reads still show, and until when. */
  readonly staleAttachments: Map<number, { shown: FakeAttachment[]; until: number }>;
  readonly budget: Budget;
  /** The same as `budget`, unless the options keep them apart. */
  readonly actionBudget: Budget;
}

export interface ProjectRequest extends FakeRequest {
  readonly project: Project;
}

export function createCloud(clock: FakeClock, options: FakeHetznerOptions): Cloud {
  return {
    clock,
    options,
    robot: new RobotAccount(),
    nextID: countFrom(FIRST_ID + (clock.earlierFakes ?? 0) * IDS_OF_ONE_FAKE),
    nextPrimaryIPID: countFrom(FIRST_PRIMARY_IP_ID),
    pools: createPools(clock.earlierFakes),
    projects: [],
  };
}

/** All of a project's records, as they are at the start. */
export function initialState(): FakeHetznerState {
  return {
    servers: new Map(),
    serverTypes: seedServerTypes(),
    images: seedImages(),
    sshKeys: new Map(),
    firewalls: new Map(),
    placementGroups: new Map(),
    networks: new Map(),
    loadBalancers: new Map(),
    certificates: new Map(),
    floatingIPs: new Map(),
    primaryIPs: new Map(),
    volumes: new Map(),
    actions: new Map(),
  };
}

export function addProject(cloud: Cloud): Project {
  const [state, budget] = [initialState(), createBudget(cloud)];
  const project: Project = {
    ...state,
    cloud,
    token: randomBytes(32).toString("hex"),
    runner: new ActionRunner(state.actions, cloud.clock, cloud.nextID, cloud.options),
    staleAttachments: new Map(),
    claimedAddresses: new Set(),
    budget,
    actionBudget: cloud.options.separateActionBudget ? createBudget(cloud, 2) : budget,
  };
  cloud.projects.push(project);
  return project;
}

export function createBudget({ clock, options: { rateLimit = 3600 } }: Cloud, multiple = 1): Budget {
  if (!Number.isInteger(rateLimit) || rateLimit < 1) {
    throw new RangeError(`rateLimit must be a positive integer, not ${rateLimit}`);
  }
  return new Budget(rateLimit * multiple, clock);
}

function countFrom(first: number): () => number {
  let next = first;
  return () => next++;
}

const HOUR_MS = 3_600_000;

/** An hourly allowance of requests that refills steadily. */
export class Budget {
  readonly #limit: number;
  readonly #clock: FakeClock;
  /** Requests owed, times `HOUR_MS`: in this unit a refill is a whole number, and nothing is lost to rounding. */
  #debt = 0;
  #refilledAt: number;

  constructor(limit: number, clock: FakeClock) {
    this.#limit = limit;
    this.#clock = clock;
    this.#refilledAt = clock.now();
  }

  /** Uses one request, if there is one left. */
  take(): boolean {
    if (this.#remaining() < 1) return false;
    this.spend(1);
    return true;
  }

  spend(requests: number): void {
    this.#refill();
    this.#debt = Math.min(this.#debt + requests * HOUR_MS, this.#limit * HOUR_MS);
  }

  headers(): Record<string, string> {
    const remaining = this.#remaining();
    const fullAt = this.#refilledAt + this.#debt / this.#limit;
    return {
      "RateLimit-Limit": String(this.#limit),
      "RateLimit-Remaining": String(remaining),
      "RateLimit-Reset": String(Math.ceil(fullAt / 1000)),
    };
  }

  #remaining(): number {
    this.#refill();
    return this.#limit - Math.ceil(this.#debt / HOUR_MS);
  }

  #refill(): void {
    const now = this.#clock.now();
    this.#debt = Math.max(0, this.#debt - (now - this.#refilledAt) * this.#limit);
    this.#refilledAt = now;
  }
}
