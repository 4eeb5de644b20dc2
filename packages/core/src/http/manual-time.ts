import { withSignals } from "../async/abort.ts";
import type { Clock } from "../async/clock.ts";
import { type RawRequest, type Send, timedOut } from "./transport.ts";

/** Tells a fake cloud in this process which attempt it is answering. */
const ATTEMPT_HEADER = "x-mooring-attempt";

/** Lets time pass although an attempt is unanswered: `ms`, or else all that is left until its deadline. */
type Stall = (ms?: number) => Promise<void>;

const inFlight = new Map<string, Stall>();
let attempts = 0;

/** On a clock that a test moves, an attempt takes no time unless a fake stalls it, and its deadline is on that clock. */
export function inManualTime(send: Send, clock: Clock, timeoutMs: number): Send {
  if (!clock.hold) return send;
  return (api, prepare, signal) =>
    withSignals([signal], (attempt) => {
      const id = `${process.pid}-${++attempts}`;
      let release = () => {};
      const hold = () => void clock.hold?.(new Promise<void>((resolve) => (release = resolve)));

      function begin(request: RawRequest): RawRequest {
        attempt.signal.throwIfAborted();
        hold();
        inFlight.set(id, async (ms = Number.POSITIVE_INFINITY) => {
          release();
          await clock.sleep(Math.min(ms, timeoutMs), attempt.signal);
          if (ms >= timeoutMs) attempt.abort(timedOut(request, timeoutMs));
          attempt.signal.throwIfAborted();
          hold();
        });
        return { ...request, headers: { ...request.headers, [ATTEMPT_HEADER]: id } };
      }

      // An attempt that still waits for its turn holds nothing, since those ahead of it may be stalled.
      return send(api, () => prepare().then(begin), attempt.signal).finally(() => {
        attempt.abort("settled");
        inFlight.delete(id);
        release();
      });
    });
}

/** For a request that was sent in manual time, the way to delay its answer. It rejects once the client has given up. */
export function stallOf(headers: Readonly<Record<string, unknown>>): Stall | undefined {
  return inFlight.get(String(headers[ATTEMPT_HEADER]));
}
