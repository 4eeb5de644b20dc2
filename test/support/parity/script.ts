import { startFakeOpenStack } from "@mooring/openstack/testing";
import { openFakeAccount } from "../fake-account.ts";
import { probeBarbican } from "./barbican.ts";
import { probeKeystone } from "./keystone.ts";
import { probeNeutron } from "./neutron.ts";
import { probeNova } from "./nova.ts";
import { probeOctavia } from "./octavia.ts";
import { probeOVN, probeOVNAddresses } from "./ovn.ts";
import { createProbe, type Probe, type Target } from "./probe.ts";
import { probeRoutes } from "./routes.ts";
import { probeTrunks } from "./trunks.ts";

/** The part of the script that the lab with Zed can run. */
export const ZED_SECTIONS = {
  // The slowest comes first, since only a few run at a time.
  Octavia: probeOctavia,
  Keystone: probeKeystone,
  Nova: probeNova,
  Neutron: probeNeutron,
  routes: probeRoutes,
};

/** One script of API calls. What it expects is what real OpenStack does. */
export const SECTIONS = {
  ...ZED_SECTIONS,
  OVN: probeOVN,
  "OVN's addresses": probeOVNAddresses,
  Barbican: probeBarbican,
  trunks: probeTrunks,
};

type Section = (probe: Probe) => Promise<void>;

/** Closes the target's account. */
export async function runOn(target: Target, section: Section): Promise<Probe> {
  try {
    const probe = await createProbe(target);
    await section(probe);
    return probe;
  } finally {
    await target.account.close();
  }
}

export async function runOnFake(section: Section): Promise<Probe> {
  const fake = await startFakeOpenStack({
    realTime: false,
    pendingMs: 1000,
    services: ["compute", "network", "load-balancer", "image", "key-manager"],
  });
  try {
    const target = {
      account: await openFakeAccount(fake, "other"),
      strangerEnv: fake.env,
      imageID: [...fake.state.images.keys()][0],
      metadata: async (id) => ({ url: await fake.metadataURL(id) }),
      passTime: () => fake.advance(1000),
    };
    return await runOn(target, section);
  } finally {
    await fake.close();
  }
}
