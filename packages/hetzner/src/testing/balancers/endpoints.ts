import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { type Effect, timestamp } from "../actions.ts";
import { balancerAddresses, reverseName } from "../addresses.ts";
import { BALANCER_TYPES, findEntry, LOCATIONS } from "../catalog.ts";
import type { Project, ProjectRequest } from "../cloud.ts";
import { ApiError, invalidInput, mustFind, refuseIfNameTaken } from "../errors.ts";
import type { FakeLoadBalancer, FakeLoadBalancerType, FakeLocation } from "../records.ts";
import {
  idField,
  idOrNameField,
  labelsField,
  listReply,
  nameField,
  ok,
  parseBody,
  updateBody,
} from "../requests.ts";
import {
  attach,
  attachBody,
  changePointer,
  detach,
  detachBody,
  disablePublicInterface,
  enablePublicInterface,
  noBody,
  pointerBody,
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

const algorithmBody = z.object({ type: z.enum(["round_robin", "least_connections"]) });
const protectionBody = z.object({ delete: z.boolean().optional() });
const typeBody = z.object({ load_balancer_type: idOrNameField });

const createBody = z.object({
  name: nameField,
  load_balancer_type: idOrNameField,
  location: idOrNameField.optional(),
  network_zone: z.string().optional(),
  algorithm: algorithmBody.default({ type: "round_robin" }),
  labels: labelsField.default({}),
  public_interface: z.boolean().default(true),
  network: idField.optional(),
  services: z.array(addServiceBody).default([]),
  targets: z.array(targetBody).default([]),
});

type Desired = z.output<typeof createBody>;

export const balancerEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/load_balancers": ({ project, query }) =>
    listReply("load_balancers", query, project.loadBalancers.values(), (each) => showBalancer(project, each)),
  "GET /v1/load_balancers/:id": ({ project }, id) => balancerReply(project, findBalancer(project, id)),
  "POST /v1/load_balancers": createBalancer,
  "PUT /v1/load_balancers/:id": updateBalancer,
  "DELETE /v1/load_balancers/:id": deleteBalancer,
  ...actionEndpoint("add_service", addServiceBody, addService),
  ...actionEndpoint("update_service", updateServiceBody, updateService),
  ...actionEndpoint("delete_service", deleteServiceBody, deleteService),
  ...actionEndpoint("add_target", targetBody, addTarget),
  ...actionEndpoint("remove_target", targetBody, removeTarget),
  ...actionEndpoint("attach_to_network", attachBody, attach),
  ...actionEndpoint("detach_from_network", detachBody, detach),
  ...actionEndpoint("enable_public_interface", noBody, enablePublicInterface),
  ...actionEndpoint("disable_public_interface", noBody, disablePublicInterface),
  ...actionEndpoint("change_dns_ptr", pointerBody, changePointer),
  ...actionEndpoint("change_algorithm", algorithmBody, changeAlgorithm),
  ...actionEndpoint("change_protection", protectionBody, changeProtection),
  ...actionEndpoint("change_type", typeBody, changeType, "change_load_balancer_type"),
};

const findBalancer = (project: Project, id: number | string) =>
  mustFind(project.loadBalancers, id, "load_balancer");

const resourceOf = ({ id }: FakeLoadBalancer) => ({ id, type: "load_balancer" }) as const;

function createBalancer({ project, body }: ProjectRequest): FakeReply {
  const desired = parseBody(createBody, body);
  refuseIfNameTaken(project.loadBalancers, desired.name);
  const balancer = buildBalancer(project, desired);
  project.loadBalancers.set(balancer.id, balancer);
  const action = project.actions.start({
    command: "create_load_balancer",
    resource: resourceOf(balancer),
    prepare: () => assignAddresses(findBalancer(project, balancer.id), project),
    onFailure: () => project.loadBalancers.delete(balancer.id),
  });
  return { status: 201, body: { load_balancer: showBalancer(project, balancer), action } };
}

function updateBalancer({ project, body }: ProjectRequest, id: string): FakeReply {
  const balancer = findBalancer(project, id);
  const { name = balancer.name, labels = balancer.labels } = parseBody(updateBody, body);
  project.actions.refuseIfBusy(resourceOf(balancer));
  if (name !== balancer.name) refuseIfNameTaken(project.loadBalancers, name);
  balancer.name = name;
  balancer.labels = labels;
  return balancerReply(project, balancer);
}

function deleteBalancer({ project }: ProjectRequest, id: string): FakeReply {
  const resource = resourceOf(findBalancer(project, id));
  const prepare = () => {
    if (findBalancer(project, id).protection.delete)
      throw new ApiError("protected", "load balancer is protected");
    return () => project.loadBalancers.delete(resource.id);
  };
  if (project.cloud.options.deleteAnswersWithAction ?? true) {
    const action = project.actions.start({ command: "delete_load_balancer", resource, prepare });
    return { status: 201, body: { action } };
  }
  project.actions.refuseIfBusy(resource);
  const remove = prepare();
  remove();
  return { status: 204 };
}

const balancerReply = (project: Project, balancer: FakeLoadBalancer) =>
  ok({ load_balancer: showBalancer(project, balancer) });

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
    const { ipv4, ipv6 } = balancerAddresses(project.cloud.nextBalancerNumber());
    public_net.ipv4 = { ip: ipv4, dns_ptr: reverseName(ipv4) };
    public_net.ipv6 = { ip: ipv6, dns_ptr: null };
  };
}

function bareBalancer({ cloud }: Project, desired: Desired): FakeLoadBalancer {
  return {
    id: cloud.nextID(),
    name: desired.name,
    created: timestamp(cloud.clock.now()),
    labels: desired.labels,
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
function showBalancer(project: Project, balancer: FakeLoadBalancer): object {
  const targets = balancer.targets.map((target) => showTarget(project, balancer, target));
  const private_net = shownAttachments(project, balancer);
  return { ...balancer, private_net, targets, ingoing_traffic: 0, outgoing_traffic: 0, included_traffic: 0 };
}

function actionEndpoint<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  change: (balancer: FakeLoadBalancer, input: z.output<Schema>, project: Project) => Effect,
  command = name,
): Endpoints<ProjectRequest> {
  return {
    [`POST /v1/load_balancers/:id/actions/${name}`]: ({ project, body }, id) => {
      const resource = resourceOf(findBalancer(project, id));
      const input = parseBody(schema, body ?? {});
      const prepare = () => change(findBalancer(project, id), input, project);
      return { status: 201, body: { action: project.actions.start({ command, resource, prepare }) } };
    },
  };
}

function changeAlgorithm(balancer: FakeLoadBalancer, input: z.output<typeof algorithmBody>): Effect {
  return () => {
    balancer.algorithm = input;
  };
}

function changeProtection(balancer: FakeLoadBalancer, input: z.output<typeof protectionBody>): Effect {
  return () => {
    balancer.protection = { ...balancer.protection, ...input };
  };
}

function changeType(balancer: FakeLoadBalancer, input: z.output<typeof typeBody>, project: Project): Effect {
  const type = findType(input.load_balancer_type);
  if (
    balancer.services.length > type.max_services ||
    countTargets(project, balancer.targets) > type.max_targets
  ) {
    throw new ApiError("invalid_load_balancer_type", `the services or targets do not fit in ${type.name}`);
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
