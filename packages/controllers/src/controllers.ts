import type { Notice } from "@mooring/core";
import { kinds } from "@mooring/core/internal";
import { Cache, type Source } from "./cluster/cache.ts";
import { Events } from "./cluster/events.ts";
import { type Subscription, subscribe } from "./cluster/informer.ts";
import { type Node, type Service, trimNode, trimService } from "./cluster/objects.ts";
import { LifecycleController } from "./lifecycle/controller.ts";
import { NodeController } from "./node/controller.ts";
import { NodeObserver } from "./observe/observer.ts";
import { RouteController } from "./route/controller.ts";
import type { Context, Controller, ServiceTroubles } from "./runtime/controller.ts";
import { runnable, workWhenListed } from "./runtime/run.ts";
import { whenAborted } from "./runtime/time.ts";
import { ServiceController } from "./service/controller.ts";
import { type ControllerName, type ControllerOptions, readSettings, type Settings } from "./settings.ts";

/** How the controllers are doing, for probes and metrics. */
export interface ControllersStatus extends ServiceTroubles {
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
  const idle = { synced: false, stuck: [], queued: {}, deletionHalted: undefined, ...noTroubles() };
  return runnable<ControllersStatus>(idle, ({ signal }) => new Run(settings, signal));
}

const noTroubles = (): ServiceTroubles => ({ failingServices: [], servicesWithoutBackends: [] });

const ALL = { namespace: undefined, labelSelector: undefined, fieldSelector: undefined };
const NODES: Source<Node> = { kind: kinds.Node, selection: ALL, trim: trimNode };
const SERVICES: Source<Service> = { kind: kinds.Service, selection: ALL, trim: trimService };

/** A cache that is not given is empty until it is loaded. */
export function contextOf(
  settings: Settings,
  nodes = new Cache(settings.client, NODES),
  services = new Cache(settings.client, SERVICES),
): Context {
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
  readonly #watches: Subscription[];
  #synced = false;

  constructor(settings: Settings, signal: AbortSignal) {
    const { loadBalancer, routes } = settings.cloud;
    const needsServices = loadBalancer && settings.controllers.includes("service");
    const nodes = subscribe(NODES, settings, signal);
    const services = needsServices ? subscribe(SERVICES, settings, signal) : undefined;
    const context = contextOf(settings, nodes.cache, services?.cache);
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
    this.#context = context;
    this.#watches = services ? [nodes, services] : [nodes];
  }

  until(signal: AbortSignal): Promise<void> {
    return workWhenListed(this.#watches, signal, () => this.#start(signal));
  }

  status(): ControllersStatus {
    const { clock, stuckAfterMs } = this.#context;
    const controllers = [...this.#controllers];
    return {
      synced: this.#synced,
      stuck: [
        ...this.#watches
          .filter(({ lastContactAt }) => clock.now() - lastContactAt() > stuckAfterMs)
          .map(({ name }) => name),
        ...controllers.filter(([, { queue }]) => queue.longestJobMs > stuckAfterMs).map(([name]) => name),
      ],
      queued: Object.fromEntries(controllers.map(([name, { queue }]) => [name, queue.size])),
      deletionHalted: controllers.map(([, { deletionHalted }]) => deletionHalted).find(Boolean),
      ...(this.#controllers.get("service")?.serviceTroubles?.() ?? noTroubles()),
    };
  }

  #start(signal: AbortSignal): Promise<void>[] {
    const { logger, events } = this.#context;
    const controllers = [...this.#controllers.values()];
    for (const controller of controllers) controller.start(signal);
    this.#synced = true;
    logger.info({ controllers: [...this.#controllers.keys()] }, "The controllers have started.");
    const stopped = whenAborted(signal).then(async () => {
      await Promise.all(controllers.map((controller) => controller.stop?.()));
    });
    return [stopped, ...[events, ...controllers].map(({ queue }) => queue.run(signal))];
  }
}
