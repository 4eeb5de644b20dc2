import { randomInt } from "node:crypto";
import { type Clock, isCloudError, type Logger, type Notice } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import { type KindDefinition, type KubeEvent, kinds, noticeOf, truncate } from "@mooring/core/internal";
import { WorkQueue } from "../runtime/work-queue.ts";
import type { Client } from "./client.ts";
import { type Identified, keyOf, uidOf } from "./objects.ts";

/** A repeat is counted at once, but written no more often than this. A standing notice only has to stay visible. */
const FOLD_MS = { news: 10_000, Warning: 300_000, Normal: 1_800_000 };
const MAX_REMEMBERED = 10_000;
const MAX_MESSAGE_LENGTH = 1_024;

/** Who reports, and on what kind of object. */
export interface Reporter {
  readonly kind: Pick<KindDefinition, "apiVersion" | "kind">;
  readonly component: string;
}

interface Settings {
  readonly client: Client;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly reword?: ((text: string) => string) | undefined;
}

type EventType = "Normal" | "Warning";

/** Writes Events about one kind of object, in the name of one controller. It never waits and never throws. */
export interface Recorder {
  normal(object: Identified, reason: string, what: string | Notice): void;
  warn(object: Identified, reason: string, notice: Notice): void;
  /** Warns of anything that was thrown. */
  fail(object: Identified, reason: string, error: unknown): void;
  /** The same for the failure of a whole job, which its queue logs. */
  failJob(object: Identified, reason: string, error: unknown): void;
}

/** Thousands are remembered, so the Event itself is only put together to be sent. */
interface Series {
  readonly component: string;
  readonly type: EventType;
  readonly reason: string;
  readonly involvedObject: KubeEvent["involvedObject"] & { readonly name: string };
  readonly suffix: string;
  readonly firstAt: number;
  message: string;
  count: number;
  lastAt: number;
  /** When it was last logged and handed to the queue. */
  reportedAt: number;
  exists: boolean;
}

/** Folds repeats into one Event with a count, and sends them in the background. */
export class Events {
  readonly queue: WorkQueue<Series>;
  readonly #settings: Settings;
  /** The least recently repeated first. */
  readonly #series = new Map<string, Series>();

  constructor(settings: Settings) {
    this.#settings = settings;
    const handle = (series: Series, signal: AbortSignal) => this.#send(series, signal);
    this.queue = new WorkQueue({ clock: settings.clock, concurrency: 2, handle });
  }

  recorder(reporter: Reporter): Recorder {
    const record = (type: EventType) => (object: Identified, reason: string, what: string | Notice) =>
      this.record({ ...reporter, type, reason }, object, what, this.#settings.logger);
    const warn = record("Warning");
    return {
      normal: record("Normal"),
      warn,
      fail: (object, reason, error) => warn(object, reason, noticeOfFailure(error)),
      failJob: (object, reason, error) =>
        this.record({ ...reporter, type: "Warning", reason }, object, noticeOfFailure(error)),
    };
  }

  /** With a logger, the Event is logged as often as it is written. */
  record(
    { kind: { apiVersion, kind }, component, type, reason }: Reporter & { type: EventType; reason: string },
    object: Identified,
    what: string | Notice,
    logger?: Logger,
  ): void {
    const { clock, reword } = this.#settings;
    const now = clock.now();
    // Folded by code, since a failure's message can hold a request ID that differs each time.
    const key = `${uidOf(object)} ${type} ${reason} ${typeof what === "string" ? what : what.code}`;
    const { name, namespace, uid } = object.metadata;
    const series = this.#series.get(key) ?? {
      component,
      type,
      reason,
      involvedObject: { apiVersion, kind, namespace, name, uid },
      suffix: randomInt(2 ** 47).toString(16),
      firstAt: now,
      message: "",
      count: 0,
      lastAt: now,
      reportedAt: Number.NEGATIVE_INFINITY,
      exists: false,
    };
    const message = messageOf(what, reword);
    const isNews = typeof what === "string" || message !== series.message;
    this.#series.delete(key);
    this.#series.set(key, Object.assign(series, { message, count: series.count + 1, lastAt: now }));
    const [oldest = key] = this.#series.size > MAX_REMEMBERED ? this.#series.keys() : [];
    if (oldest !== key) this.#series.delete(oldest);

    const delayMs = Math.max(0, series.reportedAt + FOLD_MS[isNews ? "news" : type] - now);
    if (this.queue.size < MAX_REMEMBERED) this.queue.add(series, { delayMs });
    if (delayMs > 0) return;
    series.reportedAt = now;
    logger?.[type === "Normal" ? "info" : "warn"]({ kind, object: keyOf(object), reason }, message);
  }

  async #send(series: Series, signal: AbortSignal): Promise<void> {
    const { client, logger } = this.#settings;
    const { message, count, lastAt } = series;
    const metadata = metadataOf(series);
    const latest = { message, count, lastTimestamp: new Date(lastAt).toISOString() };
    try {
      // The API server drops an Event after an hour.
      if (series.exists && (await unlessNotFound(client.patch(kinds.Event, metadata, latest, signal))))
        return;
      // Set first: if the answer is lost, the next write finds out by patching.
      series.exists = true;
      await client.create(kinds.Event, { metadata, ...fixedFieldsOf(series), ...latest }, signal);
    } catch (error) {
      if (!signal.aborted) logFailure(logger, { loop: "events" }, error);
    }
  }
}

function metadataOf({ involvedObject: { name, namespace = "default" }, suffix }: Series) {
  return { name: `${name.slice(0, 200).replace(/[.-]$/, "0")}.${suffix}`, namespace };
}

function fixedFieldsOf({ component, type, reason, involvedObject, firstAt }: Series) {
  const firstTimestamp = new Date(firstAt).toISOString();
  return {
    type,
    reason,
    involvedObject,
    source: { component },
    reportingComponent: component,
    firstTimestamp,
  };
}

/** The hint is what people act on, so a long message is cut before it. */
function messageOf(what: string | Notice, reword = (text: string) => text): string {
  if (typeof what === "string") return truncate(what, MAX_MESSAGE_LENGTH);
  const tail = truncate(` ${reword(what.hint)} (${what.code})`, MAX_MESSAGE_LENGTH / 2);
  return truncate(reword(what.message), MAX_MESSAGE_LENGTH - tail.length) + tail;
}

/** Any thrown value, as something to tell a person. */
export function noticeOfFailure(error: unknown): Notice {
  if (isCloudError(error)) return noticeOf(error);
  return {
    code: "internal-error",
    message: error instanceof Error ? error.message : String(error),
    hint: "This may be a bug in the controller or in the provider. The log has its stack trace.",
  };
}

export function logFailure(logger: Logger, fields: object, error: unknown): void {
  const { message, ...notice } = noticeOfFailure(error);
  const stack = error instanceof Error && !isCloudError(error) ? { stack: error.stack } : {};
  logger.warn({ ...fields, ...notice, ...stack }, message);
}
