import { randomUUID } from "node:crypto";
import { refusal } from "@mooring/core/internal";

/** The error that a refusal of the API server becomes, for a fake cluster's `intercept` to throw. */
export const apiError = (code: number, message: string) =>
  refusal("Kubernetes", code, { kind: "Status", code, message });

/** The Events of a fake cluster about the object of this name. */
export const eventsOf = (cluster, name: string) =>
  cluster.events.filter(({ involvedObject }) => involvedObject.name === name);

/** The Node of a server that a fake or the lab has made, as it is once initialised. */
export function nodeOf(
  server: { name: string; providerID?: string; address?: string },
  { podCIDR = "", labels = {} } = {},
) {
  return {
    metadata: { name: server.name, labels },
    spec: { providerID: server.providerID, podCIDRs: podCIDR ? podCIDR.split(",") : [] },
    status: { addresses: server.address ? [{ type: "InternalIP", address: server.address }] : [] },
  };
}

/** A LoadBalancer Service. A port is `80` or `"53/UDP"`, and its node port is 30000 more. */
export function serviceOf({
  name = "web",
  uid = randomUUID(),
  ports = [80],
  annotations = {},
  spec = {},
  ips = [],
} = {}) {
  const toPort = (text) => {
    const [port, protocol = "TCP"] = String(text).split("/");
    return {
      name: `${protocol.toLowerCase()}-${port}`,
      protocol,
      port: Number(port),
      nodePort: 30_000 + Number(port),
    };
  };
  return {
    metadata: { namespace: "default", name, uid, annotations },
    spec: { type: "LoadBalancer", ports: ports.map(toPort), ...spec },
    status: { loadBalancer: { ingress: ips.map((ip) => ({ ip })) } },
  };
}

export const prefixed = (prefix: string, values: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name.includes("/") ? name : prefix + name, value]),
  );

/** A plan's changes as `action resource name`. */
export const changesOf = ({ changes }) =>
  changes.map(({ action, resource, name }) => `${action} ${resource} ${name}`);

export const codesOf = (notices: readonly { code: string }[]) => notices.map(({ code }) => code);
