import { z } from "zod";
import type { Effect } from "../actions.ts";
import { reverseName } from "../addresses.ts";
import { BALANCER_TYPES, findEntry, INCLUDED_TRAFFIC, LOCATIONS } from "../catalog.ts";
import type { Project } from "../cloud.ts";
import { ApiError, invalidInput, mustFind, refuseIfNameTaken } from "../errors.ts";
import { action, changeProtection, type Kind, newRecord, noBody, setting, store } from "../kit.ts";
import { attachBody, detachBody } from "../networks.ts";
import { IP_TYPES, pointerBody } from "../public-ips.ts";
import type { FakeLoadBalancer, FakeLoadBalancerType, FakeLocation } from "../records.ts";
import { idField, idOrNameField, namedBody, parseBody, renaming } from "../requests.ts";
import {
  attach,
  changePointer,
  detach,
  disablePublicInterface,
  enablePublicInterface,
  showLate,
} from "./networking.ts";
import {
  addService,
  addServiceBody,
  deleteService,
  deleteServiceBody,
  updateService,
  updateServiceBody,
} from "./services.ts";
import {
  addTarget,
  countTargets,
  removeTarget,
  shownAttachments,
  showTarget,
  targetBody,
} from "./targets.ts";

const algorithmBody = z.strictObject({ type: z.enum(["round_robin", "least_connections"]) });
const typeBody = z.strictObject({ load_balancer_type: idOrNameField });

const createBody = namedBody.extend({
  load_balancer_type: idOrNameField,
  location: idOrNameField.optional(),
  network_zone: z.string().optional(),
  algorithm: algorithmBody.prefault({ type: "round_robin" }),
  public_interface: z.boolean().default(true),
  network: idField.optional(),
  services: z.array(addServiceBody).default([]),
  targets: z.array(targetBody).default([]),
});

type Desired = z.output<typeof createBody>;

export const balancers: Kind<FakeLoadBalancer> = {
  type: "load_balancer",
  records: (project) => project.loadBalancers,
  show: showBalancer,
  create: createBalancer,
  update: renaming,
  lockedFor: ["update", "delete"],
  remove:
    ({ public_net }, { cloud }) =>
    () => {
      for (const type of IP_TYPES) cloud.pools.balancer[type].release(public_net[type].ip);
    },
  removeWith({ project, resource }, prepare) {
    if (project.cloud.options.deleteAnswersWithAction === false) return undefined;
    return {
      status: 201,
      body: { action: project.runner.start({ command: "delete_load_balancer", resource, prepare }) },
    };
  },
  actions: {
    add_service: action("add_service", addServiceBody, addService),
    update_service: action("update_service", updateServiceBody, updateService),
    delete_service: action("delete_service", deleteServiceBody, deleteService),
    add_target: action("add_target", targetBody, addTarget),
    remove_target: action("remove_target", targetBody, removeTarget),
    attach_to_network: action("attach_to_network", attachBody, attach),
    detach_from_network: action("detach_from_network", detachBody, detach),
    enable_public_interface: action("enable_public_interface", noBody, enablePublicInterface),
    disable_public_interface: action("disable_public_interface", noBody, disablePublicInterface),
    change_dns_ptr: action("change_dns_ptr", pointerBody, changePointer),
    change_algorithm: action("change_algorithm", algorithmBody, (balancer: FakeLoadBalancer, algorithm) =>
      setting(balancer, { algorithm }),
    ),
    change_protection: changeProtection(),
    change_type: action("change_load_balancer_type", typeBody, changeType),
  },
};

function createBalancer(body: unknown, project: Project) {
  const desired = parseBody(createBody, body);
  refuseIfNameTaken(project.loadBalancers, desired.name);
  const record = store(project.loadBalancers, buildBalancer(project, desired));
  const action = project.runner.start({
    command: "create_load_balancer",
    resource: { id: record.id, type: "load_balancer" },
    prepare: () => assignAddresses(mustFind(project.loadBalancers, record.id, "load_balancer"), project),
    onFailure: () => project.loadBalancers.delete(record.id),
  });
  return { record, action };
}

/** Builds it under the rules of the single actions. It is not stored yet, so a refusal leaves nothing behind. */
function buildBalancer(project: Project, desired: Desired): FakeLoadBalancer {
  const balancer = bareBalancer(project, desired);
  if (desired.network) attach(balancer, { network: desired.network }, project)();
  for (const service of desired.services) addService(balancer, service, project)();
  for (const target of desired.targets) addTarget(balancer, target, project)();
  return balancer;
}

function assignAddresses(balancer: FakeLoadBalancer, project: Project): Effect {
  const { public_net } = balancer;
  return (endedAt) => {
    showLate(balancer, project, endedAt, []);
    const { balancer: pools } = project.cloud.pools;
    const [ipv4, ipv6] = [pools.ipv4.take(), pools.ipv6.take()];
    public_net.ipv4 = { ip: ipv4, dns_ptr: reverseName(ipv4) };
    public_net.ipv6 = { ip: ipv6, dns_ptr: null };
  };
}

function bareBalancer(project: Project, desired: Desired): FakeLoadBalancer {
  return {
    ...newRecord(project, desired),
    load_balancer_type: findType(desired.load_balancer_type),
    location: chooseLocation(desired),
    algorithm: desired.algorithm,
    protection: { delete: false },
    public_net: {
      enabled: desired.public_interface,
      ipv4: { ip: null, dns_ptr: null },
      ipv6: { ip: null, dns_ptr: null },
    },
    private_net: [],
    services: [],
    targets: [],
  };
}

function chooseLocation({ location, network_zone }: Desired): FakeLocation {
  if (Boolean(location) === Boolean(network_zone)) {
    throw invalidInput("location", "exactly one of location and network_zone is required");
  }
  const name = location || LOCATIONS.find((known) => known.network_zone === network_zone)?.name;
  const chosen = name && findEntry(LOCATIONS, name);
  if (!chosen) throw invalidInput(location ? "location" : "network_zone", "does not exist");
  return chosen;
}

/** The stored balancer, with what the API derives when it answers. */
function showBalancer(balancer: FakeLoadBalancer, project: Project): object {
  const targets = balancer.targets.map((target) => showTarget(project, balancer, target));
  const private_net = shownAttachments(project, balancer);
  return {
    ...balancer,
    private_net,
    targets,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
    included_traffic: INCLUDED_TRAFFIC,
  };
}

function changeType(balancer: FakeLoadBalancer, input: z.output<typeof typeBody>, project: Project): Effect {
  const type = findType(input.load_balancer_type);
  const certificates = new Set(balancer.services.flatMap(({ http }) => http?.certificates ?? []));
  if (
    certificates.size > type.max_assigned_certificates ||
    balancer.services.length > type.max_services ||
    countTargets(project, balancer.targets) > type.max_targets
  ) {
    throw new ApiError(
      "invalid_load_balancer_type",
      `the services, certificates or targets do not fit in ${type.name}`,
    );
  }
  return () => {
    balancer.load_balancer_type = type;
  };
}

function findType(idOrName: string): FakeLoadBalancerType {
  const type = findEntry(BALANCER_TYPES, idOrName);
  if (!type) throw invalidInput("load_balancer_type", "does not exist");
  return type;
}
