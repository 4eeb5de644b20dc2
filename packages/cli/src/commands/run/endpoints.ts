import type { Controllers } from "@mooring/controllers";
import type { Metrics } from "./metrics.ts";

/** How far the process has come. */
export interface Progress {
  /** Set once the cloud has accepted the credentials. */
  controllers?: Pick<Controllers, "status">;
  isLeading: boolean;
}

export interface Answer {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

const verdict = (problem: string | undefined): Answer =>
  problem ? { status: 503, body: `${problem}\n` } : { status: 200, body: "ok\n" };

/** What each path answers. With `allowed`, only those paths do, and an entry may end in `*`. */
export function endpoints(progress: Progress, metrics: Metrics, allowed: readonly string[] = ["*"]) {
  const isAllowed = (path: string) =>
    allowed.some((entry) => (entry.endsWith("*") ? path.startsWith(entry.slice(0, -1)) : entry === path));

  return async (path: string): Promise<Answer> => {
    const { controllers, isLeading } = progress;
    const status = controllers?.status();
    if (!isAllowed(path))
      return { status: 403, body: "Add this path to --authorization-always-allow-paths.\n" };
    switch (path) {
      case "/healthz":
      case "/livez":
        return verdict(status?.stuck.length ? `stuck: ${status.stuck.join(", ")}` : undefined);
      case "/readyz":
        if (!status) return verdict("connecting");
        // A standby is ready, or a rolling update could never get past it.
        return verdict(isLeading && !status.synced ? "waiting for the first lists" : undefined);
      case "/metrics":
        return {
          status: 200,
          body: await metrics.render(status, isLeading),
          type: metrics.registry.contentType,
        };
      default:
        return { status: 404, body: "There are /healthz, /livez, /readyz and /metrics.\n" };
    }
  };
}
