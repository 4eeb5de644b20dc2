import { withSignals } from "./abort.ts";

/** Urgency travels with a signal, which is all that reaches each request of a call. */
const urgentSignals = new WeakSet<AbortSignal>();

export const isUrgent = (signal: AbortSignal | undefined): boolean =>
  signal !== undefined && urgentSignals.has(signal);

export function markUrgent(signal: AbortSignal): void {
  urgentSignals.add(signal);
}

/** Runs `work` with the call's signal. The requests of an urgent call may draw on the reserve of a budget. */
export function withUrgency<T>(
  { urgent, signal }: { urgent: boolean; signal?: AbortSignal | undefined },
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (!urgent) return work(signal);
  return withSignals([signal], (own) => {
    markUrgent(own.signal);
    return work(own.signal);
  });
}
