import { count, groupBy, invalidService, type PartialPlan } from "@mooring/core/driver";
import { writes } from "../../api/balancers.ts";
import { keyOf } from "../annotations.ts";
import {
  availableType,
  DEFAULT_TYPE,
  deprecationOf,
  entryNamed,
  knownLocation,
  knownZone,
} from "../desired/catalog.ts";
import { desiredTargets, type HetznerBackends } from "../desired/targets.ts";
import { defaultName, entries, ipEntriesOf, markLabels, withLedger } from "../marks.ts";
import type { ObservedNetwork } from "../observe.ts";
import { planCertificates } from "./certificates.ts";
import { settingEntries } from "./marks.ts";
import { requireAttachable } from "./network.ts";
import { requireRoom, withCertificates } from "./services.ts";
import type { CreateInput, HetznerStep } from "./step.ts";
import { byPriority, leftOut } from "./targets.ts";

/** One request makes the balancer with its marks, ports and targets. */
export function planCreate(
  input: CreateInput,
  backends: HetznerBackends,
  observedNetwork: ObservedNetwork | undefined,
): PartialPlan<HetznerStep> {
  const { desired, request, networkID } = input;
  const certificates = planCertificates(input);
  if (observedNetwork) requireAttachable(input, backends, observedNetwork);
  const type = availableType(desired.type ?? DEFAULT_TYPE, input.catalog, request.service, input.now);
  requireRoom(input, type, desired.ports.length);
  const { location, networkZone } = chooseLocation(input, backends);
  const reach = { networkZone, paths: [desired.path], network: networkID, isPublic: true };
  const { targets: reachable, skipped } = desiredTargets(backends, reach, input);
  const ranked = byPriority(reachable);
  const targets = ranked.slice(0, type.max_targets).map(({ target }) => target);

  const name = desired.name ?? defaultName(request.service);
  const ports = desired.ports.map(({ listen_port }) => listen_port);
  const summary = `${type.name} in ${location ?? networkZone}, ports ${ports.join(", ")}, ${count(targets.length, "target")}`;
  const change = { action: "create", resource: "load-balancer", name, summary } as const;
  const warnings = [
    ...leftOut(ranked.slice(type.max_targets), type),
    ...certificates.warnings,
    ...deprecationOf(type),
  ];
  if (!certificates.ids) return { steps: certificates.before, later: [change], skipped, warnings };

  const ledger = [
    ...settingEntries(input, new Set()),
    ...ports.map(entries.port),
    ...ipEntriesOf(targets),
    ...(desired.path === "private" ? [entries.path("private")] : []),
    ...(networkID === undefined ? [] : [entries.network(networkID)]),
  ];
  // A create cannot ask for a private address or subnet, and private targets need the network first.
  const attachesLater = Boolean(desired.privateIP ?? desired.privateSubnet);
  const sendsTargets = targets.length > 0 && !(attachesLater && desired.path === "private");
  const body = {
    name,
    load_balancer_type: type.name,
    ...(location ? { location } : { network_zone: networkZone }),
    algorithm: { type: desired.algorithm },
    labels: withLedger(markLabels(request), ledger),
    public_interface: desired.publicInterface ?? true,
    network: attachesLater ? undefined : networkID,
    services: withCertificates(desired.ports, certificates.ids),
  };
  const bare = writes.create("load_balancers", body);
  // One target that the cloud refuses fails the whole request. Added one by one, only that one is skipped.
  const step = sendsTargets
    ? { change, write: writes.create("load_balancers", { ...body, targets }), fallback: bare }
    : { change, write: bare };
  // The new balancer has no record of a certificate that is no longer needed, so that goes first.
  const leftovers = desired.managedCertificate ? [] : certificates.after;
  return { steps: [...leftovers, step], later: [], skipped, warnings };
}

/** Where the Service says, or else where most of its backends are. */
function chooseLocation({ desired, catalog, request: { service } }: CreateInput, { found }: HetznerBackends) {
  if (desired.networkZone) return { networkZone: knownZone(desired.networkZone, catalog, service) };
  const groups = groupBy(found, ({ server }) => [entryNamed(catalog.locations, server.location ?? "")?.name]);
  const name = desired.location ?? [...groups].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
  if (name === undefined) {
    const hint = `Set the annotation ${keyOf("location")}, or HCLOUD_LOAD_BALANCERS_LOCATION.`;
    throw invalidService(service, "names no location, and has no backend to take one from", hint);
  }
  const location = knownLocation(name, catalog, service);
  return { location: location.name, networkZone: location.network_zone };
}
