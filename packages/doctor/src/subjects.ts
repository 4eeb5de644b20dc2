/** What can be listed as not checked. */
export const SUBJECTS = {
  nodes: "Nodes",
  machines: "Machines",
  services: "Services",
  events: "Events of Services",
  pods: "The controller's Pods",
  leases: "The controller's Lease",
  servers: "Servers",
  balancers: "Load balancers",
  routes: "Routes",
  clusterCIDR: "The cluster CIDR",
  leaks: "Leaked cloud resources",
  kubelet: "The kubelet's feature gates",
  kubeletFlags: "The kubelet's flags",
} as const;
