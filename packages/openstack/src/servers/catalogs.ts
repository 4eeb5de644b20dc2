import { type Clock, CloudError } from "@mooring/core";
import { Catalog, listSome, quote, SharedRead, unlessNotFound } from "@mooring/core/driver";
import { z } from "zod";
import type { OpenStackApi } from "../api/cloud-api.ts";
import type { Signal } from "../api/keystone.ts";
import type { Session } from "../api/session.ts";
import type { OpenStackConfig } from "../config/types.ts";
import { UUID } from "../instances/driver.ts";

const IMAGE_MAX_AGE_MS = 60_000;
/** Glance's own default is 25. */
const IMAGES_PER_PAGE = 1_000;

const imageSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  status: z.string(),
  min_disk: z.number().nullish(),
  min_ram: z.number().nullish(),
});
const named = z.object({ id: z.string(), name: z.string() });
const keyPairSchema = z
  .object({ keypair: z.object({ name: z.string() }) })
  .transform(({ keypair: { name } }) => ({ id: name, name }));
const zoneSchema = z
  .object({ zoneName: z.string(), zoneState: z.object({ available: z.boolean() }) })
  .transform(({ zoneName, zoneState }) => ({ id: zoneName, name: zoneName, ...zoneState }));

export type Image = z.output<typeof imageSchema>;

export const invalidSpec = (message: string, hint: string) =>
  new CloudError(message, { code: "invalid-argument", hint });

/** What a spec can name. Each list is read when it is first needed, and shared by all servers. */
export function createCatalogs(session: Session, api: OpenStackApi, config: OpenStackConfig, clock: Clock) {
  const ofNova = <T extends { id: string }>(noun: string, path: string, schema: z.ZodType<T>) =>
    new Catalog(noun, (signal) => api.list({ service: "compute", path, schema, signal }), clock);
  function neutron() {
    if (session.neutron) return session.neutron;
    throw new CloudError("Servers cannot be made, because the catalog has no Neutron.", {
      code: "unsupported",
      hint: "Check the region and the interface (OS_REGION_NAME, OS_INTERFACE).",
    });
  }
  const networks = new Catalog("network", (signal) => neutron().networks.list({}, signal), clock);
  return {
    flavors: new Catalog("flavor", session.nova.listFlavorDetails, clock),
    keyPairs: ofNova("key pair", "/os-keypairs", keyPairSchema),
    serverGroups: ofNova("server group", "/os-server-groups", named),
    zones: ofNova("availability zone", "/os-availability-zone", zoneSchema),
    securityGroups: new Catalog(
      "security group",
      (signal) => neutron().groups.list(neutron().visible, signal),
      clock,
    ),
    networks,
    findImage: imageFinder(api, clock),
    defaultNetwork: (signal: Signal) => findDefaultNetwork(networks, config, session.projectID, signal),
  };
}

export type Catalogs = ReturnType<typeof createCatalogs>;

function imageFinder(api: OpenStackApi, clock: Clock) {
  const call = { service: "image", schema: imageSchema };
  const query = { limit: IMAGES_PER_PAGE };
  const listed = new Catalog(
    "image",
    (signal) => api.list({ ...call, path: "/images", query, signal }),
    clock,
  );
  // Community images and hidden ones are in no list, and can still be used by ID.
  const byID = new Map<string, SharedRead<Image | undefined>>();

  function read(id: string, signal: Signal) {
    const get = (stop: Signal) =>
      unlessNotFound(api.request({ ...call, path: "/images/{id}", params: { id }, signal: stop }));
    const shared = byID.get(id) ?? new SharedRead(get, clock);
    byID.set(id, shared);
    return shared.get(IMAGE_MAX_AGE_MS, signal);
  }

  return async (nameOrID: string, signal: Signal): Promise<Image> => {
    const exact = UUID.test(nameOrID) ? await read(nameOrID, signal) : undefined;
    const matches = exact ? ([exact] as const) : await listed.findAll(nameOrID, signal);
    const active = matches.filter(({ status }) => status === "active");
    const [image, another] = active;
    if (image && !another) return image;
    throw image
      ? invalidSpec(
          `More than one image is named ${quote(nameOrID)}.`,
          `Give the ID of one: ${listSome(active.map(({ id }) => id))}.`,
        )
      : invalidSpec(
          `The image ${quote(nameOrID)} is ${matches[0].status}, and only an active one can be booted.`,
          "Wait for its upload to end, or choose another.",
        );
  };
}

type Network = Awaited<ReturnType<NonNullable<Session["neutron"]>["networks"]["list"]>>[number];

/** The network that the settings put Nodes on, or else the only one that there is to choose. */
async function findDefaultNetwork(
  catalog: Catalog<Network>,
  { networking, loadBalancer }: OpenStackConfig,
  projectID: string,
  signal: Signal,
): Promise<Network> {
  const [name, anotherName] = networking.internalNetworkNames;
  if (name !== undefined && anotherName === undefined) return catalog.find(name, signal);
  const all = await catalog.list(signal);
  const subnetID = loadBalancer.memberSubnetID ?? loadBalancer.subnetID;
  const usable = all.filter((network) => !network["router:external"] && network.subnets.length > 0);
  const own = usable.filter(({ project_id }) => project_id === projectID);
  const isSet = subnetID !== undefined || loadBalancer.networkID !== undefined;
  const set = all.filter(({ id, subnets }) =>
    subnetID ? subnets.includes(subnetID) : id === loadBalancer.networkID,
  );
  const [network, another] = isSet ? set : own.length > 0 ? own : usable;
  if (network && !another) return network;
  throw invalidSpec(
    "The spec has no networks, and the provider's settings do not single one out.",
    `Set networks to the names or IDs of some: ${listSome(all.map((each) => quote(each.name || each.id))) || "the project has none yet"}.`,
  );
}
