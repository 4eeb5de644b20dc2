/** Fields that Mooring never reads, listed so that an object literal may spell them out. */
type Unread<Key extends string> = { readonly [K in Key]?: unknown };

/** Optional and readonly. `null` is what an empty YAML value parses to. */
type Loose<T> = { readonly [K in keyof T]?: T[K] | null | undefined };

type ObjectMetaLike = Loose<{
  name: string;
  namespace: string;
  uid: string;
  labels: Readonly<Record<string, string>>;
  annotations: Readonly<Record<string, string>>;
  creationTimestamp: Date | string;
  deletionTimestamp: Date | string;
}> &
  Unread<
    | "deletionGracePeriodSeconds"
    | "finalizers"
    | "generateName"
    | "generation"
    | "managedFields"
    | "ownerReferences"
    | "resourceVersion"
  >;

/** Anything shaped like a Node: a `V1Node`, a parsed manifest, or just `{ metadata: { name } }`. */
export type NodeLike = Unread<"apiVersion" | "kind"> &
  Loose<{
    metadata: ObjectMetaLike;
    spec: Unread<"unschedulable"> &
      Loose<{
        providerID: string;
        podCIDR: string;
        podCIDRs: readonly string[];
        taints: readonly ({ readonly key: string } & Unread<"effect" | "timeAdded" | "value">)[];
      }>;
    status: Unread<"allocatable" | "capacity" | "conditions" | "daemonEndpoints" | "images" | "phase"> &
      Loose<{
        addresses: readonly { readonly type: string; readonly address: string }[];
        nodeInfo: Loose<{ systemUUID: string }> &
          Unread<
            | "architecture"
            | "bootID"
            | "containerRuntimeVersion"
            | "kernelVersion"
            | "kubeProxyVersion"
            | "kubeletVersion"
            | "machineID"
            | "operatingSystem"
            | "osImage"
          >;
      }>;
  }>;

type ServicePortLike = { readonly port: number } & Loose<{ protocol: string; nodePort: number }> &
  Unread<"appProtocol" | "name" | "targetPort">;

/** Anything shaped like a Service: a `V1Service`, a parsed manifest or a fixture. */
export type ServiceLike = Unread<"apiVersion" | "kind"> &
  Loose<{
    metadata: ObjectMetaLike;
    spec: Loose<{
      type: string;
      ports: readonly ServicePortLike[];
      ipFamilies: readonly string[];
      loadBalancerIP: string;
      loadBalancerSourceRanges: readonly string[];
      sessionAffinity: string;
      externalTrafficPolicy: string;
      healthCheckNodePort: number;
    }> &
      Unread<
        | "allocateLoadBalancerNodePorts"
        | "clusterIP"
        | "clusterIPs"
        | "externalIPs"
        | "internalTrafficPolicy"
        | "ipFamilyPolicy"
        | "loadBalancerClass"
        | "selector"
        | "sessionAffinityConfig"
      >;
    status: Unread<"conditions"> &
      Loose<{
        loadBalancer: Loose<{
          ingress: readonly (Loose<{ ip: string; hostname: string }> & Unread<"ipMode" | "ports">)[];
        }>;
      }>;
  }>;

/** Any Kubernetes object that a server or a balancer is made for, such as a custom resource. */
export interface OwnerLike {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly namespace?: string | undefined; readonly name: string; readonly uid: string };
}
