import type { Notice } from "@mooring/core";
import {
  familyOf,
  type IPFamily,
  ignoredSetting,
  parseCIDR,
  type ServiceFacts,
  type ServiceIdentity,
  type ServicePort,
} from "@mooring/core/driver";
import { portName } from "../marks.ts";
import type { Offer } from "./service.ts";

type Port = Pick<ServicePort, "protocol">;
type Addressed = { readonly address: string };

/** What decides in which families a balancer needs members. */
export interface FamilySettings extends Pick<Offer, "features" | "families"> {
  readonly service: ServiceIdentity & Pick<ServiceFacts, "families">;
  readonly ports: readonly Port[];
}

/** A proxy opens its own connection, in any family. OVN, and an amphora for UDP and SCTP, pass the client's packets on. */
const changesFamily = ({ features }: FamilySettings, { protocol }: Port) =>
  protocol === "TCP" && !features.ovn;

/** The families of one port's members. kube-proxy opens a node port only in the Service's families. */
export function memberFamiliesOf(settings: FamilySettings, port: Port): IPFamily[] {
  const { families, service } = settings;
  const [first = families[0], ...others] = families.filter((family) => service.families.includes(family));
  return changesFamily(settings, port) ? [first] : [first, ...others];
}

/** By the name of a port whose pool does not take every Node, the addresses that it takes. */
export type Narrowed = ReadonlyMap<string, ReadonlySet<string>>;

/** Those of the balancer's `members` that belong in the pool of one port. */
export function membersFor<Member extends Addressed>(
  settings: FamilySettings & { readonly members: readonly Member[]; readonly narrowed: Narrowed },
  port: ServicePort,
): Member[] {
  const families = memberFamiliesOf(settings, port);
  const only = settings.narrowed.get(portName(port));
  return settings.members.filter(
    ({ address }) => families.some((family) => family === familyOf(address)) && (only?.has(address) ?? true),
  );
}

/** What decides whether each address of a balancer answers. */
export interface Reach extends FamilySettings {
  readonly members: readonly Addressed[];
  /** Empty when everyone may connect. */
  readonly sourceRanges: readonly string[];
}

export const admits = (ranges: readonly string[], family: IPFamily) =>
  ranges.length === 0 || ranges.some((cidr) => parseCIDR(cidr)?.family === family);

function whySilent(reach: Reach, family: IPFamily): { reason: string; hint: string } | undefined {
  const { service, ports, members, sourceRanges } = reach;
  if (!admits(sourceRanges, family)) {
    const reason = `no source range in effect is ${family}`;
    return { reason, hint: `Add an ${family} source range, or make the Service single-stack.` };
  }
  if (ports.every((port) => changesFamily(reach, port))) return undefined;
  if (!service.families.includes(family))
    return {
      reason: `its node ports are not ${family}`,
      hint: `To use it, add ${family} to spec.ipFamilies.`,
    };
  if (members.some(({ address }) => familyOf(address) === family)) return undefined;
  return {
    reason: `no Node has an ${family} address, and the balancer cannot forward from one family to the other`,
    hint: `Give the Nodes ${family} addresses, or make the Service single-stack.`,
  };
}

/** The families whose address cannot answer. If none can, the main address stays: a Service needs one. */
export function silentFamiliesOf(reach: Reach): IPFamily[] {
  const silent = reach.families.filter((family) => whySilent(reach, family));
  return silent.length === reach.families.length ? silent.slice(1) : silent;
}

export function silentAddressWarnings(reach: Reach): Notice[] {
  return silentFamiliesOf(reach).flatMap((family) => {
    const why = whySilent(reach, family);
    const problem = `does not publish its balancer's ${family} address, because ${why?.reason}`;
    return why ? ignoredSetting(reach.service, problem, why.hint) : [];
  });
}
