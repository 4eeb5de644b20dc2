import type { CloudError } from "@mooring/core";
import { type OpenStackAnnotations, type OpenStackID, openstackID } from "@mooring/openstack";
import { expectTypeOf } from "vitest";

expectTypeOf(openstackID.format({ id: "a" })).toEqualTypeOf<`openstack:///${string}`>();
expectTypeOf(openstackID.format({ id: "a", region: "r" })).toEqualTypeOf<`openstack://${string}/${string}`>();
expectTypeOf(openstackID.parse).parameter(0).toEqualTypeOf<string | undefined>();

const result = openstackID.safeParse(undefined);
if (result.ok) expectTypeOf(result.value).toEqualTypeOf<OpenStackID>();
else expectTypeOf(result.error).toEqualTypeOf<CloudError>();

// @ts-expect-error An ID is text.
openstackID.format({ id: 1 });

expectTypeOf<"loadbalancer.openstack.org/lb-method">().toExtend<keyof OpenStackAnnotations>();
expectTypeOf<"service.beta.kubernetes.io/openstack-internal-load-balancer">().toExtend<
  keyof OpenStackAnnotations
>();
expectTypeOf<"loadbalancer.openstack.org/lb-methods">().not.toExtend<keyof OpenStackAnnotations>();
