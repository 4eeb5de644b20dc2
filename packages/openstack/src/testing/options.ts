import { z } from "zod";

const DEFAULT_EXTENSIONS = [
  "allowed-address-pairs",
  "external-net",
  "extraroute",
  "extraroute-atomic",
  "port-security",
  "revision-if-match",
  "router",
  "security-group",
  "standard-attr-revisions",
  "standard-attr-tag",
];

const version = z.string().regex(/^2\.\d+$/, 'expected a version such as "2.26"');

export const optionsSchema = z.strictObject({
  realTime: z.boolean().default(true),
  pageMax: z.int().positive().default(1000),
  region: z.string().default("RegionOne"),
  services: z
    .array(z.enum(["compute", "network", "load-balancer", "key-manager", "image"]))
    .default(["compute", "network", "load-balancer", "image"]),
  catalogVersions: z.literal([true, false, "project"]).optional(),
  maxMicroversion: version.default("2.93"),
  neutronExtensions: z.array(z.string()).default(DEFAULT_EXTENSIONS),
  maxRoutes: z.int().nonnegative().default(30),
  tokenLifetimeMs: z.number().positive().default(3_600_000),
  pendingMs: z.number().nonnegative().or(z.literal(Infinity)).default(0),
  octaviaVersion: version.default("2.26"),
});

export type Options = z.output<typeof optionsSchema>;
