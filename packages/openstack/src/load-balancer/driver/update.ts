import { featuresOf } from "../desired/features.ts";
import { backendsLike, type OpenStackBackends, subnetIDsOf } from "../desired/members.ts";
import { readSelection } from "../desired/service.ts";
import { findBalancers } from "../observe/balancers.ts";
import type { Reader } from "../observe/cloud.ts";
import { observeBalancer } from "../observe/listeners.ts";
import { listGroups, observeGroupInEffect } from "../observe/security-groups.ts";
import { type Candidate, mayHold } from "../ownership/candidate.ts";
import { chooseToUpdate } from "../ownership/choice.ts";
import { blindServedPorts, oneAtATime, planUpdate } from "../plan/update.ts";

import { type Context, guardingCertificates, type Job, type Request, resolveBackends } from "./context.ts";

/** It goes by what the balancer has, so nothing in the Service can stop it. */
export function updateJob(context: Context, request: Request): Job {
  const { config, memory, readerFor, apply, isStalled, pendingOf } = context;
  const { service } = request;
  const selection = readSelection(service, config);

  async function follow(reader: Reader, candidate: Candidate, resolved: OpenStackBackends) {
    const pending = pendingOf(candidate);
    if (pending) return { steps: [], pending };
    const features = featuresOf(await reader.version(), candidate.balancer.provider);
    const [observed, [ownGroup]] = await Promise.all([
      observeBalancer(reader, candidate, {
        ports: service.ports,
        features,
        backends: resolved,
        backendsOnly: true,
        isStalled,
      }),
      config.manageSecurityGroups || mayHold(candidate) ? listGroups(reader) : [],
    ]);
    const group = await observeGroupInEffect(reader, observed, resolved, ownGroup);
    const backends = selection ? resolved : backendsLike(observed.members, resolved);
    const subnets = await reader.subnets(group ? subnetIDsOf(backends) : []);
    const isBlind = blindServedPorts({ service, features, observed }).length > 0;
    const plan = planUpdate({
      endpoints: isBlind ? await request.endpoints?.(reader.signal) : undefined,
      ...memory.recall(service.uid),
      service,
      config,
      features,
      backends,
      observed,
      group,
      subnets,
    });
    return {
      ...plan,
      steps: await guardingCertificates(context, reader, plan.steps, observed),
      pending: pendingOf(observed),
    };
  }

  return {
    async survey(signal, listed) {
      const reader = readerFor(request, signal, listed);
      const [{ candidates }, backends] = await Promise.all([
        findBalancers(reader, "lenient"),
        resolveBackends(context, request, selection?.selector, signal),
      ]);
      const chosen = chooseToUpdate(candidates, request);
      return oneAtATime(await Promise.all(chosen.map((candidate) => follow(reader, candidate, backends))));
    },
    apply: (step, signal) => apply(step, service.uid, signal),
    onDone: () => memory.parts.forget(service.uid),
  };
}
