import type { BarbicanApi } from "../api/barbican.ts";
import type { NeutronApi } from "../api/neutron.ts";
import type { OctaviaApi } from "../api/octavia.ts";
import type { PortEditor } from "../api/rewrite.ts";

/** The APIs that a balancer is made with. */
export interface Apis {
  readonly neutron: NeutronApi;
  readonly octavia: OctaviaApi;
  readonly barbican: BarbicanApi | undefined;
  readonly editor: PortEditor;
}
