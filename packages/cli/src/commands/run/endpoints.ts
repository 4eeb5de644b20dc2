import type { Controllers, ControllersStatus, JobReport } from "@mooring/controllers";
import type { RequestReport } from "@mooring/core";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

/** How far the process has come. */
export interface Progress {
  /** Set once the cloud has accepted the credentials. */
  controllers?: Pick<Controllers, "status">;
  isLeading: boolean;
}

export interface Answer {
  readonly status: number;
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** What each path answers. */
export type Endpoints = ReadonlyMap<string, () => Answer | Promise<Answer>>;

const verdict = (problem: string | undefined): Answer =>
  problem ? { status: 503, body: `${problem}\n` } : { status: 200, body: "ok\n" };

export function endpoints(progress: Progress, metrics: Metrics): Endpoints {
  function health(): Answer {
    const stuck = progress.controllers?.status().stuck ?? [];
    return verdict(stuck.length > 0 ? `stuck: ${stuck.join(", ")}` : undefined);
  }

  function readiness(): Answer {
    const status = progress.controllers?.status();
    if (!status) return verdict("connecting");
    // A standby is ready, or a rolling update could never get past it.
    return verdict(progress.isLeading && !status.synced ? "waiting for the first lists" : undefined);
  }

  async function scrape(): Promise<Answer> {
    const body = await metrics.render(progress.controllers?.status(), progress.isLeading);
    return { status: 200, body, headers: { "content-type": metrics.registry.contentType } };
  }

  return new Map(
    Object.entries({ "/healthz": health, "/livez": health, "/readyz": readiness, "/metrics": scrape }),
  );
}

const SECONDS = [0.05, 0.25, 1, 5, 30, 120, 600];

type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(disabled: readonly string[] = []) {
  const registry = new Registry();
  const about = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const requests = new Counter(
    about(
      "mooring_cloud_requests_total",
      "Requests to the cloud. The status is none if there was no answer.",
      "operation",
      "status",
    ),
  );
  const requestSeconds = new Histogram({
    ...about("mooring_cloud_request_duration_seconds", "How long they took.", "operation"),
    buckets: SECONDS,
  });
  const budget = new Gauge(
    about(
      "mooring_cloud_rate_limit_remaining",
      "Requests left in the rate budget, where the cloud tells.",
      "provider",
      "api",
    ),
  );
  const jobs = new Counter(
    about("mooring_jobs_total", "Passes over the Nodes, and jobs for one Service.", "controller", "result"),
  );
  const jobSeconds = new Histogram({
    ...about("mooring_job_duration_seconds", "How long they took.", "controller"),
    buckets: SECONDS,
  });
  const queued = new Gauge(
    about("mooring_queue_depth", "Jobs that are due and not yet started.", "controller"),
  );
  const halted = new Gauge(
    about("mooring_node_deletion_halted", "1 while the deletion of Nodes has halted."),
  );
  const failing = new Gauge(
    about(
      "mooring_services_failing",
      "Services for which the latest try to make, update or delete the balancer failed.",
    ),
  );
  const starved = new Gauge(
    about(
      "mooring_services_without_backends",
      "Services with no Ready Node that their balancer can send to.",
    ),
  );
  const refused = new Gauge(
    about(
      "mooring_cloud_credentials_refused",
      "1 from when an API refuses the credentials until it accepts them.",
      "provider",
      "api",
    ),
  );
  const leader = new Gauge(about("mooring_leader", "1 while this process runs the controllers."));
  collectDefaultMetrics({ register: registry });
  for (const name of disabled) registry.removeSingleMetric(name);

  return {
    registry,
    onRequest({ operation, status, durationMs, remaining }: RequestReport, provider: string): void {
      const [api] = operation.split(":");
      requests.inc({ operation, status: status ?? "none" });
      requestSeconds.observe({ operation }, durationMs / 1_000);
      if (remaining !== undefined) budget.set({ provider, api }, remaining);
      // An outage says nothing about the credentials.
      if (status === 401) refused.set({ provider, api }, 1);
      else if (status !== undefined && status < 300) refused.set({ provider, api }, 0);
    },
    onJob({ controller, durationMs, failed }: JobReport): void {
      jobs.inc({ controller, result: failed ? "failure" : "success" });
      jobSeconds.observe({ controller }, durationMs / 1_000);
    },
    render(status: ControllersStatus | undefined, isLeading: boolean): Promise<string> {
      for (const [controller, depth] of Object.entries(status?.queued ?? {}))
        queued.set({ controller }, depth);
      halted.set(status?.deletionHalted ? 1 : 0);
      failing.set(status?.failingServices.length ?? 0);
      starved.set(status?.servicesWithoutBackends.length ?? 0);
      // A standby sends no more requests, so what it read at its start would stand for good.
      if (!isLeading) budget.reset();
      leader.set(isLeading ? 1 : 0);
      return registry.metrics();
    },
  };
}
