interface Subscription {
  listener: (() => void) | undefined;
}

/** In arrays: a long-lived `Set` whose members come and go leaves its former tables behind until a full collection. */
const subscriptionsBySignal = new WeakMap<AbortSignal, Subscription[]>();

/**
 * Calls `listener` when the signal aborts, and returns a function that unsubscribes.
 * All subscribers share one DOM listener, since Node 20 warns of a leak from the eleventh on.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  const subscriptions = subscriptionsBySignal.get(signal) ?? listenTo(signal);
  const subscription: Subscription = { listener };
  subscriptions.push(subscription);
  return () => {
    if (subscription.listener) subscriptions.splice(subscriptions.indexOf(subscription), 1);
    subscription.listener = undefined;
  };
}

function listenTo(signal: AbortSignal): Subscription[] {
  const subscriptions: Subscription[] = [];
  const notify = () => {
    for (const { listener } of [...subscriptions]) listener?.();
  };
  signal.addEventListener("abort", notify, { once: true });
  subscriptionsBySignal.set(signal, subscriptions);
  return subscriptions;
}

/** Stops waiting for `work` when the signal aborts. The work itself goes on. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const unsubscribe = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(unsubscribe);
    if (signal.aborted) reject(signal.reason);
  });
}

/** Runs `work` with a signal that follows all of `signals`. Unlike `AbortSignal.any`, it holds on to nothing. */
export async function withSignals<T>(
  signals: readonly (AbortSignal | undefined)[],
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  for (const signal of signals) signal?.throwIfAborted();
  const controller = new AbortController();
  const subscriptions = signals.map((signal) => onAbort(signal, () => controller.abort(signal?.reason)));
  try {
    return await work(controller);
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
