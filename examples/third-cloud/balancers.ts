import { isDeepStrictEqual } from "node:util";
import * as core from "mooring/core/driver";

type Signal = AbortSignal | undefined;

/** What can be set on a Puddle balancer. Its backends are server IDs. */
interface Settings {
  readonly mark: core.Mark;
  readonly ports: readonly core.ServicePort[];
  readonly backends: readonly string[];
}

interface Balancer extends Settings {
  readonly id: string;
  readonly ip: string;
  readonly ready: boolean;
}

/** The four calls of Puddle's API. A write returns as soon as Puddle has accepted it. */
export interface BalancerApi {
  list(signal: Signal): Promise<Balancer[]>;
  create(settings: Settings, signal: Signal): Promise<void>;
  update(id: string, settings: Settings, signal: Signal): Promise<void>;
  delete(id: string, signal: Signal): Promise<void>;
}

type Write =
  | { action: "create"; settings: Settings }
  | { action: "update"; id: string; settings: Settings }
  | { action: "delete"; id: string };

/** A step is plain data: the `change` that plans and logs show, and whatever `apply` needs to send it. */
type Step = core.Step & Write;

export function createBalancerDriver(api: BalancerApi): core.BalancerDriver {
  /** Observe: finds the Service's balancer by its mark, and never by a name. */
  async function observe(claimant: core.Claimant, signal: Signal) {
    const found = (await api.list(signal)).find(({ mark }) => mark.uid === claimant.service.uid);
    if (!found) return undefined;
    // A cluster that was restored from this one's backup can have the same UIDs.
    const evidence = { marks: [found.mark], hasGoMark: false, hasServiceUID: false, addresses: [] };
    const ownership = core.judgeOwnership(evidence, claimant);
    if (core.isOwned(ownership)) return found;
    throw core.notOwned(`The balancer ${found.id}`, ownership, claimant);
  }

  /** Apply: sends one write. */
  async function apply(step: Step, signal: Signal): Promise<undefined> {
    if (step.action === "create") await api.create(step.settings, signal);
    else if (step.action === "update") await api.update(step.id, step.settings, signal);
    else await api.delete(step.id, signal);
  }

  return {
    async get(claimant, signal) {
      const observed = await observe(claimant, signal);
      return observed && statusOf(observed);
    },

    // Every Node is a backend, so a change of labels need cost no request.
    nodeSelectorOf: () => undefined,

    ensure(request): core.BalancerJob<Step> {
      // Parse: refuses what Puddle cannot do, before anything is exposed. An `update` refuses nothing.
      if (!request.backendsOnly && request.service.sourceRanges.length > 0)
        throw core.unsupportedService(request.service, "has source ranges", "Remove them: Puddle has none.");
      return {
        async survey(signal) {
          const observed = await observe(request, signal);
          if (!observed && request.backendsOnly) throw core.noBalancerToUpdate(request);
          if (observed && !observed.ready) {
            const isDone = async (stop: Signal) => (await observe(request, stop))?.ready !== false;
            return { steps: [], pending: { subject: `the balancer ${observed.id}`, isDone } };
          }
          return plan(request, observed, await request.backends.resolve(undefined, signal));
        },
        apply,
      };
    },

    delete: (claimant): core.BalancerJob<Step> => ({
      async survey(signal) {
        const observed = await observe(claimant, signal);
        return { steps: observed ? [stepOf({ action: "delete", id: observed.id }, claimant)] : [] };
      },
      apply,
    }),
  };
}

/** Plan: compares what is desired with what was observed. It sends no request. */
function plan(
  request: core.EnsureRequest<core.Server>,
  observed: Balancer | undefined,
  nodes: core.Backends<core.Server>,
): core.Stage<Step> {
  const settings: Settings = {
    mark: core.markOf(request),
    ports: observed && request.backendsOnly ? observed.ports : request.service.ports,
    // A Node whose server is in doubt stays a backend if it is one.
    backends: core.backendIDs(nodes, observed?.backends ?? []),
  };
  const { skipped } = nodes;
  // `later` asks for another survey after the steps, which will find the new balancer's address.
  if (!observed) return { steps: [stepOf({ action: "create", settings }, request)], later: [], skipped };
  const isConverged = isDeepStrictEqual(observed, { ...observed, ...settings });
  const steps = isConverged ? [] : [stepOf({ action: "update", id: observed.id, settings }, request)];
  return { steps, skipped, status: statusOf(observed) };
}

function stepOf(write: Write, { service }: core.Claimant): Step {
  const summary =
    write.action === "delete"
      ? `the balancer ${write.id}`
      : `ports ${write.settings.ports.map(({ port }) => port)} to the servers ${write.settings.backends}`;
  return {
    ...write,
    change: { action: write.action, resource: "load-balancer", name: service.key, summary },
  };
}

const statusOf = ({ ip }: Balancer) => ({ ingress: [{ ip }] });
