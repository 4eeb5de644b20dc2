import { type Clock, CloudError, type ServerType } from "@mooring/core";
import {
  type ApiClient,
  Catalog,
  type DesiredServer,
  listSome,
  type Query,
  quote,
} from "@mooring/core/driver";
import { z } from "zod";
import { collection, type Signal } from "../api/client.ts";
import { locationSchema, type NewServer } from "../api/servers.ts";
import type { Extras } from "./spec.ts";

const named = z.object({ id: z.int(), name: z.string() });

const typeSchema = named.extend({
  cores: z.number(),
  memory: z.number(),
  disk: z.number(),
  architecture: z.string(),
  prices: z.array(z.object({ location: z.string(), price_hourly: z.object({ net: z.string() }) })),
  locations: z.array(named.extend({ deprecation: z.object({ unavailable_after: z.string() }).nullish() })),
});

const imageSchema = z
  .object({
    id: z.int(),
    name: z.string().nullable(),
    description: z.string(),
    architecture: z.string(),
    disk_size: z.number(),
  })
  // A snapshot has no name, and the Console shows its description as one.
  .transform(({ name, description, ...image }) => ({
    ...image,
    name: name ?? description,
    hasName: name !== null,
  }));

type WireType = z.output<typeof typeSchema>;

const ARCHITECTURES = new Map([
  ["x86", "amd64"],
  ["arm", "arm64"],
]);

const invalid = (message: string, hint: string) =>
  new CloudError(message, { code: "invalid-argument", hint });

/** What a project can build servers from. It turns the names of a spec into a request that Hetzner will take. */
export function createServerCatalog(client: ApiClient, networkID: number | undefined, clock: Clock) {
  function catalog<T extends { id: number; name: string }>(
    noun: string,
    path: string,
    item: z.ZodType<T>,
    query: Query = {},
  ) {
    const { list } = collection(client, path, item);
    return new Catalog(noun, (signal) => list(query, signal), clock);
  }
  const types = catalog("server type", "server_types", typeSchema);
  const images = catalog("image", "images", imageSchema, { status: "available", include_deprecated: "true" });
  const locations = catalog("location", "locations", locationSchema);
  const sshKeys = catalog("SSH key", "ssh_keys", named);
  const networks = catalog("network", "networks", named);
  const firewalls = catalog("firewall", "firewalls", named);
  const placementGroups = catalog("placement group", "placement_groups", named);

  /** A place where the type is sold out for now is among them. One where it has been retired is not. */
  const placesOf = (type: WireType) =>
    type.locations.filter(
      ({ deprecation }) => !deprecation || Date.parse(deprecation.unavailable_after) > clock.now(),
    );

  async function findLocation(type: WireType, zone: string | undefined, signal: Signal) {
    const places = placesOf(type);
    if (places.length === 0) {
      throw invalid(
        `Hetzner has retired the server type ${quote(type.name)}.`,
        "Choose another from servers.types().",
      );
    }
    if (zone === undefined) return undefined;
    const wanted = zone.replace(/-dc\d+$/, "");
    const place = places.find(({ id, name }) => name === wanted || String(id) === wanted);
    if (place) return place.name;
    const { name } = await locations.find(wanted, signal);
    const offered = places.map((each) => each.name);
    throw invalid(
      `The server type ${quote(type.name)} is not offered in ${name}.`,
      `Choose another type, or one of its locations: ${offered.join(", ")}.`,
    );
  }

  /** One name stands for an image of each architecture. */
  async function findImage(type: WireType, nameOrID: string, signal: Signal) {
    const all = await images.findAll(nameOrID, signal);
    const fitting = all.filter(({ architecture }) => architecture === type.architecture);
    const [image, other] = fitting.some(({ hasName }) => hasName)
      ? fitting.filter(({ hasName }) => hasName)
      : fitting;
    if (!image) {
      throw invalid(
        `The image ${quote(nameOrID)} is for ${all[0].architecture}, and the server type ${quote(type.name)} is ${type.architecture}.`,
        "Choose an image and a type of the same architecture.",
      );
    }
    if (other) {
      const ids = listSome(fitting.map(({ id }) => String(id)));
      throw invalid(`More than one image is named ${quote(nameOrID)}.`, `Give the ID of one: ${ids}.`);
    }
    if (image.disk_size <= type.disk) return image.id;
    throw invalid(
      `The image ${quote(nameOrID)} needs a disk of ${image.disk_size} GB, and the server type ${quote(type.name)} has ${type.disk}.`,
      "Choose a larger type, or make the snapshot on a server with a smaller disk.",
    );
  }

  async function findEach(from: Catalog<z.output<typeof named>>, names: readonly string[], signal: Signal) {
    const found = await Promise.all(names.map((name) => from.find(name, signal)));
    return [...new Map(found.map((entry) => [entry.id, entry])).values()];
  }

  return {
    async types(signal: Signal): Promise<ServerType[]> {
      return (await types.list(signal)).flatMap((type) => {
        const zones = placesOf(type).map(({ name }) => name);
        const prices = type.prices.filter(({ location }) => zones.includes(location));
        const hourly = prices.map(({ price_hourly }) => Number(price_hourly.net));
        if (zones.length === 0) return [];
        return {
          name: type.name,
          cpus: type.cores,
          memoryMiB: Math.round(type.memory * 1024),
          diskGiB: type.disk,
          architecture: ARCHITECTURES.get(type.architecture) ?? type.architecture,
          zones,
          ...(hourly.length > 0 && { hourlyPrice: Math.min(...hourly) }),
        };
      });
    },

    async prepare({ extras, ...desired }: DesiredServer<Extras>, signal: Signal): Promise<NewServer> {
      const { publicIPv4 = true, publicIPv6 = true, placementGroup } = extras;
      const defaultNetworks = desired.networks || networkID === undefined ? [] : [networkID];
      if (!publicIPv4 && !publicIPv6 && defaultNetworks.length === 0 && !desired.networks?.length) {
        throw invalid(
          `Server ${quote(desired.name)} would have neither a public address nor a network, and could not start.`,
          "Name a network in the spec or in HCLOUD_NETWORK, or leave publicIPv4 or publicIPv6 on.",
        );
      }
      const type = await types.find(desired.type, signal);
      const [location, image, keys, joined, filters, group] = await Promise.all([
        findLocation(type, desired.zone, signal),
        findImage(type, desired.image, signal),
        findEach(sshKeys, desired.sshKeys ?? [], signal),
        findEach(networks, desired.networks ?? [], signal),
        findEach(firewalls, extras.firewalls ?? [], signal),
        placementGroup === undefined ? undefined : placementGroups.find(placementGroup, signal),
      ]);
      const body = {
        name: desired.name,
        server_type: type.name,
        image: String(image),
        location,
        labels: desired.labels,
        user_data: desired.userData,
        ssh_keys: keys.map(({ name }) => name),
        networks: [...defaultNetworks, ...joined.map(({ id }) => id)],
        firewalls: filters.map(({ id }) => ({ firewall: id })),
        placement_group: group?.id,
        public_net: { enable_ipv4: publicIPv4, enable_ipv6: publicIPv6 },
        start_after_create: true,
      };
      return { body, redact: desired.redact };
    },
  };
}
