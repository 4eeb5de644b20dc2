import { toLabelValue } from "@mooring/core/driver";
import type { Service } from "../cluster/objects.ts";

const SHARED_FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

/** Tells which Services are this controller's, and marks them with its finalizer. */
export class Claim {
  readonly finalizer: string;
  readonly #class: string | undefined;

  constructor(loadBalancerClass: string | undefined) {
    this.#class = loadBalancerClass;
    // A Service loses its class when its type changes, and then only the finalizer says who must clean up.
    this.finalizer = loadBalancerClass
      ? `mooring.load-balancer-cleanup/${toLabelValue(loadBalancerClass)}`
      : SHARED_FINALIZER;
  }

  wantsBalancer({ metadata, spec }: Service): boolean {
    return (
      spec.type === "LoadBalancer" && spec.loadBalancerClass === this.#class && !metadata.deletionTimestamp
    );
  }

  /** Controllers of other classes use the shared finalizer too. On their Services it is not ours. */
  holds(service: Service): boolean {
    return this.hasFinalizer(service) && !this.isRivals(service);
  }

  isRivals({ spec }: Service): boolean {
    return this.#class === undefined && spec.loadBalancerClass !== undefined;
  }

  hasFinalizer({ metadata }: Service): boolean {
    return metadata.finalizers?.includes(this.finalizer) === true;
  }

  addFinalizer(service: Service) {
    if (this.hasFinalizer(service) || !this.wantsBalancer(service)) return undefined;
    return { metadata: { finalizers: [...(service.metadata.finalizers ?? []), this.finalizer] } };
  }

  removeFinalizer(service: Service) {
    if (!this.hasFinalizer(service)) return undefined;
    return {
      metadata: { finalizers: service.metadata.finalizers?.filter((name) => name !== this.finalizer) },
    };
  }
}
