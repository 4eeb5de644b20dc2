import { type Claimant, type Difference, groupBy, type Holds, judgeHolds } from "@mooring/core/driver";
import type { WireBalancer, WireTarget } from "../../api/balancers.ts";
import { type AnnotationName, keyOf } from "../annotations.ts";
import { type HetznerBackends, leadsTo, mayLeadTo, pathsInUse, targetKey } from "../desired/targets.ts";
import { entries, ipEntriesOf, readHolds, readLedger } from "../marks.ts";
import { planCertificates } from "./certificates.ts";
import { describeAttaching, isAt, placeOf } from "./network.ts";
import { differingSettings, followNodePorts, samePort, settingsOf, withCertificates } from "./services.ts";
import { desiredName, planSettings, planType } from "./settings.ts";
import type { EnsureInput } from "./step.ts";

/** What `ensure` would do to a setting, if nothing were held. */
type Effect = readonly [setting: string, effect: string];

/** An edit to one of these ends a setting's hold. For any other, it is the annotation of its name. Part of a mark. */
const SOURCES: Readonly<Record<string, readonly AnnotationName[]>> = {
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
export function findHolds(input: EnsureInput, backends: HetznerBackends | undefined): Holds | undefined {
  const record = { isTakeover: input.ownership !== "ours", recorded: [...readHolds(input.balancer.labels)] };
  if (!record.isTakeover && record.recorded.length === 0) return undefined;
  const effects = [...settingEffects(input), ...networkEffects(input), ...portEffects(input)];
  const differences = [
    ...[...groupBy(effects, ([setting]) => [setting])].map(([setting, group]) =>
      differenceIn(setting, group.map(([, effect]) => effect).join(", and "), input),
    ),
    ...extraPorts(input).map(removalOfPort),
    ...(backends ? strayTargets(input, backends).map(removalOfTarget) : []),
  ];
  return judgeHolds(differences, record, input.request);
}

/** The ledger's entries for the `ip` targets that are held, as far as a call can tell that compares nothing. */
export function heldTargets({ targets, labels }: WireBalancer, claimant: Claimant): ReadonlySet<string> {
  const record = { isTakeover: false, recorded: [...readHolds(labels)] };
  return judgeHolds(targets.filter(({ ip }) => ip).map(removalOfTarget), record, claimant).settings;
}

function differenceIn(setting: string, effect: string, input: EnsureInput): Difference {
  const { desired, request, networkID } = input;
  const names = SOURCES[setting] ?? [setting as AnnotationName];
  const asked: unknown[] = names.map(
    (name) => request.service.annotations[keyOf(name)] ?? desired.defaults[name] ?? null,
  );
  const sources = [keyOf(names[0] ?? "name")];
  if (setting === "network") {
    asked.push(networkID ?? null);
    sources.push(keyOf("private-subnet-ip-range"), "HCLOUD_NETWORK");
  }
  if (setting === "certificates" && desired.managedCertificate)
    sources[0] = keyOf("http-managed-certificate-domains");
  if (OF_TRAFFIC_POLICY.test(setting)) asked.push(request.service.healthCheckNodePort !== undefined);
  return { setting, asked, effect, source: sources.join(" or ") };
}

function* settingEffects(input: EnsureInput): Generator<Effect> {
  const { balancer, ledger, desired } = input;
  const name = desiredName(input);
  if (name !== balancer.name) yield ["name", `rename it to ${name}`];
  for (const [setting, steps] of Object.entries({ type: planType(input).steps, ...planSettings(input) }))
    for (const { change } of steps) yield [setting, change.summary];
  if (pathsInUse(balancer, ledger, desired.path).join() !== desired.path)
    yield ["use-private-ip", `reach the targets through the ${desired.path} network`];
}

function networkEffects({ balancer, ledger, desired, networkID }: EnsureInput): Effect[] {
  const [attached] = balancer.private_net;
  const leaving: Effect[] = attached
    ? [["network", `give up ${attached.ip} in network ${attached.network}`]]
    : [];
  if (networkID === undefined)
    return attached && ledger.has(entries.network(attached.network)) ? leaving : [];
  const place = placeOf(networkID, desired.privateIP, desired.privateSubnet);
  // Private targets are backends, and cannot be added without the network.
  const isForBackends = !attached && pathsInUse(balancer, ledger, desired.path).includes("private");
  return isAt(balancer, place) || isForBackends ? [] : [...leaving, ["network", describeAttaching(place)]];
}

function* portEffects(input: EnsureInput): Generator<Effect> {
  const { balancer, desired, request } = input;
  const { ids = [], before, after } = planCertificates(input);
  const followed = balancer.services.flatMap(
    (port) => followNodePorts(port, balancer, request.service) ?? [],
  );
  for (const port of withCertificates(desired.ports, ids)) {
    const observed = followed.find(samePort(port)) ?? port;
    for (const setting of differingSettings(observed, port)) {
      const [from, to] = [observed, port].map((each) => JSON.stringify(settingsOf(each)[setting]));
      yield [setting, `change ${setting} of port ${port.listen_port} from ${from} to ${to}`];
    }
  }
  // A certificate's default name holds the Service's UID, so it moves with the other marks.
  const isNamed = desired.annotations["http-managed-certificate-name"] !== undefined;
  for (const { change, write } of [...(followed.length > 0 ? before : []), ...after]) {
    const isRenamed = isNamed && (write.body?.name ?? change.name) !== change.name;
    if (change.action !== "update" || isRenamed)
      yield ["certificates", `${change.action} the certificate ${change.name}`];
  }
}

function extraPorts({ balancer, ledger, desired }: EnsureInput): number[] {
  const unlisted = balancer.services.filter((port) => !desired.ports.some(samePort(port)));
  return unlisted.map(({ listen_port }) => listen_port).filter((port) => ledger.has(entries.port(port)));
}

/** The `ip` targets that are no Node's. Those that Mooring itself had added are backends, and follow the Nodes. */
function strayTargets({ balancer, ledger, request }: EnsureInput, { found, kept }: HetznerBackends) {
  const [recorded, held] = [readLedger(balancer.labels), heldTargets(balancer, request)];
  return balancer.targets.filter(
    (target) =>
      ipEntriesOf([target]).some((entry) => ledger.has(entry) && (!recorded.has(entry) || held.has(entry))) &&
      !found.some((backend) => leadsTo(target, backend)) &&
      !kept.some((item) => mayLeadTo(target, item)),
  );
}

function removalOfPort(port: number): Difference {
  return { setting: entries.port(port), asked: null, effect: `remove port ${port}`, source: "spec.ports" };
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
