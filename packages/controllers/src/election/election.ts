import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type Clock, CloudError, type Logger } from "@mooring/core";
import { abortable, readOptions } from "@mooring/core/driver";
import { clockOption, loggerOption, withSignals } from "@mooring/core/internal";
import { z } from "zod";
import { clientOf } from "../cluster/client.ts";
import type { Kubernetes } from "../cluster/cluster.ts";
import { FailureLog } from "../runtime/failure-log.ts";
import { durationOption, pause, startTimer } from "../runtime/time.ts";
import { LeaseLock } from "./lock.ts";

/** Which Lease to contend for, and how. The defaults are those of the Go controllers. */
export interface ElectionOptions {
  readonly kubernetes: Kubernetes;
  /** The Lease's name. Default `cloud-controller-manager`. */
  readonly name?: string | undefined;
  /** Default `kube-system`. */
  readonly namespace?: string | undefined;
  /** Must differ between candidates. Default: the host name and a random UUID. */
  readonly identity?: string | undefined;
  /** How long others wait for a silent leader. Default 15 seconds. */
  readonly leaseDurationMs?: number | undefined;
  /** How long a leader goes on without a renewal. Default 10 seconds. */
  readonly renewDeadlineMs?: number | undefined;
  /** The pause between attempts. Default 2 seconds. */
  readonly retryPeriodMs?: number | undefined;
  /** Ends the wait, or stops the work and releases the Lease. */
  readonly signal?: AbortSignal | undefined;
  readonly logger?: Logger | undefined;
  readonly clock?: Clock | undefined;
}

const objectName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, "expected lower-case letters, digits, '-' and '.'");

const electionSchema = z
  .strictObject({
    kubernetes: z.custom<Kubernetes>(),
    name: objectName.default("cloud-controller-manager"),
    namespace: objectName.default("kube-system"),
    identity: z
      .string()
      .min(1)
      .default(() => `${hostname()}_${randomUUID()}`),
    leaseDurationMs: durationOption.default(15_000),
    renewDeadlineMs: durationOption.default(10_000),
    retryPeriodMs: durationOption.default(2_000),
    signal: z.instanceof(AbortSignal).optional(),
    logger: loggerOption,
    clock: clockOption,
  })
  .refine(
    ({ leaseDurationMs, renewDeadlineMs, retryPeriodMs }) =>
      leaseDurationMs > renewDeadlineMs && renewDeadlineMs > retryPeriodMs,
    "the lease duration must be longer than the renew deadline, and that longer than the retry period",
  );

type ElectionSettings = z.output<typeof electionSchema>;

/**
 * Waits for the Lease, runs `work` while holding it, and releases it when `work` has ended.
 * If the Lease is lost, the signal given to `work` aborts, and this rejects with a `conflict` once `work` has ended.
 *
 * @example await runAsLeader({ kubernetes: kubeConfig, signal }, (leading) => controllers.run(leading));
 */
export async function runAsLeader(
  options: ElectionOptions,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const settings = readOptions(electionSchema, options);
  const election = new Election(settings);
  const { signal = new AbortController().signal } = settings;
  try {
    if (await election.win(signal)) await election.lead(work, signal);
  } finally {
    await election.resign();
  }
}

class Election {
  readonly #settings: ElectionSettings;
  readonly #lock: LeaseLock;
  readonly #fields: { lease: string; identity: string };
  readonly #failures: FailureLog;
  readonly #lost = new AbortController();
  #cancelDeadline = () => {};

  constructor(settings: ElectionSettings) {
    this.#settings = settings;
    this.#lock = new LeaseLock(clientOf(settings.kubernetes), settings);
    this.#fields = { lease: `${settings.namespace}/${settings.name}`, identity: settings.identity };
    this.#failures = new FailureLog(this.#fields, settings);
  }

  /** Gives `false` if the signal aborted first. */
  async win(signal: AbortSignal): Promise<boolean> {
    const { clock, logger, identity, retryPeriodMs } = this.#settings;
    let known: string | undefined;
    while (!signal.aborted) {
      const holder = await this.#acquire(signal);
      if (holder === identity) return !signal.aborted;
      if (holder && holder !== known) logger.info({ ...this.#fields, holder }, "Waiting for the Lease.");
      known = holder ?? known;
      await pause(clock, retryPeriodMs, signal);
    }
    return false;
  }

  async lead(work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    this.#lock.stopObserving();
    this.#settings.logger.info(this.#fields, "This process leads.");
    const lost = this.#lost.signal;
    // Renewal outlasts the caller's signal, so that nobody takes over while the work winds down.
    await withSignals([lost], async (term) => {
      const renewing = this.#renew(term.signal);
      try {
        await withSignals([signal, lost], (leading) => work(leading.signal));
      } catch (error) {
        if (!lost.aborted && !(signal.aborted && error === signal.reason)) throw error;
      } finally {
        term.abort();
        await renewing;
      }
    });
    lost.throwIfAborted();
  }

  /** Also after an attempt that was cut off, which may have gone through. */
  async resign(): Promise<void> {
    this.#cancelDeadline();
    this.#lock.stopObserving();
    if (!this.#lost.signal.aborted) await this.#attempt((signal) => this.#lock.release(signal));
  }

  async #renew(signal: AbortSignal): Promise<void> {
    const { clock, identity, retryPeriodMs } = this.#settings;
    for (
      await pause(clock, retryPeriodMs, signal);
      !signal.aborted;
      await pause(clock, retryPeriodMs, signal)
    ) {
      const holder = await this.#acquire(signal);
      if (holder && holder !== identity) this.#lose(`${holder} holds it now`);
    }
  }

  /** A term is counted from before the request, since others count from when they see it. */
  async #acquire(signal: AbortSignal): Promise<string | undefined> {
    const { clock, identity, renewDeadlineMs } = this.#settings;
    const cancel = startTimer(clock, renewDeadlineMs, () =>
      this.#lose(`it was not renewed for ${renewDeadlineMs / 1_000} s`),
    );
    const holder = await this.#attempt((attempt) => this.#lock.acquire(attempt), signal);
    if (holder === identity) {
      this.#cancelDeadline();
      this.#cancelDeadline = cancel;
    } else cancel();
    return holder;
  }

  /** Gives up in time for one more try on another connection. A failure is logged, and gives `undefined`. */
  async #attempt<T>(call: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
    const { clock, renewDeadlineMs, retryPeriodMs } = this.#settings;
    try {
      const answer = await withSignals([signal], (attempt) => {
        const cancel = startTimer(clock, (renewDeadlineMs - retryPeriodMs) / 2, () =>
          attempt.abort(slowAnswer()),
        );
        return abortable(call(attempt.signal), attempt.signal).finally(cancel);
      });
      this.#failures.end();
      return answer;
    } catch (error) {
      if (!signal?.aborted) this.#failures.note(error);
      return undefined;
    }
  }

  #lose(reason: string): void {
    const hint =
      "Another replica takes over. If this repeats, check the API server's health and this process's CPU limit.";
    this.#lost.abort(
      new CloudError(`Lost the Lease ${this.#fields.lease}: ${reason}.`, { code: "conflict", hint }),
    );
  }
}

function slowAnswer(): CloudError {
  return new CloudError("Kubernetes did not answer in time about the Lease.", {
    code: "timeout",
    hint: "Check the health of the API server and of etcd.",
  });
}
