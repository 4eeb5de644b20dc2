import { z } from "zod";
import type { HetznerPrivateNetwork } from "./types.ts";

// Every scalar arrives as text, so that a hostname such as 0123 or `no` keeps its spelling.
const text = z.preprocess((value) => value || undefined, z.string().optional());
const wholeNumber = z.string().regex(/^\d+$/, "expected a whole number").transform(Number).pipe(z.int());
const listOf = <T>(item: z.ZodType<T>) =>
  z.preprocess((value) => (Array.isArray(value) ? value.filter(Boolean) : value || []), z.array(item));

/** Each of these is in the document, and is also served alone. */
export const SINGLE_KEYS = ["instance-id", "hostname", "availability-zone", "region", "public-ipv4"];

export const documentSchema = z.object({
  "instance-id": wholeNumber.pipe(z.number().positive()),
  hostname: z.string().min(1),
  "availability-zone": text,
  region: text,
  "public-ipv4": text,
  // The API's reference does not describe these two, so no shape of theirs may hide the identity.
  "public-keys": listOf(z.string()).catch([]),
  vendor_data: text.catch(undefined),
});

export const privateNetworksSchema: z.ZodType<HetznerPrivateNetwork[]> = listOf(
  z
    .object({
      network_id: wholeNumber,
      network_name: text,
      ip: z.string(),
      alias_ips: listOf(z.string()),
      mac_address: text,
      interface_num: z.preprocess((value) => value || undefined, wholeNumber.optional()),
      network: text,
      subnet: text,
      gateway: text,
    })
    .transform((wire) => ({
      id: wire.network_id,
      name: wire.network_name,
      ip: wire.ip,
      aliasIPs: wire.alias_ips,
      mac: wire.mac_address,
      interfaceNumber: wire.interface_num,
      ipRange: wire.network,
      subnet: wire.subnet,
      gateway: wire.gateway,
    })),
);
