import { CloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import { describeOwner } from "../kubernetes/owner.ts";
import type { Job } from "../loop/job.ts";
import { quote } from "../text/format.ts";
import { applyStep, type ServerContext } from "./apply.ts";
import type { Leftover } from "./driver.ts";
import { keyOf } from "./marks.ts";
import { errorOf, nextSurvey, type ObservedServer } from "./observe.ts";
import { planLeftovers, planRemoval, type ServerStage, type ServerStep, waitingFor } from "./plan.ts";
import { type Cluster, isIn, isOfCluster, type Scope } from "./scope.ts";

type DeleteJob<S extends Server> = Job<ServerStage<ServerStep<S>>>;

const reasonFor = ({ mark }: ObservedServer) =>
  mark ? `made for ${describeOwner(mark.owner)}` : "which has no mark";

/** Deletes every server of an owner, or the one of a name, and what was made for them. */
export function deleteOwned<S extends Server>(
  context: ServerContext<S>,
  scope: Scope,
  ownerDeletedAt: number | undefined,
): DeleteJob<S> {
  const { observer } = context;
  return {
    async survey(signal) {
      const work = observer.workOn(scope, ["delete"]);
      if (work) return waitingFor(work);
      const { servers, index } = await observer.observe(scope, "fresh", signal);
      const removal = planRemoval(servers, reasonFor);
      if (removal) return removal;
      const isAccountedFor = scope.name !== undefined && observer.hasDeleted(scope);
      if (
        observer.hasUnansweredCreate(scope) ||
        (!isAccountedFor && observer.mayHaveEarlierCreate(scope, ownerDeletedAt))
      )
        return waitingFor(nextSurvey("a server whose create got no answer"));
      // One of the servers that are known only by ID may be this owner's.
      if (index.outage) throw errorOf(index.outage);
      return planRest(context, scope, ({ labels }) => isIn(scope, observer.marks.read(labels)), signal);
    },
    apply: (step, signal) => applyStep(context, step, signal),
    onDone() {
      for (const { mark } of observer.failedBuilds.values()) {
        if (isIn(scope, mark)) observer.failedBuilds.delete(keyOf(mark));
      }
    },
  };
}

/** Deletes one server, if it has this cluster's mark, or no cluster's and the caller allows that. */
export function deleteByID<S extends Server>(
  context: ServerContext<S>,
  id: string,
  cluster: Cluster,
  allowUnmarked: boolean,
): DeleteJob<S> {
  const { observer } = context;
  return {
    async survey(signal) {
      const work = observer.workOn(id, ["delete"]);
      if (work) return waitingFor(work);
      const target = await observer.observeOne(id, signal);
      if (!target) {
        const isOwn = ({ serverID, labels }: Leftover) =>
          serverID === id && isOfCluster(cluster, observer.marks.clusterOf(labels));
        return planRest(context, id, isOwn, signal);
      }
      const markedFor = observer.marks.clusterOf(target.labels);
      if (markedFor === undefined ? !allowUnmarked : !isOfCluster(cluster, markedFor))
        throw notOurs(target, markedFor);
      return planRemoval([target], reasonFor) ?? { steps: [] };
    },
    apply: (step, signal) => applyStep(context, step, signal),
  };
}

/** The last stage, once the servers are gone. */
async function planRest<S extends Server>(
  { observer }: ServerContext<S>,
  target: Scope | string,
  isOwn: (leftover: Leftover) => boolean,
  signal: AbortSignal | undefined,
): Promise<ServerStage<ServerStep<S>>> {
  const { found, outage } = await observer.leftovers(undefined, isOwn, signal);
  if (outage && !observer.hasDeleted(target)) throw outage;
  return planLeftovers(found, observer.marks) ?? { steps: [] };
}

function notOurs(
  { instance: { name, providerID } }: ObservedServer,
  clusterID: string | undefined,
): CloudError {
  const whose =
    clusterID === undefined ? "has no cluster's mark" : `is marked for the cluster ${quote(clusterID)}`;
  return new CloudError(`Server ${quote(name)} (${providerID}) ${whose}, so it is not deleted.`, {
    code: "not-owned",
    hint:
      clusterID === undefined
        ? "If you mean to delete a server that Mooring did not make, pass { allowUnmarked: true }."
        : "Delete it from that cluster, or with the cloud's own tool if that cluster is gone. If this cluster was restored from that one, set restoredFrom.",
  });
}
