/** The part of an EndpointSlice that says where pods are. */
export interface EndpointSlice {
  readonly endpoints?:
    | readonly {
        readonly nodeName?: string;
        readonly conditions?: {
          readonly ready?: boolean;
          readonly serving?: boolean;
          readonly terminating?: boolean;
        };
      }[]
    | null;
}

/** The names of the Nodes with a ready pod, and of those with one that still serves while it ends. */
export interface SliceNodes {
  readonly ready: readonly string[];
  readonly terminating: readonly string[];
}

/** On an EndpointSlice, with the name of its Service. */
export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

/** The conditions have kube-proxy's defaults. */
export function readSlice({ endpoints }: EndpointSlice): SliceNodes {
  const [ready, terminating] = [new Set<string>(), new Set<string>()];
  for (const { nodeName, conditions } of endpoints ?? []) {
    if (!nodeName) continue;
    if (conditions?.ready ?? true) ready.add(nodeName);
    else if ((conditions?.serving ?? true) && conditions?.terminating) terminating.add(nodeName);
  }
  return { ready: [...ready], terminating: [...terminating] };
}

/** The Nodes that take a Service's traffic: those with a ready pod or, if there is none, with one that is ending. */
export function servingNodes(slices: readonly SliceNodes[]): string[] {
  const ready = slices.flatMap((slice) => slice.ready);
  return [...new Set(ready.length > 0 ? ready : slices.flatMap((slice) => slice.terminating))].sort();
}
