import { isDeepStrictEqual } from "node:util";
import type { Change } from "mooring/core";
import * as core from "mooring/core/driver";
import { type Api, balancer, type Signal, type Write } from "./api.ts";

type Step = core.Step & { write: Write };

function step(action: Change["action"], { service }: core.Claimant, write: Write): Step {
  const summary = JSON.stringify(write.body ?? {});
  return { change: { action, resource: "load-balancer", name: service.key, summary }, write };
}

/** A job looks and plans, and sends one write when asked. Core runs the loop, and looks again after a lost answer. */
export function balancerDriver(api: Api): core.BalancerDriver {
  const apply = ({ write }: Step, signal: Signal) => api.write(write, signal);

  async function find(claimant: core.Claimant, signal: Signal) {
    const all = await api.read("/balancers", balancer.array(), signal);
    const found = all.find(({ mark }) => mark.uid === claimant.service.uid);
    if (!found) return undefined;
    const evidence = { marks: [found.mark], hasGoMark: false, hasServiceUID: false, addresses: [] };
    const ownership = core.judgeOwnership(evidence, claimant);
    if (!core.isOwned(ownership)) throw core.notOwned(`The balancer ${found.id}`, ownership, claimant);
    return { ...found, path: core.urlPath`/balancers/${found.id}`, status: { ingress: [{ ip: found.ip }] } };
  }

  async function survey(request: core.EnsureRequest<core.Server>, signal: Signal): Promise<core.Stage<Step>> {
    const actual = await find(request, signal);
    if (!actual && request.backendsOnly) throw core.noBalancerToUpdate(request);
    const nodes = await request.backends.resolve(undefined, signal);
    const ports = actual && request.backendsOnly ? actual.ports : request.service.ports;
    const body = {
      mark: core.markOf(request),
      ports,
      backends: core.backendIDs(nodes, actual?.backends ?? []),
    };
    // `later` asks for another look, which gives the new balancer's address.
    if (!actual)
      return { steps: [step("create", request, { method: "POST", path: "/balancers", body })], later: [] };
    const isConverged = isDeepStrictEqual(actual, { ...actual, ...body });
    const steps = isConverged ? [] : [step("update", request, { method: "PUT", path: actual.path, body })];
    return { steps, skipped: nodes.skipped, status: actual.status };
  }

  return {
    get: async (claimant, signal) => (await find(claimant, signal))?.status,
    nodeSelectorOf: () => undefined,
    ensure(request): core.BalancerJob<Step> {
      // The backends must follow the Nodes even while the rest of the Service is refused.
      if (request.backendsOnly || request.service.sourceRanges.length === 0)
        return { survey: (signal) => survey(request, signal), apply };
      throw core.unsupportedService(request.service, "has source ranges", "Puddle cannot enforce them.");
    },
    delete: (claimant): core.BalancerJob<Step> => ({
      async survey(signal) {
        const actual = await find(claimant, signal);
        return { steps: actual ? [step("delete", claimant, { method: "DELETE", path: actual.path })] : [] };
      },
      apply,
    }),
  };
}
