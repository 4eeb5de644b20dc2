import { fileURLToPath } from "node:url";
import { buildNode } from "@mooring/core/testing";
import { diagnose, examine } from "@mooring/doctor";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";

export const clouds = [openstack, hetzner];
const NOW = "2026-03-02T10:00:00Z";
export const TAINT = { key: "node.cloudprovider.kubernetes.io/uninitialized", effect: "NoSchedule" };

export const example = (name: string) =>
  fileURLToPath(new URL(`../../../examples/failures/${name}`, import.meta.url));

export const check = (objects, options = {}) => diagnose(objects, { clouds, ...options });

export const checkText = (content: string, options = {}) =>
  examine({ inputs: [{ name: "file", content }], clouds, ...options });

/** Each finding as `severity code`, followed by `> code` for each consequence. */
export const outline = ({ findings }) =>
  findings.map(({ severity, code, consequences }) =>
    [`${severity} ${code}`, ...consequences.map((effect) => effect.code)].join(" > "),
  );

export const subjectsOf = ({ notChecked }) => notChecked.map(({ subject }) => subject);

/** A Node that sent a heartbeat at `NOW`. */
export function node(name: string, providerID?: string, more = {}) {
  const built = buildNode({ name, providerID, ...more });
  Object.assign(built.status.conditions[0], { lastHeartbeatTime: NOW });
  return built;
}

export const waitingNode = (name: string, more = {}) => node(name, undefined, { taints: [TAINT], ...more });

export const lease = (secondsAgo: number, holderIdentity = "cp-1_5c1e") => ({
  kind: "Lease",
  metadata: { name: "cloud-controller-manager", namespace: "kube-system" },
  spec: {
    holderIdentity,
    leaseDurationSeconds: 15,
    renewTime: new Date(Date.parse(NOW) - secondsAgo * 1000),
  },
});

export const pod = (name: string, { metadata = {}, spec = {}, status = {} } = {}) => ({
  kind: "Pod",
  metadata: { name, namespace: "kube-system", ...metadata },
  spec: { dnsPolicy: "Default", ...spec },
  status: { phase: "Running", ...status },
});

/** An API server that holds these objects and serves them two to a page. `refuse` answers some paths itself. */
export function clusterOf(objects, refuse = (_path: string) => undefined) {
  const paths: string[] = [];
  async function get(path: string) {
    paths.push(path);
    const url = new URL(path, "http://cluster");
    const last = url.pathname.split("/").at(-1);
    const named = objects.find(({ metadata }) => metadata.name === last);
    const reply = (body) => ({ status: body ? 200 : 404, body, date: new Date(NOW).toUTCString() });
    const hasMachines = last === "cluster.x-k8s.io" && objects.some(({ kind }) => kind === "Machine");
    if (refuse(path)) return refuse(path);
    if (!url.search) return reply(hasMachines ? { preferredVersion: { version: "v1beta2" } } : named);
    const namespace = /\/namespaces\/([^/]+)\//.exec(path)?.[1];
    const all = objects.filter(
      ({ kind, metadata }) =>
        `${kind.toLowerCase()}s` === last && (!namespace || metadata.namespace === namespace),
    );
    const from = Number(url.searchParams.get("continue"));
    const items = all.slice(from, from + 2).map(({ kind: _, ...item }) => item);
    return reply({ items, metadata: { continue: from + 2 < all.length ? String(from + 2) : "" } });
  }
  return { get, paths };
}
