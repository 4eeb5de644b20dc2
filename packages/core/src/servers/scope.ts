import type { Owner } from "../kubernetes/owner.ts";
import type { ServerMark } from "./marks.ts";

/** The cluster on whose behalf a call is made. */
export interface Cluster {
  readonly clusterID: string;
  /** The cluster from whose backup it was restored. Its servers count as this one's. */
  readonly restoredFrom?: string | undefined;
}

/** The servers of one owner in one cluster, or the one of them with this name. */
export interface Scope extends Cluster {
  readonly owner: Owner;
  readonly name?: string | undefined;
}

export const isOfCluster = ({ clusterID, restoredFrom }: Cluster, markedFor: string | undefined) =>
  markedFor !== undefined && (markedFor === clusterID || markedFor === restoredFrom);

/** Whether a mark names this very owner and cluster. */
export const isOwners = ({ clusterID, owner }: Scope, mark: ServerMark) =>
  mark.clusterID === clusterID && mark.owner.uid === owner.uid && mark.owner.kind === owner.kind;

/** A restore keeps all of an object's identity but its UID. */
export const isNamesake = (a: Owner, b: Owner) =>
  a.group === b.group && a.kind === b.kind && a.namespace === b.namespace && a.name === b.name;

export function isIn(scope: Scope, mark: ServerMark | undefined): mark is ServerMark {
  if (!mark || (scope.name ?? mark.name) !== mark.name) return false;
  const isPredecessors = mark.clusterID === scope.restoredFrom && isNamesake(scope.owner, mark.owner);
  return isPredecessors || isOwners(scope, mark);
}
