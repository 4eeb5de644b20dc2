import { randomUUID } from "node:crypto";
import { timestamp } from "../text/format.ts";

type Strings = Readonly<Record<string, string>>;

/** A Node to build. What any double's `addServer` returns fits as it is. */
export interface NodeSpec {
  readonly name: string;
  /** Leave it out for a Node that has not been initialised. */
  readonly providerID?: string | undefined;
  /** Its InternalIP. */
  readonly address?: string | undefined;
  readonly systemUUID?: string | undefined;
  readonly podCIDRs?: readonly string[] | undefined;
  readonly labels?: Strings | undefined;
  readonly annotations?: Strings | undefined;
  readonly taints?: readonly { readonly key: string; readonly effect: string; readonly value?: string }[];
  /** Default `true`. */
  readonly ready?: boolean | undefined;
  /** When it became Ready, or ceased to be, such as `clock.now()`. Default: the system's time. */
  readonly since?: number | Date | undefined;
}

/** A Service to build. */
export interface ServiceSpec {
  /** Default `web`. */
  readonly name?: string | undefined;
  /** Default `default`. */
  readonly namespace?: string | undefined;
  /** Default: a new one, so two calls give two Services even under one name. */
  readonly uid?: string | undefined;
  /** Default `[80]`. A number is a TCP port. Node ports not given are counted up from 30000. */
  readonly ports?: readonly (number | PortSpec)[] | undefined;
  readonly annotations?: Strings | undefined;
  readonly sourceRanges?: readonly string[] | undefined;
}

interface PortSpec {
  readonly port: number;
  readonly protocol?: "TCP" | "UDP" | "SCTP";
  readonly nodePort?: number;
}

const FIRST_NODE_PORT = 30_000;
/** How long Kubernetes waits for a silent kubelet before it calls the Node `Unknown`. */
const NODE_GRACE_MS = 50_000;

/**
 * Builds a Node, as plain data that a test may change.
 *
 * @example buildNode({ ...cloud.addServer({ name: "worker-1" }), podCIDRs: ["10.244.1.0/24"] })
 */
export function buildNode(spec: NodeSpec) {
  const { name, providerID, address, systemUUID, podCIDRs = [], taints = [], ready = true } = spec;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, uid: newUID(), labels: { ...spec.labels }, annotations: { ...spec.annotations } },
    spec: {
      ...(providerID !== undefined && { providerID }),
      ...(podCIDRs.length > 0 && { podCIDR: podCIDRs[0], podCIDRs: [...podCIDRs] }),
      taints: taints.map((taint) => ({ ...taint })),
    },
    status: {
      addresses: address === undefined ? [] : [{ type: "InternalIP", address }],
      conditions: [readyCondition(ready, Number(spec.since ?? Date.now()))],
      nodeInfo: nodeInfoWith(systemUUID),
    },
  };
}

/**
 * Builds a Service of type LoadBalancer, as plain data that a test may change.
 *
 * @example buildService({ name: "dns", ports: [{ port: 53, protocol: "UDP" }] })
 */
export function buildService(spec: ServiceSpec = {}) {
  const { name = "web", namespace = "default", uid = newUID(), ports = [80], sourceRanges } = spec;
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { namespace, name, uid, annotations: { ...spec.annotations } },
    spec: {
      type: "LoadBalancer",
      ports: ports.map((port, i) => buildPort(typeof port === "number" ? { port } : port, i)),
      ...(sourceRanges && { loadBalancerSourceRanges: [...sourceRanges] }),
    },
  };
}

/** The times are left out of the type, or it would not fit `V1Node`, which calls them `Date`. */
function readyCondition(ready: boolean, since: number): { type: string; status: string } {
  const condition = {
    type: "Ready",
    status: ready ? "True" : "Unknown",
    lastHeartbeatTime: timestamp(ready ? since : since - NODE_GRACE_MS),
    lastTransitionTime: timestamp(since),
  };
  return condition;
}

const newUID = (): string => randomUUID();

function buildPort({ port, protocol = "TCP", nodePort }: PortSpec, position: number) {
  const name = `${protocol.toLowerCase()}-${port}`;
  return { name, protocol, port, nodePort: nodePort ?? FIRST_NODE_PORT + position };
}

/** The API requires every one of these fields. */
function nodeInfoWith(systemUUID = "") {
  return {
    systemUUID,
    architecture: "amd64",
    operatingSystem: "linux",
    bootID: "",
    containerRuntimeVersion: "",
    kernelVersion: "",
    kubeProxyVersion: "",
    kubeletVersion: "",
    machineID: "",
    osImage: "",
  };
}
