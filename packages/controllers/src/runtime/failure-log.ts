import type { Clock, Logger } from "@mooring/core";
import { logFailure, noticeOfFailure } from "../cluster/events.ts";

/** A failure that lasts is logged again after this long, so that the tail of the log still shows it. */
const REMINDER_MS = 1_800_000;

/** Logs a failure once, however often its retries fail in the same way, and then that it has ended. */
export class FailureLog {
  readonly #fields: object;
  readonly #logger: Logger;
  readonly #clock: Clock;
  /** For each key that is failing, when each of its failures was logged. A loop that has only one job has no key. */
  readonly #logged = new Map<string | undefined, Map<string, number>>();

  /** `fields` say in each line whose failure it is. */
  constructor(fields: object, { logger, clock }: { readonly logger: Logger; readonly clock: Clock }) {
    this.#fields = fields;
    this.#logger = logger;
    this.#clock = clock;
  }

  note(error: unknown, key?: string, details?: object): void {
    const now = this.#clock.now();
    const { code, message } = noticeOfFailure(error);
    // The cloud gives each attempt another request ID.
    const failure = `${code} ${message.replace(/ \(request [^)]*\)/g, "")}`;
    const recent = new Map([...(this.#logged.get(key) ?? [])].filter(([, at]) => now - at < REMINDER_MS));
    const fields = { ...this.#fieldsOf(key), ...details };
    if (recent.has(failure)) return void this.#logger.debug({ ...fields, code }, `Still failing: ${message}`);
    this.#logged.set(key, recent.set(failure, now));
    logFailure(this.#logger, fields, error);
  }

  end(key?: string): void {
    if (this.#logged.delete(key)) this.#logger.info(this.#fieldsOf(key), "The failure has ended.");
  }

  #fieldsOf(key: string | undefined): object {
    return key === undefined ? this.#fields : { ...this.#fields, key };
  }
}
