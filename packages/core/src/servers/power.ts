import { ExpiringMap } from "../async/expiring-map.ts";
import type { Patience } from "../async/poll.ts";
import type { Work } from "../async/tasks.ts";
import type { Change } from "../contract/plan.ts";
import type { PowerAction } from "../contract/servers.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { Job, Step } from "../loop/job.ts";
import { quote } from "../text/format.ts";
import type { ServerContext } from "./apply.ts";
import { nextSurvey, type ObservedServer } from "./observe.ts";
import { type ServerStage, waitingFor } from "./plan.ts";
import { pendingOn } from "./rhythm.ts";

/** How long a guest has to shut down before its power is cut. It is Nova's default. */
const SHUTDOWN_MS = 60_000;

/** A caller that does not wait is told to come back within seconds. After this long, it has let go. */
const ABANDONED_MS = 60_000;

interface PowerStep<S extends Server> extends Step {
  readonly target: ObservedServer<S>;
  readonly cutsPower: boolean;
}

type Stage<S extends Server> = ServerStage<PowerStep<S>>;

/** An action that has gone out. A reboot leaves no trace on a server, so only this keeps it from going out again. */
interface Sent {
  readonly action: PowerAction;
  readonly sentAt: number;
  readonly cutsPower: boolean;
  readonly work?: Work;
  /** Set in place of `work` if no answer came. */
  readonly lost?: CloudError;
  /** When a call that does not wait last asked after it. */
  askedAt?: number | undefined;
}

/** Starts, stops and restarts servers. A call goes on waiting for the same action of an earlier one that did not end. */
export class Power<S extends Server> {
  readonly #context: ServerContext<S>;
  readonly #patience: Patience;
  /** By server ID. */
  readonly #sent: ExpiringMap<Sent>;

  constructor(context: ServerContext<S>, patience: Patience) {
    this.#context = context;
    this.#patience = patience;
    this.#sent = new ExpiringMap(patience.clock, patience.waitTimeoutMs);
  }

  job(id: string, action: PowerAction, waits: boolean): Job<Stage<S>> {
    // Held here too, so that it cannot expire under a call that is still waiting.
    let sent: Sent | undefined;
    const recall = () => {
      const now = this.#patience.clock.now();
      const latest = this.#sent.get(id);
      // A late call that does not wait may be a slow caller's next poll, which would restart the server for ever.
      if (waits && now - (latest?.askedAt ?? now) > ABANDONED_MS) this.#sent.delete(id);
      else if (latest?.action === action) sent = latest;
      if (sent) sent.askedAt = waits ? undefined : now;
      return sent;
    };
    return {
      survey: (signal) => this.#survey(id, action, recall(), signal),
      apply: (step, signal) => this.#send(step, action, signal),
      onDone: () => this.#sent.delete(id),
    };
  }

  async #survey(
    id: string,
    action: PowerAction,
    sent: Sent | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Stage<S>> {
    const { observer } = this.#context;
    const subject = `the cloud to ${action} server ${id}`;
    if (sent?.work && !sent.work.hasEnded) return waitingFor(pendingOn(subject, [sent.work]));
    const target = await observer.observeOne(id, signal);
    if (!target) throw this.#end(id, noSuchServer(id, action));
    const { instance, phase, mark } = target;
    const waiting = { ...waitingFor(nextSurvey(subject)), instance };
    const isReached = instance.state === (action === "stop" ? "stopped" : "running");
    if (!sent) {
      if (phase === "building") return waiting;
      if (isRestart(action) && instance.state === "stopped") throw isStopped(target, action);
      if (isReached && !isRestart(action)) return { steps: [], instance };
      return { steps: [stepFor(target, action, false)], later: [], instance };
    }

    observer.noteChanged(mark);
    if (sent.work?.failure) throw this.#end(id, sent.work.failure);
    // A server that runs does not show whether it has restarted.
    const showsEffect = !isRestart(action) && (isReached || instance.state === "transitioning");
    if (sent.lost && !showsEffect) throw this.#end(id, sent.lost);
    if (isReached) return { steps: [], instance };
    if (instance.state === "error") throw this.#end(id, endedInError(target, action));
    const hasHadItsTime = this.#patience.clock.now() - sent.sentAt >= SHUTDOWN_MS;
    const mustCut = action === "stop" && this.#context.driver.cutPower && hasHadItsTime && !sent.cutsPower;
    return mustCut ? { steps: [stepFor(target, action, true)], later: [], instance } : waiting;
  }

  async #send(
    { target, cutsPower }: PowerStep<S>,
    action: PowerAction,
    signal: AbortSignal | undefined,
  ): Promise<undefined> {
    const { driver, observer } = this.#context;
    const { server, instance, mark } = target;
    const sent = { action, cutsPower, sentAt: this.#patience.clock.now() };
    try {
      const accepted =
        (cutsPower && (await driver.cutPower?.(server, signal))) ||
        (await driver.power(server, action, signal));
      this.#sent.set(instance.id, { ...sent, work: observer.tasks.watch(accepted, () => {}) });
    } catch (error) {
      // A request that is cancelled on its way gets no answer either. A start or a stop is safe to send again.
      if (signal?.aborted && isRestart(action))
        this.#sent.set(instance.id, { ...sent, lost: unanswered(target, action, cancelled()) });
      if (!isCloudError(error) || !error.mayHaveApplied) throw error;
      // The loop surveys again, and that survey decides.
      this.#sent.set(instance.id, { ...sent, lost: unanswered(target, action, error) });
      throw error;
    } finally {
      observer.noteChanged(mark);
    }
  }

  #end(id: string, error: CloudError): CloudError {
    this.#sent.delete(id);
    return error;
  }
}

const isRestart = (action: PowerAction) => action === "reboot" || action === "reset";

const cancelled = () =>
  new CloudError("An earlier call was cancelled before the cloud had answered.", {
    code: "timeout",
    hint: "Give the call more time.",
  });

function stepFor<S extends Server>(
  target: ObservedServer<S>,
  action: PowerAction,
  cutsPower: boolean,
): PowerStep<S> {
  const summary = cutsPower ? "cut the power, as the guest did not shut down" : action;
  const change: Change = { action: "update", resource: "server", name: target.instance.name, summary };
  return { change, target, cutsPower };
}

function noSuchServer(id: string, action: PowerAction): CloudError {
  return new CloudError(`The cloud has no server ${id} to ${action}.`, {
    code: "not-found",
    hint: "Check the providerID, and that the credentials are for its project.",
  });
}

function isStopped({ instance }: ObservedServer, action: PowerAction): CloudError {
  return new CloudError(`Server ${quote(instance.name)} is stopped, so it cannot ${action}.`, {
    code: "rejected",
    hint: 'Use the action "start".',
  });
}

function endedInError({ instance }: ObservedServer, action: PowerAction): CloudError {
  return new CloudError(
    `Server ${quote(instance.name)} is in the state ${instance.cloudState} after "${action}".`,
    {
      code: "action-failed",
      hint: 'Try "reset". If that fails too, replace the server or ask the cloud\'s operator.',
    },
  );
}

function unanswered({ instance }: ObservedServer, action: PowerAction, cause: CloudError): CloudError {
  return new CloudError(
    `Server ${quote(instance.name)} may or may not have got "${action}". ${cause.message}`,
    {
      code: cause.code,
      hint: "It was not sent again. See what the server does, and call again if it still needs the action.",
      status: cause.status,
      mayHaveApplied: true,
      cause,
    },
  );
}
