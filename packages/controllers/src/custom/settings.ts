import type { Logger } from "@mooring/core";
import { readOptions } from "@mooring/core/driver";
import {
  clockOption,
  functionOption,
  type KindDefinition,
  type KubeObject,
  kindSchema,
  loggerOption,
} from "@mooring/core/internal";
import { z } from "zod";
import type { Source } from "../cluster/cache.ts";
import { clientOf } from "../cluster/client.ts";
import type { Kubernetes } from "../cluster/cluster.ts";
import { frozen } from "../cluster/nesting.ts";
import { type Filter, selectionOf } from "../cluster/selectors.ts";
import { durationOption } from "../runtime/time.ts";
import type { ControllerDefinition, Watch } from "./types.ts";

type Handler = ControllerDefinition<unknown>["reconcile"];

/** An error in a user's own code must show somewhere. */
const WARNINGS: Logger = { debug() {}, info() {}, warn: (fields, message) => console.warn(message, fields) };

const selector = z.union([z.string(), z.record(z.string(), z.string())]).optional();
const filter = { namespace: z.string().min(1).optional(), labelSelector: selector, fieldSelector: selector };

const schema = z
  .strictObject({
    ...filter,
    name: z.string().regex(/^[A-Za-z0-9][\w./-]{0,127}$/, "expected a name such as pools"),
    kubernetes: z.custom<Kubernetes>(),
    for: kindSchema,
    watches: z
      .array(
        z.strictObject({
          ...filter,
          kind: kindSchema,
          keysOf: functionOption<NonNullable<Watch<unknown>["keysOf"]>>().optional(),
        }),
      )
      .default([]),
    finalizer: z
      .string()
      .regex(
        /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?\/[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/,
        "expected a name with a domain, such as example.com/servers",
      )
      .optional(),
    reconcile: functionOption<Handler>(),
    finalize: functionOption<Handler>().optional(),
    concurrency: z.int().positive().default(1),
    resyncMs: durationOption.optional(),
    logger: loggerOption.unwrap().default(WARNINGS),
    clock: clockOption,
  })
  .refine(({ finalize, finalizer }) => !finalize || finalizer, {
    path: ["finalizer"],
    error: "finalize needs one, such as example.com/servers, or an object is gone before it can run",
  });

export type Settings = ReturnType<typeof readDefinition>;

export function readDefinition(definition: unknown) {
  const { kubernetes, watches, labelSelector, fieldSelector, ...settings } = readOptions(schema, definition);
  const { namespace } = settings;
  return {
    ...settings,
    client: clientOf(kubernetes),
    source: sourceOf(settings.for, { namespace, labelSelector, fieldSelector }),
    watches: watches.map(({ kind, keysOf, ...own }) => ({
      keysOf,
      source: sourceOf(kind, { ...own, namespace: own.namespace ?? namespace }),
    })),
  };
}

/** Objects are frozen: a change to one would show in every controller that shares it, and make a patch seem needless. */
function sourceOf(kind: KindDefinition, only: Filter): Source<KubeObject> {
  return { kind, selection: selectionOf(kind, only), trim: frozen };
}
