import { type Backends, count, groupBy, invalidService, type Stage } from "@mooring/core/driver";
import { writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { availableType, DEFAULT_TYPE, deprecationOf, entryNamed, noSuch } from "../catalog.ts";
import { entries, withLedger } from "../ledger.ts";
import { defaultName, markLabels } from "../marks.ts";
import type { CertificatePlan } from "./certificates.ts";
import { pathFor } from "./paths.ts";
import { withCertificates } from "./port-settings.ts";
import { requireRoom } from "./services.ts";
import { settingEntries } from "./settings.ts";
import type { Goal, HetznerStep } from "./step.ts";
import { byClaimToRoom, fitTargets, ipEntriesOf, readyNamesOf, wantedTargets } from "./wanted-targets.ts";

/** One request makes the balancer with its marks, ports and targets. */
export function planCreation(
  backends: Backends<HetznerServer>,
  certificates: CertificatePlan,
  goal: Goal,
): Stage<HetznerStep> {
  const { spec, request, networkID } = goal;
  const type = availableType(spec.type ?? DEFAULT_TYPE, goal.catalog, request.service, goal.now);
  requireRoom(goal, type, spec.services.length);
  const place = choosePlace(backends, goal);
  const { wanted, skipped } = wantedTargets(backends, goal, {
    networkZone: place.networkZone,
    paths: [pathFor(spec.usePrivateIP)],
    network: networkID,
    isPublic: true,
  });
  const { fitting, warnings } = fitTargets(
    byClaimToRoom(wanted, readyNamesOf(backends)),
    type.max_targets,
    type,
  );
  // A create cannot ask for a private address or subnet, and private targets need the network first.
  const attachesLater = Boolean(spec.privateIP ?? spec.privateSubnet);
  const targets = fitting.map(({ target }) => target);
  const name = spec.name ?? defaultName(request.service);
  const ledger = [
    ...settingEntries(goal),
    ...spec.services.map(({ listen_port }) => entries.port(listen_port)),
    ...ipEntriesOf(targets),
    ...(spec.usePrivateIP ? [entries.path("private")] : []),
    ...(networkID === undefined ? [] : [entries.network(networkID)]),
  ];
  const body = {
    name,
    load_balancer_type: type.name,
    ...(place.location ? { location: place.location } : { network_zone: place.networkZone }),
    algorithm: { type: spec.algorithm },
    labels: withLedger(markLabels(request), ledger),
    public_interface: spec.publicInterface ?? true,
    network: attachesLater ? undefined : networkID,
    services: withCertificates(spec.services, certificates.ids ?? []),
  };
  const ports = spec.services.map(({ listen_port }) => listen_port).join(", ");
  const summary = `${type.name} in ${place.location ?? place.networkZone}, ports ${ports}, ${count(targets.length, "target")}`;
  const change = { action: "create", resource: "load-balancer", name, summary } as const;
  const notices = { skipped, warnings: [...warnings, ...certificates.warnings, ...deprecationOf(type)] };
  if (!certificates.ids) return { steps: certificates.before, later: [change], ...notices };

  const sendsTargets = targets.length > 0 && !(attachesLater && spec.usePrivateIP);
  const bare = writes.create("load_balancers", body);
  // One target that the cloud refuses fails the whole request. Added one by one, only that one is skipped.
  const step = sendsTargets
    ? { change, write: writes.create("load_balancers", { ...body, targets }), fallback: bare }
    : { change, write: bare };
  // The new balancer has no record of a certificate that is no longer wanted, so that goes first.
  const leftovers = spec.managedCertificate ? [] : certificates.after;
  return { steps: [...leftovers, step], later: [], ...notices };
}

function choosePlace({ found }: Backends<HetznerServer>, { spec, catalog, request: { service } }: Goal) {
  const { locations } = catalog;
  if (spec.networkZone) {
    const [networkZone, zones] = [
      spec.networkZone.toLowerCase(),
      locations.map(({ network_zone }) => network_zone),
    ];
    if (zones.includes(networkZone)) return { location: undefined, networkZone };
    throw noSuch("network zone", spec.networkZone, zones, service);
  }
  const byLocation = groupBy(found, ({ server }) => [entryNamed(locations, server.location ?? "")?.name]);
  const name = spec.location ?? [...byLocation].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
  if (name === undefined) {
    const hint =
      "Set the annotation load-balancer.hetzner.cloud/location, or HCLOUD_LOAD_BALANCERS_LOCATION.";
    throw invalidService(service, "names no location, and has no backend to take one from", hint);
  }
  const location = entryNamed(locations, name);
  if (location) return { location: location.name, networkZone: location.network_zone };
  throw noSuch(
    "location",
    name,
    locations.map((known) => known.name),
    service,
  );
}
