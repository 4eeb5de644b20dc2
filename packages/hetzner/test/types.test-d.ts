import type { CloudError } from "@mooring/core";
import { type HetznerAnnotations, type HetznerID, type HetznerProviderID, hetznerID } from "@mooring/hetzner";
import { expectTypeOf } from "vitest";

declare const providerID: string | undefined;

expectTypeOf(hetznerID.parse(providerID)).toEqualTypeOf<{ kind: "cloud" | "robot"; id: number }>();
expectTypeOf(hetznerID.same(providerID, undefined)).toEqualTypeOf<boolean>();

const result = hetznerID.safeParse(providerID);
if (result.ok) expectTypeOf(result.value).toEqualTypeOf<HetznerID>();
else expectTypeOf(result.error).toEqualTypeOf<CloudError>();

expectTypeOf(hetznerID.format({ kind: "cloud", id: 1 })).toEqualTypeOf<`hcloud://${number}`>();
expectTypeOf(hetznerID.format({ kind: "robot", id: 1 })).toEqualTypeOf<`hrobot://${number}`>();
expectTypeOf(
  hetznerID.format({ kind: "robot", id: 1 }, "hcloud-bm"),
).toEqualTypeOf<`hcloud://bm-${number}`>();
expectTypeOf(hetznerID.format(hetznerID.parse(providerID))).toEqualTypeOf<HetznerProviderID>();
// @ts-expect-error An ID is a number.
hetznerID.format({ kind: "cloud", id: "1" });

expectTypeOf<"load-balancer.hetzner.cloud/location">().toExtend<keyof HetznerAnnotations>();
expectTypeOf<"load-balancer.hetzner.cloud/locaton">().not.toExtend<keyof HetznerAnnotations>();
expectTypeOf<HetznerAnnotations[keyof HetznerAnnotations]>().toEqualTypeOf<string | undefined>();
