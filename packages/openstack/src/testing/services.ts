import { barbican } from "./barbican.ts";
import { cinder } from "./cinder.ts";
import type { Service } from "./cloud.ts";
import { glance } from "./glance.ts";
import { neutron } from "./neutron/service.ts";
import { nova } from "./nova/service.ts";
import { octavia } from "./octavia/service.ts";
import type { FakeServiceType } from "./types.ts";

export const SERVICES: Readonly<Record<FakeServiceType, Service>> = {
  compute: nova,
  network: neutron,
  "load-balancer": octavia,
  "key-manager": barbican,
  image: glance,
  "block-storage": cinder,
};
