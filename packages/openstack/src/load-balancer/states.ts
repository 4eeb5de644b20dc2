import { CloudError } from "@mooring/core";
import type { Pending } from "@mooring/core/driver";
import type { OctaviaApi, WireBalancer } from "../api/octavia.ts";

export const isPending = ({ provisioning_status }: WireBalancer) =>
  provisioning_status.startsWith("PENDING_");

export const isBeingDeleted = ({ provisioning_status }: WireBalancer) =>
  provisioning_status === "PENDING_DELETE";

export const isBroken = ({ provisioning_status }: { provisioning_status: string }) =>
  provisioning_status === "ERROR";

/** Any write leaves the whole balancer pending. With `strict`, ending in ERROR means that the write failed. */
export function settling(octavia: OctaviaApi, id: string, strict: boolean): Pending {
  return {
    subject: `the balancer ${id} to settle`,
    async isDone(signal) {
      const balancer = await octavia.balancers.get(id, signal);
      if (strict && balancer && isBroken(balancer)) throw inError(balancer);
      return !balancer || !isPending(balancer);
    },
  };
}

/** `otherWay` is a sentence that offers what the Service's owner can do without losing the address. */
export function inError({ id }: WireBalancer, otherWay = ""): CloudError {
  return new CloudError(`Octavia has left the balancer ${id} in ERROR, and takes no changes to it.`, {
    code: "action-failed",
    hint: `Ask the cloud's operator to run: openstack loadbalancer failover ${id}${otherWay && `. ${otherWay}`}`,
  });
}
