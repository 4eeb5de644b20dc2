import type { Endpoints, FakeClock, FakeRequest } from "@mooring/core/testing";
import { ApiError, invalidInput, mustFind, removedEndpoint } from "./errors.ts";
import type { FakeAction, Resource } from "./records.ts";
import { ok } from "./requests.ts";
import type { ActionFailure, FakeHetznerOptions } from "./types.ts";

/** Given the time at which its action ended, if it has one. */
export type Effect = (endedAt?: number) => void;

export interface Work {
  readonly command: string;
  readonly resource: Resource;
  /** Further resources that are busy while it runs. */
  readonly locked?: readonly Resource[];
  /** Further resources that it only names. */
  readonly related?: readonly Resource[];
  /**
   * Throws if the change is not allowed, and otherwise returns it, not yet made. It is asked when the request
   * arrives and again when the action is due, since the state may have moved on in between.
   */
  prepare(): Effect;
  readonly onFailure?: (error: FakeAction["error"]) => void;
  /** In place of `actionMs`. */
  readonly durationMs?: number | undefined;
}

interface Running {
  readonly action: FakeAction;
  readonly work: Work;
  readonly dueAt: number;
  readonly stagedError: FakeAction["error"];
}

/** The document says that these answer `conflict` during an action. The others answer `locked`. */
const CONFLICTING = new Set(["network", "firewall", "primary_ip"]);

/** Runs a project's actions. There are no timers: whoever is about to look at the state calls `settle` first. */
export class ActionRunner {
  readonly #actions: Map<number, FakeAction>;
  readonly #clock: FakeClock;
  readonly #nextID: () => number;
  readonly #options: FakeHetznerOptions;
  readonly #failures: ActionFailure[] = [];
  #running: Running[] = [];

  constructor(
    actions: Map<number, FakeAction>,
    clock: FakeClock,
    nextID: () => number,
    options: FakeHetznerOptions,
  ) {
    this.#actions = actions;
    this.#clock = clock;
    this.#nextID = nextID;
    this.#options = options;
  }

  failNext(failure: ActionFailure): void {
    this.#failures.push(failure);
  }

  isBusy(resource: Resource): boolean {
    return this.#lastOn(resource) !== undefined;
  }

  refuseIfBusy(...resources: Resource[]): void {
    const resource = resources.find((each) => this.isBusy(each));
    if (!resource) return;
    const busy = this.#options.busy ?? (CONFLICTING.has(resource.type) ? "conflict" : "locked");
    if (busy !== "queue")
      throw new ApiError(busy, `an action is already running on ${resource.type} ${resource.id}`);
  }

  start(work: Work): FakeAction {
    this.refuseIfBusy(...lockedBy(work));
    work.prepare();
    return this.enqueue(work);
  }

  /** Starts an action once those that run on its resources have ended. */
  enqueue(work: Work): FakeAction {
    const now = this.#clock.now();
    const action = newAction(this.#nextID(), work, now);
    const startsAt = Math.max(...lockedBy(work).map((resource) => this.#lastOn(resource)?.dueAt ?? now));
    const dueAt = startsAt + (work.durationMs ?? this.#options.actionMs ?? 0);
    this.#actions.set(action.id, action);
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
    return this.#running.findLast(({ work }) =>
      lockedBy(work).some((each) => each.id === id && each.type === type),
    );
  }

  #takeFailure(command: string): FakeAction["error"] {
    const index = this.#failures.findIndex((failure) => (failure.command ?? command) === command);
    if (index < 0) return null;
    const [failure] = this.#failures.splice(index, 1);
    return { code: failure?.code ?? "action_failed", message: failure?.message ?? "Action failed" };
  }
}

const lockedBy = ({ resource, locked = [] }: Work) => [resource, ...locked];

function newAction(id: number, work: Work, now: number): FakeAction {
  const started = timestamp(now);
  return {
    id,
    command: work.command,
    resources: [...lockedBy(work), ...(work.related ?? [])],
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

function attempt(work: Work, endedAt: number): FakeAction["error"] {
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

export const actionEndpoints: Endpoints<FakeRequest & { project: { actions: Map<number, FakeAction> } }> = {
  "GET /v1/actions": ({ project, query }) => {
    const ids = [...new Set(query.getAll("id"))];
    if (ids.length === 0) throw removedEndpoint(announcement);
    if (!ids.every((id) => /^[1-9]\d*$/.test(id))) throw invalidInput("id", "must be a positive integer");
    return ok({ actions: ids.flatMap((id) => project.actions.get(Number(id)) ?? []) });
  },

  "GET /v1/actions/:id": ({ project }, id) => ok({ action: mustFind(project.actions, id, "action") }),
};
