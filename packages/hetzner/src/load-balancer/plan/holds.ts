import {
  type Backends,
  type Claimant,
  type Difference,
  groupBy,
  type Holds,
  judgeHolds,
} from "@mooring/core/driver";
import type { WireBalancer, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { type AnnotationName, keyOf } from "../annotations.ts";
import type { Candidate } from "../find.ts";
import { entries, type Ledger, readHolds, readLedger } from "../ledger.ts";
import { planCertificates, type SeenCertificates } from "./certificates.ts";
import { ledgerOf } from "./labels.ts";
import { describeAttaching, isAt, placeOf } from "./network.ts";
import { pathFor, presentPaths } from "./paths.ts";
import {
  differingSettings,
  followNodePorts,
  type PortSetting,
  settingsOf,
  withCertificates,
} from "./port-settings.ts";
import {
  FAMILIES,
  planAlgorithm,
  planPublicInterface,
  planReverseDNS,
  planType,
  wantedName,
} from "./settings.ts";
import type { Goal, HetznerStep } from "./step.ts";
import { mayLeadTo } from "./targets.ts";
import { ipEntriesOf, leadsTo, keyOf as targetKey } from "./wanted-targets.ts";

type Setting = AnnotationName | PortSetting | "network";

/** An edit to one of these ends a setting's hold. For any other, it is the annotation of its name. Part of a mark. */
const SOURCES: { readonly [Name in Setting]?: readonly AnnotationName[] } = {
  network: ["private-ipv4", "private-subnet-ip-range", "use-private-ip"],
  "use-private-ip": ["use-private-ip", "disable-public-network"],
  "health-check-http-validate-certificate": [
    "health-check-http-validate-certificate",
    "health-check-protocol",
  ],
  certificates: [
    "http-certificates",
    "certificate-type",
    "http-managed-certificate-domains",
    "http-managed-certificate-name",
    "http-managed-certificate-acme-staging",
    "protocol",
  ],
};

/** `externalTrafficPolicy` decides these too. */
const OF_TRAFFIC_POLICY = /^(health-check-(protocol|port|http-)|http-status-codes)/;

/** Compares a balancer with its Service, if it is being taken over or still holds something. */
export function holdsOf(
  candidate: Candidate,
  certificates: SeenCertificates,
  backends: Backends<HetznerServer> | undefined,
  goal: Goal,
): Holds | undefined {
  const { balancer, ownership } = candidate;
  const record = { isTakeover: ownership !== "ours", recorded: [...readHolds(balancer.labels)] };
  if (!record.isTakeover && record.recorded.length === 0) return undefined;
  const ledger = ledgerOf(candidate);
  const differences = [
    ...balancerDifferences(balancer, ledger, goal),
    ...networkDifferences(balancer, ledger, goal),
    ...portDifferences(balancer, certificates, goal),
    ...extraPorts(balancer, ledger, goal),
    ...(backends ? strayTargets(balancer, ledger, backends, goal.request).map(removalOfTarget) : []),
  ];
  return judgeHolds(differences, record, goal.request);
}

/** The ledger's entries for the `ip` targets that are held, as far as a call can tell that compares nothing. */
export function heldTargets({ targets, labels }: WireBalancer, claimant: Claimant): ReadonlySet<string> {
  const record = { isTakeover: false, recorded: [...readHolds(labels)] };
  return judgeHolds(targets.filter(({ ip }) => ip).map(removalOfTarget), record, claimant).settings;
}

function differenceIn(
  setting: Setting,
  effect: string,
  { request: { service }, spec, networkID }: Goal,
): Difference {
  const names = SOURCES[setting] ?? [setting as AnnotationName];
  const asked: unknown[] = names.map(
    (name) => service.annotations[keyOf(name)] ?? spec.defaults[name] ?? null,
  );
  const sources = [keyOf(names[0] ?? "name")];
  if (setting === "network") {
    asked.push(networkID ?? null);
    sources.push(keyOf("private-subnet-ip-range"), "HCLOUD_NETWORK");
  }
  if (setting === "certificates" && spec.managedCertificate)
    sources[0] = keyOf("http-managed-certificate-domains");
  if (OF_TRAFFIC_POLICY.test(setting)) asked.push(service.healthCheckNodePort !== undefined);
  return { setting, asked, effect, source: sources.join(" or ") };
}

function balancerDifferences(balancer: WireBalancer, ledger: Ledger, goal: Goal): Difference[] {
  const name = wantedName(balancer, ledger, goal);
  const path = pathFor(goal.spec.usePrivateIP);
  const of = (setting: Setting, steps: readonly HetznerStep[]) =>
    steps.map(({ change }) => differenceIn(setting, change.summary, goal));
  return [
    ...(name === balancer.name ? [] : [differenceIn("name", `rename it to ${name}`, goal)]),
    ...of("type", planType(balancer, ledger, goal).steps),
    ...of("algorithm-type", planAlgorithm(balancer, goal)),
    ...of("disable-public-network", planPublicInterface(balancer, ledger, goal)),
    ...FAMILIES.flatMap((family) => of(`${family}-rdns`, planReverseDNS(balancer, ledger, goal, family))),
    ...(presentPaths(balancer, ledger, path).join() === path
      ? []
      : [differenceIn("use-private-ip", `reach the targets through the ${path} network`, goal)]),
  ];
}

function networkDifferences(balancer: WireBalancer, ledger: Ledger, goal: Goal): Difference[] {
  const { spec, networkID } = goal;
  const [current] = balancer.private_net;
  const leaving = current ? `give up ${current.ip} in network ${current.network}` : undefined;
  if (networkID === undefined) {
    const isOurs = current && ledger.has(entries.network(current.network));
    return isOurs && leaving ? [differenceIn("network", leaving, goal)] : [];
  }
  const place = placeOf(networkID, spec.privateIP, spec.privateSubnet);
  // Private targets are backends, and cannot be added without the network.
  const isForBackends =
    !current && presentPaths(balancer, ledger, pathFor(spec.usePrivateIP)).includes("private");
  if (isAt(balancer, place) || isForBackends) return [];
  return [differenceIn("network", [leaving ?? [], describeAttaching(place)].flat().join(", and "), goal)];
}

function portDifferences(balancer: WireBalancer, seen: SeenCertificates, goal: Goal): Difference[] {
  const { ids, before, after } = planCertificates(seen, balancer, goal);
  const followed = followNodePorts(balancer, goal.request.service);
  const effects = withCertificates(goal.spec.services, ids ?? []).flatMap((wanted) => {
    const actual = followed.find(({ listen_port }) => listen_port === wanted.listen_port);
    return (actual ? differingSettings(actual, wanted) : []).map((setting) => {
      const [from, to] = [actual ?? wanted, wanted].map((port) => JSON.stringify(settingsOf(port)[setting]));
      return { setting, effect: `change ${setting} of port ${wanted.listen_port} from ${from} to ${to}` };
    });
  });
  // A certificate's default name holds the Service's UID, so it moves with the other marks.
  const isNamed = goal.spec.annotations["http-managed-certificate-name"] !== undefined;
  const ofCertificates = [...(followed.length > 0 ? before : []), ...after]
    .filter(
      ({ change, write }) =>
        change.action !== "update" || (isNamed && (write.body?.name ?? change.name) !== change.name),
    )
    .map(({ change }) => ({
      setting: "certificates" as const,
      effect: `${change.action} the certificate ${change.name}`,
    }));
  return [...groupBy([...effects, ...ofCertificates], ({ setting }) => [setting])].map(([setting, group]) =>
    differenceIn(setting as Setting, group.map(({ effect }) => effect).join(", and "), goal),
  );
}

function extraPorts({ services }: WireBalancer, ledger: Ledger, { spec }: Goal): Difference[] {
  return services
    .map(({ listen_port }) => listen_port)
    .filter(
      (port) =>
        ledger.has(entries.port(port)) && !spec.services.some(({ listen_port }) => listen_port === port),
    )
    .map((port) => ({
      setting: entries.port(port),
      asked: null,
      effect: `remove port ${port}`,
      source: "spec.ports",
    }));
}

/** The `ip` targets that are no Node's. Those that Mooring itself had added are backends, and follow the Nodes. */
function strayTargets(
  balancer: WireBalancer,
  ledger: Ledger,
  { found, kept }: Backends<HetznerServer>,
  claimant: Claimant,
): WireTarget[] {
  const [recorded, held] = [readLedger(balancer.labels), heldTargets(balancer, claimant)];
  return balancer.targets.filter(
    (target) =>
      ipEntriesOf([target]).some((entry) => ledger.has(entry) && (!recorded.has(entry) || held.has(entry))) &&
      !found.some((backend) => leadsTo(target, backend)) &&
      !kept.some((item) => mayLeadTo(target, item)),
  );
}

function removalOfTarget(target: WireTarget): Difference {
  const ip = targetKey(target);
  return {
    setting: entries.ipTarget(ip),
    asked: null,
    effect: `remove the target ${ip}`,
    source: "the Nodes",
  };
}
