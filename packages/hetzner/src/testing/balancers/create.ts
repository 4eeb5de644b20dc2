import { z } from "zod";
import { type Effect, timestamp } from "../actions.ts";
import { balancerAddresses, reverseName } from "../addresses.ts";
import { findEntry, LOCATIONS } from "../catalog.ts";
import { invalidInput } from "../errors.ts";
import { labelsField } from "../labels.ts";
import type { Project } from "../project.ts";
import type { FakeLoadBalancer, FakeLocation } from "../records.ts";
import { idField, idOrNameField, nameField } from "../validation.ts";
import * as networking from "./networking.ts";
import * as services from "./services.ts";
import { algorithmBody, findType } from "./settings.ts";
import * as targets from "./targets.ts";

export const createBody = z.object({
  name: nameField,
  load_balancer_type: idOrNameField,
  location: idOrNameField.optional(),
  network_zone: z.string().optional(),
  algorithm: algorithmBody.default({ type: "round_robin" }),
  labels: labelsField.default({}),
  public_interface: z.boolean().default(true),
  network: idField.optional(),
  services: z.array(services.addBody).default([]),
  targets: z.array(targets.targetBody).default([]),
});

type Wanted = z.output<typeof createBody>;

/** Builds it under the rules of the single actions. It is not stored yet, so a refusal leaves nothing behind. */
export function buildBalancer(project: Project, wanted: Wanted): FakeLoadBalancer {
  const balancer = bareBalancer(project, wanted);
  if (wanted.network) networking.attach(balancer, { network: wanted.network }, project)();
  for (const service of wanted.services) services.add(balancer, service, project)();
  for (const target of wanted.targets) targets.add(balancer, target, project)();
  return balancer;
}

export function assignAddresses(balancer: FakeLoadBalancer, project: Project): Effect {
  const { public_net } = balancer;
  return (endedAt) => {
    networking.showLate(balancer, project, endedAt, []);
    const { ipv4, ipv6 } = balancerAddresses(project.cloud.nextBalancerNumber());
    public_net.ipv4 = { ip: ipv4, dns_ptr: reverseName(ipv4) };
    public_net.ipv6 = { ip: ipv6, dns_ptr: null };
  };
}

function bareBalancer({ cloud }: Project, wanted: Wanted): FakeLoadBalancer {
  return {
    id: cloud.nextID(),
    name: wanted.name,
    created: timestamp(cloud.clock.now()),
    labels: wanted.labels,
    load_balancer_type: findType(wanted.load_balancer_type),
    location: chooseLocation(wanted),
    algorithm: wanted.algorithm,
    protection: { delete: false },
    public_net: {
      enabled: wanted.public_interface,
      ipv4: { ip: null, dns_ptr: null },
      ipv6: { ip: null, dns_ptr: null },
    },
    private_net: [],
    services: [],
    targets: [],
  };
}

function chooseLocation({ location, network_zone }: Wanted): FakeLocation {
  if (Boolean(location) === Boolean(network_zone)) {
    throw invalidInput("location", "exactly one of location and network_zone is required");
  }
  const name = location || LOCATIONS.find((known) => known.network_zone === network_zone)?.name;
  const chosen = name && findEntry(LOCATIONS, name);
  if (!chosen) throw invalidInput(location ? "location" : "network_zone", "does not exist");
  return chosen;
}
