import type { Clock, Logger } from "@mooring/core";
import { logFailure, noticeOfFailure } from "../cluster/events.ts";

/** A failure that lasts is logged again after this long, so that the tail of the log still shows it. */
const REMINDER_MS = 1_800_000;

/** Logs the failure of a job once, however often its retries fail in the same way, and then that it has ended. */
export class FailureLog {
  readonly #controller: string;
  readonly #logger: Logger;
  readonly #clock: Clock;
  /** For each key that is failing, when each of its failures was logged. */
  readonly #logged = new Map<string, Map<string, number>>();

  constructor(controller: string, logger: Logger, clock: Clock) {
    this.#controller = controller;
    this.#logger = logger;
    this.#clock = clock;
  }

  note(key: string, error: unknown): void {
    const now = this.#clock.now();
    const { code, message } = noticeOfFailure(error);
    // The cloud gives each attempt another request ID.
    const failure = `${code} ${message.replace(/ \(request [^)]*\)/g, "")}`;
    const recent = new Map([...(this.#logged.get(key) ?? [])].filter(([, at]) => now - at < REMINDER_MS));
    const fields = { controller: this.#controller, key };
    if (recent.has(failure)) return void this.#logger.debug({ ...fields, code }, `Still failing: ${message}`);
    this.#logged.set(key, recent.set(failure, now));
    logFailure(this.#logger, fields, error);
  }

  end(key: string): void {
    if (this.#logged.delete(key))
      this.#logger.info({ controller: this.#controller, key }, "The failure has ended.");
  }
}
