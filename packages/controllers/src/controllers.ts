import { CloudError, type Notice } from "@mooring/core";
import { allEnded } from "@mooring/core/driver";
import { withSignals } from "@mooring/core/internal";
import { Cache } from "./cluster/cache.ts";
import { Events } from "./cluster/events.ts";
import { trimNode, trimService } from "./cluster/objects.ts";
import { Watcher } from "./cluster/watcher.ts";
import { LifecycleController } from "./lifecycle/controller.ts";
import { NodeController } from "./node/controller.ts";
import { NodeObserver } from "./observe/observer.ts";
import { RouteController } from "./route/controller.ts";
import type { Context, Controller } from "./runtime/controller.ts";
import { ServiceController } from "./service/controller.ts";
import { type ControllerName, type ControllerOptions, readSettings, type Settings } from "./settings.ts";

/** How the controllers are doing, for probes and metrics. */
export interface ControllersStatus {
  /** The first full lists are in, and work has begun. */
  readonly synced: boolean;
  /** The names of the loops that have made no progress for `stuckAfterMs`. */
  readonly stuck: string[];
  /** For each controller that runs, how many jobs are due and not yet started. */
  readonly queued: Partial<Record<ControllerName, number>>;
  /** Why no Node is being deleted, if deletion has halted. */
  readonly deletionHalted: Notice | undefined;
}

/** A set of controllers that share their watches and their lists of servers. */
export interface Controllers {
  /** Works until the signal aborts, and resolves when all work has stopped. Failures are retried, not thrown. */
  run(signal: AbortSignal): Promise<void>;
  status(): ControllersStatus;
}

/**
 * Sets up the controllers, and starts nothing.
 *
 * @example await createControllers({ cloud, kubernetes: kubeConfig, controllers: ["node"] }).run(signal);
 */
export function createControllers(options: ControllerOptions): Controllers {
  const settings = readSettings(options);
  let current: Run | undefined;
  return {
    async run(signal) {
      if (!(signal instanceof AbortSignal) || current) {
        throw new CloudError(current ? "The controllers are running already." : "Expected an AbortSignal.", {
          code: "invalid-argument",
          hint: "Call run(signal) once, and abort the signal to stop them.",
        });
      }
      if (signal.aborted) return;
      // Nothing is carried over: another leader may have acted since the last run.
      const run = new Run(settings);
      current = run;
      await withSignals([signal], (own) => run.until(own.signal)).finally(() => {
        current = undefined;
      });
    },
    status: () => current?.status() ?? { synced: false, stuck: [], queued: {}, deletionHalted: undefined },
  };
}

export function contextOf(settings: Settings): Context {
  const nodes = new Cache(settings.cluster, "nodes", trimNode);
  const services = new Cache(settings.cluster, "services", trimService);
  return {
    ...settings,
    nodes,
    services,
    observer: new NodeObserver(nodes, settings),
    events: new Events(settings),
  };
}

class Run {
  readonly #context: Context;
  readonly #controllers = new Map<ControllerName, Controller>();
  readonly #watchers: Watcher[];
  #synced = false;

  constructor(settings: Settings) {
    const context = contextOf(settings);
    const { loadBalancer, routes } = settings.cloud;
    const makers = {
      node: () => new NodeController(context),
      lifecycle: () => new LifecycleController(context),
      service: () => loadBalancer && new ServiceController(context, loadBalancer),
      route: () => routes && new RouteController(context, routes),
    };
    for (const name of new Set(settings.controllers)) {
      const controller = makers[name]();
      if (controller) this.#controllers.set(name, controller);
      else settings.logger.info({ controller: name }, "Left out, as the cloud is not set up for it.");
    }
    const caches = this.#controllers.has("service") ? [context.nodes, context.services] : [context.nodes];
    this.#context = context;
    this.#watchers = caches.map((cache) => new Watcher(cache, settings));
  }

  async until(signal: AbortSignal): Promise<void> {
    const watching: Promise<void>[] = [];
    const listed = this.#watchers.map(
      (watcher) =>
        new Promise<void>((resolve) => watching.push(watcher.run(signal, resolve).finally(resolve))),
    );
    await Promise.all(listed);
    const working = signal.aborted ? [] : this.#start(signal);
    await allEnded([...watching, ...working]);
  }

  status(): ControllersStatus {
    const { clock, stuckAfterMs } = this.#context;
    const controllers = [...this.#controllers];
    return {
      synced: this.#synced,
      stuck: [
        ...this.#watchers
          .filter(({ lastContactAt }) => clock.now() - lastContactAt > stuckAfterMs)
          .map(({ name }) => name),
        ...controllers.filter(([, { queue }]) => queue.longestJobMs > stuckAfterMs).map(([name]) => name),
      ],
      queued: Object.fromEntries(controllers.map(([name, { queue }]) => [name, queue.size])),
      deletionHalted: controllers.map(([, { deletionHalted }]) => deletionHalted).find(Boolean),
    };
  }

  #start(signal: AbortSignal): Promise<void>[] {
    const { logger, events } = this.#context;
    const controllers = [...this.#controllers.values()];
    for (const controller of controllers) controller.start(signal);
    this.#synced = true;
    logger.info({ controllers: [...this.#controllers.keys()] }, "The controllers have started.");
    return [events, ...controllers].map(({ queue }) => queue.run(signal));
  }
}
