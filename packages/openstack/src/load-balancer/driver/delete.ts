import { type Claimant, isOwned } from "@mooring/core/driver";
import { readLeniently } from "../annotations.ts";
import { countUntaggedUser, findBalancers } from "../observe/balancers.ts";
import { listFloatingIPs, observeVacantPort } from "../observe/floating-ips.ts";
import { observeForDelete } from "../observe/listeners.ts";
import { listGroups, observeGroupsToDelete } from "../observe/security-groups.ts";
import { ownListeners } from "../ownership/candidate.ts";
import { planDelete } from "../plan/delete.ts";
import { type Context, guardingCertificates, type Job } from "./context.ts";

export function deleteJob(context: Context, claimant: Claimant): Job {
  const { config, memory, readerFor, apply, isStalled, pendingOf } = context;
  const { uid } = claimant.service;
  const portID = readLeniently(claimant.service)["port-id"];
  const cascades = config.cascadeDelete;
  return {
    async survey(signal) {
      const reader = readerFor(claimant, signal);
      const [{ candidates }, ownGroups] = await Promise.all([
        findBalancers(reader, "lenient"),
        listGroups(reader),
      ]);
      const judged = candidates.filter(({ ownership }) => isOwned(ownership));
      const ours = await Promise.all(judged.map((candidate) => countUntaggedUser(reader, candidate)));
      const pending = ours.map(pendingOf).find(Boolean);
      if (pending) return { steps: [], pending };
      // After the balancers: the address of one that went in between would seem to be in use by a stranger.
      const floatingIPs = await listFloatingIPs(reader);
      const groups = await observeGroupsToDelete(reader, ownGroups, ours);
      const vacantPortID = ours.length > 0 ? undefined : await observeVacantPort(reader, portID, floatingIPs);
      const owned = await Promise.all(
        ours.map((candidate) => observeForDelete(reader, candidate, { cascades, isStalled })),
      );
      const plan = planDelete({ claimant, cascades, candidates, owned, floatingIPs, vacantPortID, groups });
      let { steps } = plan;
      for (const observed of owned) {
        const own = ownListeners(observed.listeners, observed, []);
        steps = await guardingCertificates(context, reader, steps, { ...observed, own });
      }
      return { ...plan, steps, pending: owned.map(pendingOf).find(Boolean) };
    },
    apply: (step, signal) => apply(step, uid, signal),
    onDone: () => memory.forget(uid),
  };
}
