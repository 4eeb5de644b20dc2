import type { Endpoints } from "@mooring/core/testing";
import { timestamp } from "./actions.ts";
import { EUROPE, serverType } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import type { FakeImage, FakeNamed, FakeServerType } from "./records.ts";
import { listReply } from "./requests.ts";
import type { FakeHetzner } from "./types.ts";

// What servers are made from: types, images, SSH keys, firewalls and placement groups.

const LONG_AGO = "2025-01-01T00:00:00Z";

/** A test may add a server of any type, so that it can play one that Hetzner offers later. */
export function typeNamed({ serverTypes }: Project, name: string): FakeServerType {
  return [...serverTypes.values()].find((type) => type.name === name) ?? serverType(99, name, [2, 4, 40], []);
}

export function addNamed({ cloud }: Project, records: Map<number, FakeNamed>, name: string): FakeNamed {
  const record = { id: cloud.nextID(), name, created: timestamp(cloud.clock.now()), labels: {} };
  records.set(record.id, record);
  return record;
}

export function addSnapshot(
  { cloud, images }: Project,
  given: Parameters<FakeHetzner["addSnapshot"]>[0],
): FakeImage {
  const { description, architecture = "x86", disk_size = 40 } = given;
  const image: FakeImage = {
    id: cloud.nextID(),
    type: "snapshot",
    name: null,
    description,
    architecture,
    disk_size,
  };
  images.set(image.id, image);
  return image;
}

export function showServerType(type: FakeServerType) {
  const price = (net: number) => ({ net: net.toFixed(4), gross: (net * 1.19).toFixed(4) });
  const hourly = type.cores * 0.003;
  return {
    ...type,
    description: type.name.toUpperCase(),
    cpu_type: type.name.startsWith("ccx") ? "dedicated" : "shared",
    storage_type: "local",
    deprecated: false,
    deprecation: null,
    prices: type.locations.map(({ name }) => ({
      location: name,
      price_hourly: price(EUROPE.includes(name) ? hourly : hourly * 1.5),
      price_monthly: price(hourly * 624),
      included_traffic: 2 ** 40,
      price_per_tb_traffic: price(1),
    })),
  };
}

export function showImage(image: FakeImage) {
  return {
    ...image,
    status: "available",
    created: LONG_AGO,
    image_size: null,
    created_from: null,
    bound_to: null,
    os_flavor: "unknown",
    os_version: null,
    protection: { delete: false },
    deprecated: null,
    deleted: null,
    labels: {},
  };
}

export function showPlacementGroup({ servers }: Project, group: FakeNamed) {
  const members = [...servers.values()].filter((server) => server.placement_group === group.id);
  return { ...group, type: "spread", servers: members.map(({ id }) => id) };
}

function showFirewall({ servers }: Project, firewall: FakeNamed) {
  const members = [...servers.values()].filter((server) => server.firewalls.includes(firewall.id));
  return {
    ...firewall,
    rules: [],
    applied_to: members.map(({ id }) => ({ type: "server", server: { id } })),
  };
}

const showKey = (key: FakeNamed) => ({
  ...key,
  fingerprint: Array(16).fill("00").join(":"),
  public_key: `ssh-ed25519 AAAA ${key.name}`,
});

export const serverCatalogEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/server_types": ({ project, query }) =>
    listReply("server_types", query, project.serverTypes.values(), showServerType),
  "GET /v1/images": ({ project, query }) => {
    const fits = (image: FakeImage, field: "type" | "architecture") =>
      !query.has(field) || query.getAll(field).includes(image[field]);
    const images = [...project.images.values()].filter(
      (image) => fits(image, "type") && fits(image, "architecture"),
    );
    return listReply("images", query, images, showImage);
  },
  "GET /v1/ssh_keys": ({ project, query }) => listReply("ssh_keys", query, project.sshKeys.values(), showKey),
  "GET /v1/firewalls": ({ project, query }) =>
    listReply("firewalls", query, project.firewalls.values(), (firewall) => showFirewall(project, firewall)),
  "GET /v1/placement_groups": ({ project, query }) =>
    listReply("placement_groups", query, project.placementGroups.values(), (group) =>
      showPlacementGroup(project, group),
    ),
};
