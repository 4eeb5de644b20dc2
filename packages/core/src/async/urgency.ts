import { withSignals } from "./abort.ts";
import { KeyedLock } from "./limiter.ts";

/** Urgency travels with a signal, which is all that reaches each request of a call. */
const urgentSignals = new WeakSet<AbortSignal>();
const listenersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

export const isUrgent = (signal: AbortSignal | undefined): boolean =>
  signal !== undefined && urgentSignals.has(signal);

export function markUrgent(signal: AbortSignal): void {
  if (urgentSignals.has(signal)) return;
  urgentSignals.add(signal);
  for (const listener of [...(listenersBySignal.get(signal) ?? [])]) listener();
}

/**
 * Calls `listener` once the signal is urgent, which that of a shared read becomes when an urgent caller joins. Gives a
 * function that unsubscribes.
 */
export function onUrgent(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (isUrgent(signal)) listener();
  if (!signal || isUrgent(signal)) return () => {};
  const listeners = listenersBySignal.get(signal) ?? new Set();
  listenersBySignal.set(signal, listeners.add(listener));
  return () => listeners.delete(listener);
}

interface Call {
  readonly urgent?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Runs `work` with the call's signal. The requests of an urgent call may draw on the reserve of a budget. */
export function withUrgency<T>(
  { urgent, signal }: Call,
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (!urgent) return work(signal);
  return withSignals([signal], (own) => {
    markUrgent(own.signal);
    return work(own.signal);
  });
}

/** Runs one call at a time for each key, in the order they came. An urgent one makes those before it urgent too. */
export class Turns {
  readonly #lock = new KeyedLock();
  readonly #calls = new Map<string, AbortSignal[]>();

  run<T>(call: Call, work: (signal: AbortSignal) => Promise<T>, key = ""): Promise<T> {
    // The caller's signal may serve later calls too, so only one of our own is marked.
    return withSignals([call.signal], async ({ signal }) => {
      const line = [...(this.#calls.get(key) ?? []), signal];
      this.#calls.set(key, line);
      const hurry = () => line.forEach(markUrgent);
      const unsubscribe = onUrgent(call.signal, hurry);
      if (call.urgent) hurry();
      try {
        return await this.#lock.run(key, () => work(signal), signal);
      } finally {
        unsubscribe();
        const others = this.#calls.get(key)?.filter((other) => other !== signal);
        if (others?.length) this.#calls.set(key, others);
        else this.#calls.delete(key);
      }
    });
  }
}
