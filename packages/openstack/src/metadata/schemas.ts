import { z } from "zod";
import type { OpenStackNetworkData } from "./types.ts";

/** Nova writes `null` for what it does not know. */
const maybe = <T>(schema: z.ZodType<T>) => z.preprocess((value) => value ?? undefined, schema.optional());
const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item.nullable())
    .nullish()
    .transform((items) => items?.filter((value) => value !== null) ?? []);
const text = maybe(z.string());
/** A drive for bare metal is written by its operator, who may put a number in quotes. */
const wholeNumber = maybe(
  z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)], "expected a whole number"),
);
const textOrEmpty = z.preprocess((value) => value ?? "", z.string());
const pairs = maybe(z.record(z.string(), z.string().nullable())).transform((wire = {}) =>
  Object.fromEntries(Object.entries(wire).flatMap(([key, value]) => (value === null ? [] : [[key, value]]))),
);

/** The part of `meta_data.json` that must be right. */
export const identitySchema = z.object({
  uuid: z.string().regex(/^[\w-]{1,255}$/, "expected a server's ID"),
  name: text,
  hostname: text,
  availability_zone: text,
});

/** The rest of it. `admin_pass` and `random_seed` are secrets, and are left out. */
export const detailsSchema = z.object({
  project_id: text,
  launch_index: wholeNumber,
  meta: pairs,
  public_keys: pairs,
  devices: listOf(
    z.object({
      type: textOrEmpty,
      bus: text,
      address: text,
      serial: text,
      path: text,
      mac: text,
      vlan: wholeNumber,
      tags: listOf(z.string()),
    }),
  ),
});

const link = z
  .object({
    id: textOrEmpty,
    type: textOrEmpty,
    ethernet_mac_address: text,
    mtu: wholeNumber,
    vif_id: text,
    vlan_id: wholeNumber,
    vlan_link: text,
    vlan_mac_address: text,
    bond_mode: text,
    bond_links: maybe(listOf(z.string())),
  })
  .transform((wire) => ({
    id: wire.id,
    type: wire.type,
    mac: wire.ethernet_mac_address ?? wire.vlan_mac_address,
    mtu: wire.mtu,
    portID: wire.vif_id,
    vlan: wire.vlan_id === undefined ? undefined : { id: wire.vlan_id, link: wire.vlan_link },
    bond: wire.bond_links && { mode: wire.bond_mode, links: wire.bond_links },
  }));

const network = z
  .object({
    id: textOrEmpty,
    type: textOrEmpty,
    link: textOrEmpty,
    network_id: text,
    ip_address: text,
    netmask: text,
    routes: listOf(z.object({ network: textOrEmpty, netmask: textOrEmpty, gateway: textOrEmpty })),
  })
  .transform(({ network_id, ip_address, netmask, ...same }) => ({
    ...same,
    networkID: network_id,
    address: ip_address,
    netmask,
  }));

export const networkDataSchema: z.ZodType<OpenStackNetworkData> = z.object({
  links: listOf(link),
  networks: listOf(network),
  services: listOf(z.object({ type: textOrEmpty, address: textOrEmpty })),
});

export const dynamicVendorDataSchema = z.record(z.string(), z.unknown());
