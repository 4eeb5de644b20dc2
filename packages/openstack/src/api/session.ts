import { ApiClient, type Connection, type ReloadingCredentials } from "@mooring/core/driver";
import type { OpenStackAuth, OpenStackConfig } from "../config/types.ts";
import { barbicanApi } from "./barbican.ts";
import { readCatalog } from "./catalog.ts";
import { barbicanFault, type FaultReader, neutronFault, novaFault, octaviaFault } from "./faults.ts";
import { REQUEST_ID_HEADER, type Signal } from "./keystone.ts";
import { neutronApi } from "./neutron.ts";
import { chooseMicroversion, novaApi } from "./nova.ts";
import { octaviaApi } from "./octavia.ts";
import { Tokens } from "./tokens.ts";

/** Signs in, and gives a client for each service that the region has. Only Nova is required. */
export async function openSession(
  connection: Connection,
  config: OpenStackConfig,
  logins: ReloadingCredentials<OpenStackAuth>,
  signal: Signal,
) {
  const tokens = new Tokens(connection, logins);
  const { projectID, isAdmin, catalog } = await tokens.current(signal);
  const { region, compute, find } = readCatalog(catalog, config);
  const client = (service: string, baseURL: string, readFault: FaultReader) =>
    new ApiClient(connection, {
      service,
      baseURL,
      readFault,
      requestIDHeader: REQUEST_ID_HEADER,
      credentials: (stop) => tokens.credentials(stop),
    });

  const [network, balancer, keyManager] = [find("network"), find("load-balancer"), find("key-manager")];
  const microversion = await chooseMicroversion(client("Nova", compute.root, novaFault), signal);
  return {
    projectID,
    region,
    nova: novaApi(client("Nova", compute.versioned, novaFault), microversion),
    neutron:
      network && neutronApi(client("Neutron", network.versioned, neutronFault), { projectID, isAdmin }),
    octavia:
      balancer &&
      octaviaApi(
        client("Octavia", balancer.versioned, octaviaFault),
        client("Octavia", balancer.root, octaviaFault),
      ),
    barbican: keyManager && barbicanApi(client("Barbican", keyManager.versioned, barbicanFault)),
  };
}

export type Session = Awaited<ReturnType<typeof openSession>>;
