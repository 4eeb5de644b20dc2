import { z } from "zod";
import { barbicanFault } from "./barbican.ts";
import { type FaultReader, orBadToken } from "./keystone.ts";
import { neutronFault } from "./neutron.ts";
import { novaFault } from "./nova.ts";
import { octaviaFault } from "./octavia.ts";

/** What sets one type of service in the catalog apart from the next. */
export interface ServiceKind {
  /** Names it in messages and metrics. */
  readonly name: string;
  /** The types that a catalog may list it under, the best first. */
  readonly types: readonly string[];
  /** Added to a URL that does not end in a version. */
  readonly version?: string;
  readonly readFault: FaultReader;
  /** The headers that ask for a microversion. Absent if it has none. */
  microversion?(version: string): Record<string, string>;
}

const text = z.string();
const fault = (cloudCode: string, message: string) => ({ cloudCode, message });

/** The error bodies of Keystone and Heat, of Placement and Magnum, of Glance, of Designate, and of Ironic. */
const commonErrorBody = z.union([
  z
    .object({ title: text.optional(), error: z.object({ title: text.optional(), message: text }) })
    .transform(({ title = "Error", error }) => fault(error.title ?? title, error.message)),
  z
    .object({ errors: z.tuple([z.object({ title: text, detail: text })], z.unknown()) })
    .transform(({ errors: [first] }) => fault(first.title, first.detail)),
  z
    .object({ title: text, code: text, message: text })
    .transform(({ title, message }) => fault(title, message.replaceAll("<br />", " ").trim())),
  z
    .object({ type: text, code: z.int(), message: text })
    .transform(({ type, message }) => fault(type, message)),
  z.object({ error_message: text }).transform(({ error_message }) => fault("Error", error_message)),
]);

const commonFault = orBadToken((body, status) => {
  const read = commonErrorBody.safeParse(body).data;
  if (!read) return novaFault(body, status);
  // The words of the web framework for a wrong path, which must not pass for a deleted resource.
  return /^The resource could not be found\.\s*$/.test(read.message) ? undefined : read;
});

const standardHeader =
  (type: string, olderHeader?: string) =>
  (version: string): Record<string, string> => ({
    "openstack-api-version": `${type} ${version}`,
    ...(olderHeader && { [olderHeader]: version }),
  });

const KINDS: readonly ServiceKind[] = [
  {
    name: "Nova",
    types: ["compute"],
    version: "v2.1",
    readFault: novaFault,
    microversion: standardHeader("compute", "x-openstack-nova-api-version"),
  },
  { name: "Neutron", types: ["network"], version: "v2.0", readFault: neutronFault },
  { name: "Octavia", types: ["load-balancer"], version: "v2.0", readFault: octaviaFault },
  {
    name: "Barbican",
    types: ["key-manager"],
    version: "v1",
    readFault: barbicanFault,
    microversion: standardHeader("key-manager"),
  },
  { name: "Keystone", types: ["identity"], version: "v3", readFault: commonFault },
  { name: "Glance", types: ["image"], version: "v2", readFault: commonFault },
  { name: "Designate", types: ["dns"], version: "v2", readFault: commonFault },
  {
    name: "Cinder",
    types: ["block-storage", "volumev3", "volume", "block-store"],
    version: "v3",
    readFault: novaFault,
    microversion: standardHeader("volume"),
  },
  {
    name: "Manila",
    types: ["shared-file-system", "sharev2"],
    version: "v2",
    readFault: novaFault,
    microversion: (version) => ({ "x-openstack-manila-api-version": version }),
  },
  {
    name: "Ironic",
    types: ["baremetal", "bare-metal"],
    version: "v1",
    readFault: commonFault,
    microversion: standardHeader("baremetal", "x-openstack-ironic-api-version"),
  },
];

/** A type that we do not know is taken to follow OpenStack's API guidelines, at the catalog's URL as it is. */
export function kindOf(type: string): ServiceKind {
  const known = KINDS.find(({ types }) => types.includes(type));
  return known ?? { name: type, types: [type], readFault: commonFault, microversion: standardHeader(type) };
}
