import { count, familyOf, invalidService } from "@mooring/core/driver";
import { octaviaWrites } from "../../api/octavia.ts";
import { type Goal, membersTagOf } from "../goal.ts";
import { descriptions, goName, markTag, note, withMark } from "../marks.ts";
import { wantsFloatingIP } from "./floating-ip.ts";
import { listenerBody } from "./listener-fields.ts";
import { memberBody, portName } from "./members.ts";
import { monitorBody } from "./monitor.ts";
import type { Placement } from "./placement.ts";
import { poolBody } from "./pool.ts";
import { change, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

function refuseAddressOfOtherFamily({ spec: { service }, family }: Goal): void {
  if (!service.loadBalancerIP || familyOf(service.loadBalancerIP) === family) return;
  throw invalidService(
    service,
    `has the loadBalancerIP ${service.loadBalancerIP}, but its balancer's address is ${family}`,
    `Name an ${family} address, or none.`,
  );
}

/** One request makes the balancer with its marks and, unless the provider cannot, all its parts. */
export function planCreation(placement: Placement, members: readonly WantedMember[], goal: Goal): Part {
  const { claimant, spec, shape, features } = goal;
  const name = goName(claimant);
  refuseAddressOfOtherFamily(goal);
  const listeners = shape.ports.map((port) => ({
    ...listenerBody(port, goal),
    default_pool: {
      ...poolBody(port, goal),
      members: members.map((member) => memberBody(member, port)),
      healthmonitor: monitorBody(port, goal),
    },
  }));
  const description = descriptions.balancer(claimant);
  const marks = [
    markTag(claimant),
    ...goal.heldEntries.map((entry) => note("held", spec.service.uid, entry)),
  ];
  const fields = {
    name,
    ...(features.tags
      ? { description, tags: [name, ...marks, membersTagOf(goal)] }
      : { description: withMark(description, marks.join(" ")) }),
    provider: spec.config.provider,
    flavor_id: shape.flavorID,
    availability_zone: shape.availabilityZone,
    ...placement.fields,
    vip_address: wantsFloatingIP(goal) || spec.vip.portID ? undefined : spec.service.loadBalancerIP,
  };
  const summary = `ports ${shape.ports.map(portName).join(", ")}, ${count(members.length, "member")}`;
  const step = {
    kind: "octavia",
    balancerID: undefined,
    change: change("create", "load-balancer", name, summary),
  } as const;
  const bare = octaviaWrites.balancer.create(fields);
  if (spec.config.serialAPICalls) return { steps: [{ ...step, write: bare }], later: [] };
  // Each time Octavia refuses one of the parts, it leaves a port behind. Added one by one, they leave none.
  return {
    steps: [{ ...step, write: octaviaWrites.balancer.create({ ...fields, listeners }), fallback: bare }],
    later: [],
  };
}
