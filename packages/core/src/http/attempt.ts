import { EventEmitter } from "node:events";
import { onAbort } from "../async/abort.ts";

/**
 * Cuts off one exchange. undici takes an emitter for a signal, and we give it one because on Node 20 each
 * `AbortSignal` stays in memory, with its listeners, until a full collection.
 */
export class Attempt extends EventEmitter<{ abort: [reason: unknown] }> {
  aborted = false;
  reason: unknown;
  #deadline: NodeJS.Timeout | undefined;

  /** Runs `work` until it ends, its deadline passes or one of the signals aborts. */
  static async run<T>(
    signals: readonly (AbortSignal | undefined)[],
    work: (attempt: Attempt) => Promise<T>,
  ): Promise<T> {
    for (const signal of signals) signal?.throwIfAborted();
    const attempt = new Attempt();
    const subscriptions = signals.map((signal) => onAbort(signal, () => attempt.#abort(signal?.reason)));
    try {
      return await new Promise((resolve, reject) => {
        // undici notices an abort only once it has connected.
        attempt.on("abort", reject);
        work(attempt).then(resolve, reject);
      });
    } finally {
      clearTimeout(attempt.#deadline);
      for (const unsubscribe of subscriptions) unsubscribe();
    }
  }

  setDeadline(ms: number, reason: () => Error): void {
    this.throwIfAborted();
    this.#deadline = setTimeout(() => this.#abort(reason()), ms);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  #abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.emit("abort", reason);
  }
}
