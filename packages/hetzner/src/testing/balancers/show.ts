import { attachmentTo } from "../addresses.ts";
import type { Project } from "../project.ts";
import type { FakeLoadBalancer, FakeTarget } from "../records.ts";
import { selectedServers, shownAttachments } from "./targets.ts";

/** The stored balancer, with what the API derives when it answers. */
export function showBalancer(project: Project, balancer: FakeLoadBalancer): object {
  const targets = balancer.targets.map((target) => showTarget(project, balancer, target));
  const private_net = shownAttachments(project, balancer);
  return { ...balancer, private_net, targets, ingoing_traffic: 0, outgoing_traffic: 0, included_traffic: 0 };
}

function showTarget(project: Project, balancer: FakeLoadBalancer, target: FakeTarget): object {
  if (target.type === "ip") return { ...target, health_status: healthOf(balancer, "unknown") };
  const { use_private_ip } = target;
  if (target.type === "label_selector") {
    const targets = selectedServers(project, target.label_selector.selector).map(({ id }) =>
      showTarget(project, balancer, { type: "server", server: { id }, use_private_ip }),
    );
    return { ...target, targets };
  }
  const server = project.servers.get(target.server.id);
  const privateIP = server && attachmentTo(balancer.private_net[0]?.network, server)?.ip;
  const ip = use_private_ip ? privateIP : (target.server.ip ?? server?.ipv4);
  const health = ip && server?.status === "running" ? "healthy" : "unhealthy";
  return {
    ...target,
    server: { id: target.server.id, ip: ip ?? "" },
    health_status: healthOf(balancer, health),
  };
}

function healthOf({ services }: FakeLoadBalancer, status: "healthy" | "unhealthy" | "unknown") {
  return services.map(({ listen_port }) => ({ listen_port, status }));
}
