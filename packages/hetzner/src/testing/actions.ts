import type { Endpoints, FakeClock, FakeReply, FakeRequest } from "@mooring/core/testing";
import { ApiError, invalidInput, mustFind } from "./errors.ts";
import { listReply, ok } from "./requests.ts";
import type { ActionFailure, FakeHetznerOptions } from "./types.ts";

interface Resource {
  readonly id: number;
  readonly type: "load_balancer" | "network" | "certificate" | "floating_ip" | "server";
}

export interface Action {
  readonly id: number;
  readonly command: string;
  readonly resources: readonly Resource[];
  readonly started: string;
  status: "running" | "success" | "error";
  progress: number;
  finished: string | null;
  error: { code: string; message: string } | null;
}

/** Given the time at which its action ended, if it has one. */
export type Effect = (endedAt?: number) => void;

interface Work {
  readonly command: string;
  readonly resource: Resource;
  /**
   * Throws if the change is not allowed, and otherwise returns it, not yet made. It is asked when the request
   * arrives and again when the action is due, since the state may have moved on in between.
   */
  prepare(): Effect;
  readonly onFailure?: (error: Action["error"]) => void;
  /** In place of `actionMs`. */
  readonly durationMs?: number | undefined;
}

interface Running {
  readonly action: Action;
  readonly work: Work;
  readonly dueAt: number;
  readonly stagedError: Action["error"];
}

const DEFAULT_BUSY = {
  load_balancer: "locked",
  network: "conflict",
  certificate: "locked",
  floating_ip: "locked",
  server: "locked",
} as const;

/** A project's actions. There are no timers: whoever is about to look at the state calls `settle` first. */
export class Actions {
  readonly byID = new Map<number, Action>();
  readonly #clock: FakeClock;
  readonly #nextID: () => number;
  readonly #options: FakeHetznerOptions;
  readonly #failures: ActionFailure[] = [];
  #running: Running[] = [];

  constructor(clock: FakeClock, nextID: () => number, options: FakeHetznerOptions) {
    this.#clock = clock;
    this.#nextID = nextID;
    this.#options = options;
  }

  failNext(failure: ActionFailure): void {
    this.#failures.push(failure);
  }

  refuseIfBusy(resource: Resource): void {
    const busy = this.#options.busy ?? DEFAULT_BUSY[resource.type];
    if (busy === "queue" || !this.#lastOn(resource)) return;
    throw new ApiError(busy, `an action is already running on ${resource.type} ${resource.id}`);
  }

  start(work: Work): Action {
    this.refuseIfBusy(work.resource);
    work.prepare();
    return this.enqueue(work);
  }

  /** Starts an action once those that run on its resource have ended. */
  enqueue(work: Work): Action {
    const now = this.#clock.now();
    const action = newAction(this.#nextID(), work, now);
    const dueAt =
      (this.#lastOn(work.resource)?.dueAt ?? now) + (work.durationMs ?? this.#options.actionMs ?? 0);
    this.byID.set(action.id, action);
    this.#running.push({ action, work, dueAt, stagedError: this.#takeFailure(work.command) });
    return action;
  }

  /** Finishes every action that is due, earliest first. */
  settle(): void {
    const now = this.#clock.now();
    const due = this.#running.filter(({ dueAt }) => dueAt <= now).sort((a, b) => a.dueAt - b.dueAt);
    this.#running = this.#running.filter(({ dueAt }) => dueAt > now);
    for (const running of due) finish(running);
  }

  #lastOn({ id, type }: Resource): Running | undefined {
    return this.#running.findLast(({ work }) => work.resource.id === id && work.resource.type === type);
  }

  #takeFailure(command: string): Action["error"] {
    const index = this.#failures.findIndex((failure) => (failure.command ?? command) === command);
    if (index < 0) return null;
    const [failure] = this.#failures.splice(index, 1);
    return { code: failure?.code ?? "action_failed", message: failure?.message ?? "Action failed" };
  }
}

function newAction(id: number, { command, resource }: Work, now: number): Action {
  const started = timestamp(now);
  return {
    id,
    command,
    resources: [resource],
    started,
    status: "running",
    progress: 0,
    finished: null,
    error: null,
  };
}

function finish({ action, work, dueAt, stagedError }: Running): void {
  action.error = stagedError ?? attempt(work, dueAt);
  action.status = action.error ? "error" : "success";
  action.progress = 100;
  action.finished = timestamp(dueAt);
  if (action.error) work.onFailure?.(action.error);
}

function attempt(work: Work, endedAt: number): Action["error"] {
  try {
    const apply = work.prepare();
    apply(endedAt);
    return null;
  } catch (error) {
    if (error instanceof ApiError) return { code: error.code, message: error.message };
    throw error;
  }
}

/** Hetzner's times are in whole seconds. */
export const timestamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");

const announcement =
  "https://docs.hetzner.cloud/changelog#2025-01-30-listing-arbitrary-actions-in-the-actions-list-endpoint-is-removed";

/** The actions of all servers, or of one. */
export function serverActionsReply({ byID }: Actions, query: URLSearchParams, serverID?: number): FakeReply {
  const allows = (field: string, value: unknown) =>
    !query.has(field) || query.getAll(field).includes(String(value));
  const isOnServer = ({ type, id }: Resource) => type === "server" && id === (serverID ?? id);
  const actions = [...byID.values()].filter(
    ({ id, status, resources }) => resources.some(isOnServer) && allows("id", id) && allows("status", status),
  );
  return listReply("actions", query, actions);
}

export const actionEndpoints: Endpoints<FakeRequest & { project: { actions: Actions } }> = {
  "GET /v1/actions": ({ project, query }) => {
    const ids = [...new Set(query.getAll("id"))];
    if (ids.length === 0) {
      throw new ApiError("deprecated_api_endpoint", "API functionality was removed", {
        details: { announcement },
      });
    }
    if (!ids.every((id) => /^[1-9]\d*$/.test(id))) throw invalidInput("id", "must be a positive integer");
    return ok({ actions: ids.flatMap((id) => project.actions.byID.get(Number(id)) ?? []) });
  },

  "GET /v1/actions/:id": ({ project }, id) => ok({ action: mustFind(project.actions.byID, id, "action") }),
};
