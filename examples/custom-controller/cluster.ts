import type { V1Node, V1Service } from "@kubernetes/client-node";

/** A JSON merge patch. One with `status` goes to the status subresource. */
type Patch = { readonly metadata?: object; readonly spec?: object; readonly status?: object };

/** The little that this controller needs of Kubernetes. */
export interface Cluster {
  listNodes(): Promise<V1Node[]>;
  listServices(): Promise<V1Service[]>;
  patchNode(name: string, patch: Patch): Promise<unknown>;
  patchService(service: V1Service, patch: Patch): Promise<unknown>;
}

export async function connectCluster(kubeconfig: string): Promise<Cluster & { id: string | undefined }> {
  // The client takes half a second to load, and the demo does not need it.
  const { CoreV1Api, KubeConfig, PatchStrategy, setHeaderOptions } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const api = config.makeApiClient(CoreV1Api);
  const merge = setHeaderOptions("Content-Type", PatchStrategy.MergePatch);
  return {
    id: (await api.readNamespace({ name: "kube-system" })).metadata?.uid,
    listNodes: async () => (await api.listNode()).items,
    listServices: async () => (await api.listServiceForAllNamespaces()).items,
    patchNode: (name, body) => api[body.status ? "patchNodeStatus" : "patchNode"]({ name, body }, merge),
    patchService({ metadata: { name = "", namespace = "" } = {} }, body) {
      return api[body.status ? "patchNamespacedServiceStatus" : "patchNamespacedService"](
        { name, namespace, body },
        merge,
      );
    },
  };
}
