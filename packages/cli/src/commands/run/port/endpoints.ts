import type { Controllers } from "@mooring/controllers";
import type { Metrics } from "../metrics.ts";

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
