import { setImmediate } from "node:timers/promises";
import { abortable, withSignals } from "../../async/abort.ts";
import type { Clock } from "../../async/clock.ts";
import { networkFailure } from "../../http/network-failure.ts";
import { replyFailure } from "../../http/reply-failure.ts";
import type { Method } from "../../http/transport.ts";
import { type Fault, type FaultQueue, isOnlyLate } from "../faults.ts";
import type { LoggedRequest } from "../request-log.ts";

/** Runs `work` as if it were a request: it is logged, can be cancelled, and meets the staged faults. */
export type Send = <T>(
  method: Method,
  path: string,
  signal: AbortSignal | undefined,
  work: () => T,
) => Promise<T>;

export function createWire(
  requests: LoggedRequest[],
  faults: FaultQueue,
  closed: AbortSignal,
  delays: Clock,
): Send {
  return async (method, path, callerSignal, work) => {
    await setImmediate();
    callerSignal?.throwIfAborted();
    closed.throwIfAborted();
    const staged = faults.take(method, path);
    const fault = staged && !isOnlyLate(staged) ? staged : undefined;
    requests.push({ method, path, query: "", body: undefined, status: statusOf(fault) });
    const answer = fault ? { fault } : { value: structuredClone(work()) };
    if (fault?.when === "after" || fault?.malformed) work();
    if (staged) {
      await withSignals([callerSignal, closed], async ({ signal }) => {
        if (staged.delayMs) await delays.sleep(staged.delayMs, signal);
        if (fault?.connection === "hang") await abortable(new Promise(() => {}), signal);
      });
    }
    if (answer.fault) throw failureOf(answer.fault, method, path);
    return answer.value;
  };
}

function statusOf(fault: Fault | undefined): number | undefined {
  if (!fault || fault.malformed) return 200;
  return fault.connection ? undefined : (fault.status ?? 500);
}

/** The error that the HTTP layer makes of the same fault. */
function failureOf(fault: Fault, method: Method, path: string): Error {
  const url = new URL(path, "http://fake.invalid");
  const request = { label: `Fake cloud: ${method} ${path}`, method, url, headers: {}, body: undefined };
  if (fault.connection || fault.malformed) return networkFailure(request, new Error("the connection broke"));
  const headers = new Headers(fault.headers);
  const reply = { status: fault.status ?? 500, text: "", header: (name: string) => headers.get(name) ?? "" };
  const own =
    fault.body === undefined ? { cloudCode: "staged", message: "failNext asked for it" } : undefined;
  return replyFailure(request, reply, { fault: own, requestID: undefined, secrets: [], now: Date.now() });
}
