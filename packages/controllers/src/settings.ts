import type { Clock, CloudProvider, Logger } from "@mooring/core";
import { quote, readOptions } from "@mooring/core/driver";
import { clockOption, functionOption, loggerOption, parseLabelSelector } from "@mooring/core/internal";
import { z } from "zod";
import { clientOf } from "./cluster/client.ts";
import type { Kubernetes } from "./cluster/cluster.ts";
import { durationOption } from "./runtime/time.ts";

const NAMES = ["node", "lifecycle", "service", "route"] as const;

/** One of the four controllers. */
export type ControllerName = (typeof NAMES)[number];

/** One pass of a controller, or for the service controller, one job for one Service. */
export interface JobReport {
  readonly controller: ControllerName;
  readonly durationMs: number;
  readonly failed: boolean;
}

/** What `createControllers` and `planControllers` take. */
export interface ControllerOptions {
  readonly cloud: CloudProvider;
  readonly kubernetes: Kubernetes;
  /** Default: all four. One whose capability the cloud lacks is left out. */
  readonly controllers?: readonly ControllerName[] | undefined;
  /** A label selector. Other Nodes are not looked up, written to, routed or made backends. */
  readonly nodeSelector?: string | undefined;
  /** Serves only the Services of this class. Default: only those without one. */
  readonly loadBalancerClass?: string | undefined;
  /** With `false`, a Node whose server is gone gets an Event and stays. Default `true`. */
  readonly deleteNodes?: boolean | undefined;
  /** Deletes a Node even if its server was never seen, or the cloud shows no other Node's. Pass it to the provider too. Default `false`. */
  readonly trustScope?: boolean | undefined;
  /** Deletion halts when more Nodes read gone at once, unannounced. Default: the larger of five and a third of the Nodes. */
  readonly maxGoneNodes?: number | undefined;
  /** The time between the two `gone` answers that a deletion needs. Default 1 minute. */
  readonly deletionGraceMs?: number | undefined;
  /** The first interval at which a Node that is not Ready is checked. It doubles up to `nodeResyncMs`. Default 5 seconds. */
  readonly nodeMonitorMs?: number | undefined;
  /** How often addresses and labels are refreshed. Default 5 minutes. */
  readonly nodeResyncMs?: number | undefined;
  /** How often routes are checked for drift. Default 10 minutes. */
  readonly routeResyncMs?: number | undefined;
  /** How often balancers are checked for drift. Default 15 minutes. */
  readonly serviceResyncMs?: number | undefined;
  /** How long changes to Nodes are gathered into one batch, at most. A lone change waits a twentieth of it. Default 1 second. */
  readonly batchMs?: number | undefined;
  /** Services worked on at once. Default 8. */
  readonly serviceConcurrency?: number | undefined;
  /** A job that runs this long, or a watch that fails this long, counts as stuck. Default 20 minutes. */
  readonly stuckAfterMs?: number | undefined;
  /** Told of each finished job, for metrics. */
  readonly onJob?: ((job: JobReport) => void) | undefined;
  /** Rewrites the text of each Event, as `mooring run` does to name its flags in place of options. */
  readonly reword?: ((text: string) => string) | undefined;
  readonly logger?: Logger | undefined;
  readonly clock?: Clock | undefined;
}

const selector = z.string().transform((text, context) => {
  const parsed = parseLabelSelector(text);
  if (!parsed) context.addIssue(`${quote(text)} is not a label selector such as pool=cloud,!edge`);
  return parsed ?? z.NEVER;
});

const schema = z.strictObject({
  cloud: z.custom<CloudProvider>(
    (cloud) => typeof Object(cloud).instances?.lookupAll === "function",
    "expected a CloudProvider; await the call that connects it",
  ),
  kubernetes: z.custom<Kubernetes>(),
  controllers: z.array(z.enum(NAMES)).default([...NAMES]),
  nodeSelector: selector.prefault(""),
  loadBalancerClass: z
    .string()
    .regex(/^([a-z0-9.-]+\/)?[A-Za-z0-9][\w.-]*$/, "expected a name such as example.com/edge")
    .optional(),
  deleteNodes: z.boolean().default(true),
  trustScope: z.boolean().default(false),
  maxGoneNodes: z.int().nonnegative().optional(),
  deletionGraceMs: durationOption.default(60_000),
  nodeMonitorMs: durationOption.default(5_000),
  nodeResyncMs: durationOption.default(300_000),
  routeResyncMs: durationOption.default(600_000),
  serviceResyncMs: durationOption.default(900_000),
  batchMs: durationOption.or(z.literal(0)).default(1_000),
  serviceConcurrency: z.int().positive().default(8),
  stuckAfterMs: durationOption.default(1_200_000),
  onJob: functionOption<(job: JobReport) => void>().optional(),
  reword: functionOption<(text: string) => string>().optional(),
  logger: loggerOption,
  clock: clockOption,
});

export type Settings = ReturnType<typeof readSettings>;

export function readSettings(options: ControllerOptions) {
  const { kubernetes, ...settings } = readOptions(schema, options);
  return { ...settings, client: clientOf(kubernetes) };
}
