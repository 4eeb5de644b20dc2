import { cidrContains, familyOf } from "@mooring/core/driver";
import type { Change, Job } from "../job.ts";
import type { FakeLoadBalancer, FakeMember } from "../records.ts";
import {
  addressesOf,
  BALANCER,
  MEMBER,
  MONITOR,
  octaviaError,
  POOL,
  resolve,
  unsupported,
} from "../resource.ts";

const PROTOCOLS: readonly unknown[] = ["TCP", "UDP", "SCTP"];
const MONITOR_TYPES = ["UDP-CONNECT", "TCP"];

/** Why the provider refuses these fields, if it does. */
function objectionTo({
  protocol,
  lb_algorithm,
  allowed_cidrs,
  monitor_address,
  monitor_port,
}: Change["fields"]) {
  if (protocol && !PROTOCOLS.includes(protocol)) return `OVN provider does not support ${protocol} protocol`;
  if (lb_algorithm && lb_algorithm !== "SOURCE_IP_PORT")
    return `OVN provider does not support ${lb_algorithm} algorithm`;
  if (allowed_cidrs) return "OVN provider does not support allowed_cidrs option";
  if (monitor_address || monitor_port)
    return "OVN Load Balancer does not support different member monitor address or port.";
  return undefined;
}

/** A member that names no subnet is taken to be in the VIP's, if its address is. */
function checkSubnet({ scope, balancer }: Job, { address }: FakeMember, subnetID: unknown): void {
  const cidr = scope.cloud.state.subnets.get(balancer.vip_subnet_id)?.cidr;
  if (subnetID || (cidr && cidrContains(cidr, address))) return;
  throw unsupported(
    balancer,
    "Subnet is required, or Loadbalancer associated with Pool must have a subnet, with OVN Provider Driver if it is not the same as LB VIP subnet",
  );
}

function checkFamily(balancer: FakeLoadBalancer, { address }: FakeMember): void {
  if (addressesOf(balancer).some((vip) => familyOf(vip) === familyOf(address))) return;
  throw unsupported(
    balancer,
    "OVN provider does not support mixing IPv4/IPv6 configuration within the same Load Balancer.",
  );
}

function checkMembers(job: Job): void {
  // In a fully populated create, every member without a subnet gets the VIP's, wherever its address lies.
  if (job.changesTo(BALANCER).length > 0) return;
  const changes = job.changesTo(MEMBER);
  if (job.batchOf && !job.scope.cloud.northbound.has(job.batchOf))
    throw octaviaError(
      500,
      "Provider 'ovn' reports error: 'NoneType' object has no attribute 'external_ids'",
    );
  // An address is there in a create and in a batch, but not in the update of one member.
  for (const { item, fields } of changes.filter(({ fields }) => fields.address)) {
    checkFamily(job.balancer, item);
    checkSubnet(job, item, fields.subnet_id);
  }
  const leaving = job.batchOf
    ? []
    : changes.filter(({ action }) => action === "delete").map(({ item }) => item);
  for (const { action, item } of job.changesTo(POOL))
    if (action === "delete") leaving.push(...resolve(job.scope.cloud.state.members, item.members));
  for (const member of leaving) checkSubnet(job, member, member.subnet_id);
}

function checkMonitors(job: Job): void {
  for (const { item } of job.changesTo(MONITOR).filter(({ action }) => action !== "delete")) {
    if (!job.scope.cloud.options.ovnMonitors)
      throw unsupported(
        job.balancer,
        "OVN Load Balancer supports Health Check provider from version 2.12. Upgrade OVN in order to use it.",
      );
    if (!MONITOR_TYPES.includes(item.type))
      throw unsupported(
        job.balancer,
        `OVN provider does not support ${item.type} health monitor type. Supported types: ${MONITOR_TYPES.join(", ")}`,
      );
  }
}

/** What the provider refuses at once. */
export function checkOVNTakes(job: Job): void {
  for (const { fields } of job.changes) {
    const objection = objectionTo(fields);
    if (objection) throw unsupported(job.balancer, objection);
  }
  checkMonitors(job);
  checkMembers(job);
}
